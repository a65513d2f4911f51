import { join } from "node:path";
import type { Completeness, MoneyState, TraceEvent } from "@haia-trace/core";
import { compareEvents, compareText } from "@haia-trace/core/adapter";
import type { AssembledReceipt, Direction, ReceiptSummary, Total, Unit } from "../contract.js";
import { BookError } from "../errors.js";
import {
  describeBadLines,
  type FileNotes,
  type FileState,
  type LineNote,
  type LineNotes,
  readFileStates,
  tornLinesOf,
} from "../intake/file-state.js";
import { NO_URGENCY } from "../judge/side.js";
import { distinct, entryOf, groupBy } from "../keys.js";
import { type Context, IS_OPEN, Where } from "../query/filter.js";
import { PaymentReader } from "../query/payments.js";
import { assembleAll, receiptIds, summaryOf } from "../query/receipts.js";
import { compareUnits, Units } from "../query/totals.js";
import { unassignedEvents } from "../store/blocks.js";
import { joinedName } from "../store/runs.js";
import { Sum } from "../store/sums.js";
import { type Counted, readTallies, Tally } from "../store/tallies.js";
import { STATE_WORDING } from "../wording.js";

export interface FoundRun {
  id: number;
  name: string;
  paths: string[];
}

export interface NotedLines {
  count: number;
  first: (LineNote & { path: string })[];
}

/** A run, or several joined, and what was amiss in its files. */
export interface BuiltRun {
  name: string;
  ids: number[];
  paths: string[];
  duplicates: number;
  torn: NotedLines;
  skipped: NotedLines;
  edited: NotedLines;
  /** Why it could not be read, or could be only by leaving out bad lines. */
  failure?: BookError;
  hasOnlySkipped: boolean;
}

type TypeCounts = [type: string, count: number][];

/** The receipts of some runs. One that is in several of them counts once. */
export interface BuildSummary {
  events: number;
  templates: { template: string; full: number; partial: number }[];
  attention: number;
  unclaimed: { operations: number; types: TypeCounts };
  unassigned: TypeCounts;
  /** In or near a pack's namespace, but not in its vocabulary. */
  unlisted: string[];
  /** Apart by template, because each side's template sees the same payment. */
  totals: (Total & { template: string })[];
}

const MOST_EXAMPLES = 10;
const SKIP_ADVICE = "Fix the file, or pass --skip-bad-lines to build without such lines.";

/** Speaks of some runs from their tallies, so that it costs the same however much they hold. */
export class Built {
  readonly runs: BuiltRun[];
  readonly #context: Context;
  /** The template that was named. Without one, only receipts that `applies_to` chose are spoken of. */
  readonly #template: number | undefined;
  readonly #tallies = new Map<number, { tally: string }[]>();

