import type {
  BookView,
  ChallengeCount,
  Filter,
  Finding,
  FindingFilter,
  Glossary,
  Grouping,
  Page,
  Payment,
  Total,
  Unit,
} from "@haia-trace/book";
import { entryOf, groupBy } from "@haia-trace/book/keys";
import { unitText } from "@haia-trace/book/wording";
import { conditionTexts, minuteText } from "../filters/wording.js";
import { type Address, isNarrowed } from "./model/address.js";
import type {
  About,
  Detail,
  Figures,
  FindingText,
  KindFigures,
  NamedUnit,
  PaymentList,
  Row,
  Source,
  Sum,
  Timeline,
} from "./model/contract.js";
import { linkOf, listFrom, ROWS_A_STRETCH, stretchOffset } from "./model/list.js";
import { findingsAbout, identityOf, matcher } from "./model/match.js";
import { stepFor } from "./model/overview.js";
import { countIn, MOST_EXAMPLES, Tally } from "./model/tally.js";
import { timelineOf } from "./timeline.js";
import { guardedStep } from "./view/words.js";

/** How far back a kind's findings are read, in search of one to show for each reason. */
const MOST_FINDINGS_READ = 1000;
const CHALLENGE_CONDITIONS = ["since", "until", "run", "resourceHost"];

/** Answers from the book's own queries where it has them, and otherwise by walking the payments that its filter leaves. */
export class BookSource implements Source {
  readonly #view: BookView;
  readonly #glossary: Glossary;
  readonly #scope: { filter: Filter; by?: Grouping };
  readonly #units = new Map<string, NamedUnit>();

  constructor(view: BookView, glossary: Glossary, scope: { filter: Filter; by?: Grouping } = { filter: {} }) {
    this.#view = view;
    this.#glossary = glossary;
    this.#scope = scope;
  }

