import type { Grouping } from "@haia-trace/book";
import { entryOf } from "@haia-trace/book/keys";
import { compareText } from "@haia-trace/core/adapter";
import type { Address } from "./address.js";
import type { Figures, FindingText, KindFigures, Row } from "./contract.js";
import { findingTest, groupKeyOf, identityOf, isParty } from "./match.js";
import { merged, Sums } from "./sums.js";

interface KindTally {
  kind: string;
  test: boolean;
  sums: Sums;
  /** The ids of its findings by reason, in the order met. Several payments can share a finding. */
  ids: Map<string, Set<string>>;
}

/** Counts in one pass over payments what the book counts with its queries. */
export class Tally {
  readonly #by: Grouping;
  readonly #isWanted: ReturnType<typeof findingTest>;
  readonly #hours = new Sums();
  readonly #groups = new Sums();
  readonly #kinds = new Map<string, KindTally>();
  readonly #firstSpellings = new Map<string, string>();
  #payments = 0;

  constructor({ filter, narrowing }: Address, by: Grouping) {
    this.#by = by;
    this.#isWanted = findingTest(filter.finding, narrowing.reason);
  }

  add(row: Row): void {
    this.#payments++;
    const kinds = new Set(row.findings.map((finding) => this.addFinding(finding, row.unit.test)));
    for (const movement of row.movements) {
      this.#hours.addMovement(row, movement, groupKeyOf(row, movement, "hour"));
      const group = this.#groups.addMovement(row, movement, this.#spelling(groupKeyOf(row, movement, this.#by)));
      if (this.#by === "payee" && row.host && !group.hosts?.includes(row.host)) {
        group.hosts = [...(group.hosts ?? []), row.host];
      }
      for (const kind of kinds) kind?.sums.addMovement(row, movement);
    }
  }

  addFinding(finding: Row["findings"][number], test: boolean): KindTally | undefined {
    if (!this.#isWanted(finding)) return undefined;
    const { id, kind, reason } = finding;
    const tally = entryOf(this.#kinds, `${test} ${kind}`, () => ({ kind, test, sums: new Sums(), ids: new Map() }));
    entryOf(tally.ids, reason, () => new Set()).add(id);
    return tally;
  }

  async figures(findingsWithIds: (ids: string[]) => Promise<FindingText[]>): Promise<Figures> {
    const overTime = this.#hours.list();
    const findings: KindFigures[] = [];
    for (const { kind, test, sums, ids } of this.#kinds.values()) {
      const commonestFirst = [...ids].sort(
        (left, right) => right[1].size - left[1].size || compareText(left[0], right[0]),
      );
      const latest = await findingsWithIds(commonestFirst.slice(0, MOST_EXAMPLES).map(([, [id = ""]]) => id));
      const reasons = commonestFirst.map(([reason, { size }]) => ({
        reason,
        count: size,
        latest: latest.find((finding) => finding.reason === reason),
      }));
      findings.push({ kind, test, count: countIn(reasons), totals: sums.list(), reasons });
    }
    return { payments: this.#payments, totals: merged(overTime), overTime, groups: this.#groups.list(), findings };
  }

  #spelling(key: string | null): string | null {
    return key === null || !isParty(this.#by) ? key : entryOf(this.#firstSpellings, identityOf(key), () => key);
  }
}

/** How many of a kind's reasons come with a finding to show. */
export const MOST_EXAMPLES = 50;

export function countIn(parts: readonly { count: number }[]): number {
  return parts.reduce((sum, { count }) => sum + count, 0);
}