  static async read(
    context: Context,
    found: readonly FoundRun[],
    isJoined: boolean,
    template: number | undefined,
  ): Promise<Built> {
    const files = groupBy(await readFileStates(context.sql, "notes IS NOT NULL"), ({ run }) => run);
    const live = found.filter(({ id }) => !files.get(id)?.some(({ notes }) => notes.isForgotten));
    const groups =
      isJoined && live.length > 0
        ? [live.toSorted((left, right) => compareText(left.name, right.name))]
        : live.map((run) => [run]);
    const runs = groups.map((group) =>
      builtRunOf(
        group,
        group.flatMap(({ id }) => files.get(id) ?? []),
        context.folder,
      ),
    );
    const built = new Built(context, runs, template);
    for (const row of await readTallies(context.sql))
      for (const run of row.runs) entryOf(built.#tallies, run, () => []).push(row);
    return built;
  }

  private constructor(context: Context, runs: BuiltRun[], template: number | undefined) {
    this.#context = context;
    this.runs = runs;
    this.#template = template;
  }

  summaryOf(runs: readonly BuiltRun[]): BuildSummary {
    const { rules } = this.#context;
    const rows = new Set(runs.flatMap(({ ids }) => ids).flatMap((id) => this.#tallies.get(id) ?? []));
    const tally = [...rows].reduce((sum, row) => sum.merge(row.tally), new Tally());
    const count = (what: "full" | "partial" | "attention", id: number): number =>
      tally.get(what, id) + (id === this.#template ? tally.get(`${what}-named`, id) : 0);
    const ids = rules.source.templates.map(({ id }) => id).filter((id) => id === (this.#template ?? id));
    const typesOf = (what: Counted): TypeCounts => tally.all(what).sort(([, left], [, right]) => right - left);
    return {
      events: tally.get("events"),
      templates: ids
        .map((id) => ({ template: this.#labelOf(id), full: count("full", id), partial: count("partial", id) }))
        .filter(({ full, partial }) => full + partial > 0)
        .sort((left, right) => compareText(left.template, right.template)),
      attention: ids.reduce((total, id) => total + count("attention", id), 0),
      unclaimed: this.#template
        ? { operations: 0, types: [] }
        : { operations: tally.get("unclaimed"), types: typesOf("unclaimed-type") },
      unassigned: typesOf("unassigned"),
      unlisted: tally
        .all("type")
        .flatMap(([type]) => (!rules.glossary.meaningOf(type) && rules.speller.isUnlisted(type) ? type : [])),
      totals: this.#totalsOf(tally),
    };
  }

  /** The first few receipts that need attention, the most pressing first, each with what to do if its money is in doubt. */
  async examples(
    runs: readonly BuiltRun[],
    status?: Completeness,
  ): Promise<{ summary: ReceiptSummary; nextStep?: string }[]> {
    const where = this.#where(status).and(
      "m.run IN (?)",
      runs.flatMap(({ ids }) => ids),
    );
    const ids = new Set<number>();
    for (let urgency = 0; urgency < NO_URGENCY && ids.size < MOST_EXAMPLES; urgency++) {
      const query = `SELECT r.id FROM run_receipts m CROSS JOIN receipts r WHERE r.id = m.receipt AND ${where} AND m.urgency = ? LIMIT ?`;
      for (const { id } of await this.#context.sql.all<{ id: number }>(
        query,
        ...where.parameters,
        urgency,
        MOST_EXAMPLES - ids.size,
      ))
        ids.add(id);
    }
    const reader = await PaymentReader.open(this.#context);
    const sides = await reader.sidesWhere("id", [...ids]);
    return [...ids]
      .flatMap((id) => sides.find((side) => side.id === id) ?? [])
      .map((side) => ({ summary: summaryOf(side, reader, this.#context), nextStep: side.notes?.doubt?.nextStep }));
  }

  /** How many open findings are about none of these runs. */
  async findingsElsewhere(runs: readonly BuiltRun[]): Promise<number> {
    const asked = new Set(runs.flatMap(({ ids }) => ids));
    const others = [...this.#tallies.keys()].filter((run) => !asked.has(run));
    const rows = await this.#context.sql.all<{ runs: string | null; count: number }>(
      `SELECT r.runs, COUNT(*) AS count FROM payment_findings f LEFT JOIN receipts r ON r.id = f.receipt
       WHERE f.is_main = 1 AND ${IS_OPEN} ${others.length > 0 ? "" : "AND f.payment = 0"} GROUP BY r.runs`,
    );
    return rows.reduce(
      (total, row) => total + (row.runs?.split(",").some((run) => asked.has(Number(run))) ? 0 : row.count),
      0,
    );
  }

  /** Why each file of the other runs that cannot be read cannot. */
  async unreadableElsewhere(): Promise<string[]> {
    const asked = new Set(this.runs.flatMap(({ ids }) => ids));
    return distinct(await readFileStates(this.#context.sql, "notes IS NOT NULL"), ({ run, notes }) =>
      asked.has(run) ? undefined : notes.problem?.message,
    );
  }

  async *receipts({ ids }: BuiltRun, status?: Completeness): AsyncGenerator<AssembledReceipt, void> {
    const where = this.#where(status).and("r.id IN (SELECT receipt FROM run_receipts WHERE run IN (?))", ids);
    yield* assembleAll(this.#context, await receiptIds(this.#context, where));
  }

  /** As JSON, in the total order. */
  async unassigned({ ids }: BuiltRun): Promise<string[]> {
    const found: (TraceEvent & { json: string })[] = [];
    for await (const [event, json] of unassignedEvents(this.#context.sql, ids))
      found.push({ ...event, payload: NO_PAYLOAD, json });
    return found.sort(compareEvents).map(({ json }) => json);
  }

  #where(status: Completeness | undefined): Where {
    return new Where()
      .and("r.is_full = ?", status && Number(status === "full"))
      .and("r.template = ?", this.#template)
      .and("r.is_named = ?", this.#template ? undefined : 0);
  }

  /** A template's own name, or its file's if a copy declares the same one. */
  #labelOf(id: number): string {
    const { rules } = this.#context;
    const { name, template } = rules.template(id);
    const hasTwin = rules.source.templates.some(
      (other) => other.isInstalled && other.id !== id && other.template.template === template.template,
    );
    return hasTwin && !this.#template ? name : template.template;
  }

  #totalsOf({ sums }: Tally): BuildSummary["totals"] {
    const units = new Units(this.#context.rules.glossary);
    const merged: { template: string; unit: Unit; direction: Direction | null; state: MoneyState; sum: Sum }[] = [];
    const places = new Map<Unit, Map<string, Sum>>();
    for (const [key, own] of sums) {
      const [id, isNamed, state, direction, asset, network] = JSON.parse(key);
      if (this.#template ? id !== this.#template : isNamed) continue;
      const [template, unit] = [this.#labelOf(id), units.of(asset, network, "")];
      const made = (): Sum => merged[merged.push({ template, unit, direction, state, sum: new Sum() }) - 1]?.sum as Sum;
      entryOf(
        entryOf(places, unit, () => new Map()),
        `${id} ${direction} ${state}`,
        made,
      ).merge(own.toJSON());
    }
    const states = Object.keys(STATE_WORDING);
    return merged
      .sort(
        (left, right) =>
          Number(left.unit.test) - Number(right.unit.test) ||
          compareText(left.template, right.template) ||
          compareUnits(left.unit, right.unit) ||
          compareText(right.direction ?? "", left.direction ?? "") ||
          states.indexOf(left.state) - states.indexOf(right.state),
      )
      .map(({ template, unit, direction, state, sum }) => ({ ...unit, template, direction, state, ...sum.toJSON() }));
  }
}

const NO_PAYLOAD = {};

function builtRunOf(group: readonly FoundRun[], files: readonly FileState[], folder: string): BuiltRun {
  const gather = (notesOf: (notes: FileNotes) => LineNotes | undefined): NotedLines => ({
    count: files.reduce((total, { notes }) => total + (notesOf(notes)?.count ?? 0), 0),
    first: files.flatMap(
      ({ path, notes }) => notesOf(notes)?.first.map((note) => ({ path: join(folder, path), ...note })) ?? [],
    ),
  });
  const problems = distinct(files, ({ notes }) => notes.problem);
  const skipping = files.find(({ notes }) => notes.skipped);
  const message =
    problems.map((problem) => problem.message).join("\n") ||
    (skipping && describeBadLines(join(folder, skipping.path), skipping.notes.skipped?.first ?? []));
  const advice =
    problems.length === 0
      ? SKIP_ADVICE
      : `Nothing new was taken from it. ${problems[0]?.isInLines ? SKIP_ADVICE : "Fix the file."}`;
  return {
    name: joinedName(group.map(({ name }) => name)),
    ids: group.map(({ id }) => id),
    paths: group.flatMap(({ paths }) => paths),
    duplicates: files.reduce((total, { notes }) => total + (notes.duplicates ?? 0), 0),
    torn: gather(tornLinesOf),
    skipped: gather(({ skipped }) => skipped),
    edited: gather(({ edited }) => edited),
    failure: message ? new BookError("unreadable_run", message, advice) : undefined,
    hasOnlySkipped: problems.length === 0,
  };
}