  async about(): Promise<About> {
    const { filter, by = "host" } = this.#scope;
    const { run, since, until } = filter;
    const period = [
      run && `run ${run}`,
      since !== undefined && `since ${minuteText(since)} UTC`,
      until !== undefined && `until ${minuteText(until)} UTC`,
    ];
    const tags = await this.#view.knownValues("tag");
    return {
      scope: [...period.filter((text) => typeof text === "string"), ...conditionTexts(filter)],
      warnings: (await this.#view.caveats(run)).warnings,
      by,
      tagNames: [...new Set(tags.map((tag) => tag.slice(0, tag.indexOf("="))))],
      findingKinds: await this.#view.knownValues("finding"),
    };
  }

  async figures(address: Address, by: Grouping): Promise<Figures> {
    if (isNarrowed(address)) {
      const tally = new Tally(address, by);
      for await (const row of this.rows(address)) tally.add(row);
      return tally.figures((ids) => collect(this.findings({ ids })));
    }
    const filter = this.#filterOf(address);
    const days = await this.#sums(filter, "day");
    return {
      payments: (await this.#view.extent(filter)).payments,
      totals: await this.#sums(filter),
      overTime: stepFor(days) === "hour" ? await this.#sums(filter, "hour") : days,
      groups: await this.#sums(filter, by),
      findings: await this.#findingFigures(filter),
    };
  }

  async list(address: Address): Promise<PaymentList> {
    if (isNarrowed(address) || address.sort.column !== "time") return listFrom(this.rows(address), address);
    const filter = this.#filterOf(address);
    const offset = stretchOffset(address);
    const rows: Row[] = [];
    let toSkip = offset;
    for (const part of realThenTest(filter)) {
      const page: Page = {
        newestFirst: address.sort.isDescending,
        offset: toSkip,
        limit: ROWS_A_STRETCH - rows.length,
      };
      for await (const payment of this.#view.payments(part, page)) rows.push(this.#named(payment));
      if (rows.length === ROWS_A_STRETCH) break;
      toSkip = rows.length > 0 || toSkip === 0 ? 0 : toSkip - (await this.#view.extent(part)).payments;
    }
    const { payments } = await this.#view.extent(filter);
    return { payments, totals: await this.#sums(filter), offset, rows };
  }

  async *rows(address: Address): AsyncGenerator<Row, void> {
    const narrow = matcher({}, address.narrowing);
    for (const part of realThenTest(this.#filterOf(address))) {
      for await (const payment of this.#view.payments(part, { newestFirst: true })) {
        const row = narrow(this.#named(payment));
        if (row) yield row;
      }
    }
  }

  /** A challenge has no payee, state or tag, so a view that asks for one has no challenges. */
  async challenges(address: Address): Promise<ChallengeCount[]> {
    const { direction, ...filter } = this.#filterOf(address);
    const names = Object.entries(filter).flatMap(([name, value]) => (value === undefined ? [] : name));
    const fits =
      names.every((name) => CHALLENGE_CONDITIONS.includes(name)) &&
      [direction === undefined ? "in" : direction].flat().includes("in");
    return fits && !isNarrowed(address) ? this.#view.challenges(filter) : [];
  }

  async detail({ params }: Address): Promise<Detail> {
    const [operation, id] = [params.get("operation") ?? "", params.get("payment")];
    const payment = (await collect(this.#view.payments({ operation }))).findLast(
      (candidate) => candidate.id === (id ?? candidate.id),
    );
    const findings = await collect(this.findings({ operation, includeAcknowledged: true }));
    const row = payment && this.#named(payment);
    const timelines: Timeline[] = [];
    for await (const receipt of this.#view.receipts({ operation })) timelines.push(timelineOf(receipt, this.#glossary));
    return { row, findings: findingsAbout(row, operation, findings), timelines };
  }

  async *findings(filter: FindingFilter, page?: Page): AsyncGenerator<FindingText, void> {
    for await (const finding of this.#view.findings({ ...this.#scope.filter, ...filter }, page))
      yield this.#textOf(finding);
  }

  async #findingFigures(filter: Filter): Promise<KindFigures[]> {
    const figures: KindFigures[] = [];
    for (const counts of groupBy(
      await this.#view.findingCounts(filter),
      ({ kind, test }) => `${test} ${kind}`,
    ).values()) {
      const [{ kind, test }] = counts;
      if (kind !== (filter.finding ?? kind)) continue;
      const own = { ...filter, finding: kind, test };
      const latest = new Map<string, FindingText>();
      for await (const finding of this.findings(own, { limit: MOST_FINDINGS_READ })) {
        if (finding.kind === kind) entryOf(latest, finding.reason, () => finding);
        if (latest.size === Math.min(counts.length, MOST_EXAMPLES)) break;
      }
      const reasons = counts.map(({ reason, count }) => ({ reason, count, latest: latest.get(reason) }));
      figures.push({ kind, test, count: countIn(counts), totals: await this.#sums(own), reasons });
    }
    return figures;
  }

  #textOf({ receipt, payment, payments, ...text }: Finding): FindingText {
    const links = (payments ?? (payment ? [payment] : [])).map((each) => linkOf(this.#named(each)));
    const next_step = guardedStep(text.next_step, [text.detail, receipt, payment, payments]);
    return { ...text, next_step, operation: receipt?.operation, payments: links };
  }

  #filterOf({ filter }: Address): Filter {
    return { ...this.#scope.filter, ...filter };
  }

  async #sums(filter: Filter, by?: Grouping): Promise<Sum[]> {
    return (await this.#view.totals(filter, by)).map((total) => this.#named(total));
  }

  #named<Counted extends Total | Payment>(counted: Counted): Omit<Counted, keyof Unit> & { unit: NamedUnit } {
    const { asset, network, template, symbol, decimals, test, ...rest } = counted;
    const key = [network, identityOf(asset ?? ""), template].join(" ").trimEnd();
    const unit = entryOf(this.#units, key, () => {
      const plain: Unit = { asset, network, template, symbol, decimals, test };
      return { ...plain, key, name: unitText(plain, this.#glossary) };
    });
    return Object.assign(rest, { unit });
  }
}

function realThenTest(filter: Filter): Filter[] {
  return filter.test === undefined ? [false, true].map((test) => ({ ...filter, test })) : [filter];
}

async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
