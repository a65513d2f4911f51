import type { MoneyState } from "@haia-trace/core";
import { addDecimals, comparisonKey, type Decimal, parseDecimal, ZERO } from "@haia-trace/core/internal";
import type { Summary } from "../store/summary.js";

export interface MoneyTotal {
  template: string;
  asset?: string;
  network?: string;
  state: MoneyState;
  amount: Decimal;
  count: number;
  verified: number;
  /** Receipts in `count` whose amount is not known, and so is not in `amount`. */
  withoutAmount: number;
}

/** The first few receipts of each kind are kept, so that the summary can lead with the worst. */
export const MOST_EXAMPLES = 10;
const MOST_TYPES_COUNTED = 1000;

export function needsAttention({ completeness, money }: Summary): boolean {
  return completeness === "partial" || money?.state === "unknown";
}

/** Lower is more pressing: a broken check, then money in doubt, then money gone with something missing. */
export function urgencyOf({ violations, money }: Summary): number {
  if (violations) return 0;
  if (money?.state === "unknown") return 1;
  return money?.state === "not_paid" ? 3 : 2;
}

export class TypeCounts extends Map<string, number> {
  add(eventType: string, count = 1): void {
    const key = this.has(eventType) || this.size < MOST_TYPES_COUNTED ? eventType : "(others)";
    this.set(key, (this.get(key) ?? 0) + count);
  }
}

/** What a build found, in memory that does not grow with the run. */
export class Tally {
  readonly templates: Map<string, { full: number; partial: number }> = new Map();
  /** Kept apart by template, because each side's template sees the same payment. */
  readonly totals: MoneyTotal[] = [];
  readonly examples: Summary[][] = [[], [], [], []];
  attention = 0;
  unclaimed = 0;
  readonly unclaimedTypes: TypeCounts = new TypeCounts();
  readonly unassignedTypes: TypeCounts = new TypeCounts();
  /** In a pack's namespace, but not in its vocabulary. */
  readonly unlistedTypes: TypeCounts = new TypeCounts();
  #recent: MoneyTotal[] = [];
  readonly #totalsByMeaning = new Map<string, MoneyTotal>();

  get full(): number {
    return [...this.templates.values()].reduce((total, { full }) => total + full, 0);
  }

  get partial(): number {
    return [...this.templates.values()].reduce((total, { partial }) => total + partial, 0);
  }

  add(template: string, summary: Summary): void {
    const { completeness, money } = summary;
    this.#countsOf(template)[completeness]++;
    if (needsAttention(summary)) {
      this.attention++;
      this.#keepExample(summary);
    }
    if (!money) return;
    const total = this.#totalOf(template, money);
    const amount = parseDecimal(money.amount);
    total.count++;
    if (money.verified) total.verified++;
    if (amount) total.amount = addDecimals(total.amount, amount);
    else total.withoutAmount++;
  }

  /** `other` may have come from another thread, and so have lost its methods. */
  merge(other: Tally): void {
    for (const [template, { full, partial }] of other.templates) {
      this.#countsOf(template).full += full;
      this.#countsOf(template).partial += partial;
    }
    for (const part of other.totals) {
      const total = this.#totalOf(part.template, part);
      total.amount = addDecimals(total.amount, part.amount);
      for (const key of ["count", "verified", "withoutAmount"] as const) total[key] += part[key];
    }
    for (const example of other.examples.flat()) this.#keepExample(example);
    for (const key of ["unclaimedTypes", "unassignedTypes", "unlistedTypes"] as const) {
      for (const [type, count] of other[key]) this[key].add(type, count);
    }
    this.attention += other.attention;
    this.unclaimed += other.unclaimed;
  }

  #keepExample(summary: Summary): void {
    const examples = this.examples[urgencyOf(summary)] as Summary[];
    if (examples.length < MOST_EXAMPLES) examples.push(summary);
  }

  #countsOf(template: string): { full: number; partial: number } {
    const counts = this.templates.get(template) ?? { full: 0, partial: 0 };
    this.templates.set(template, counts);
    return counts;
  }

  #totalOf(template: string, { state, asset, network }: Pick<MoneyTotal, "state" | "asset" | "network">): MoneyTotal {
    // Payments in a row tend to be alike, and comparing is much quicker than building a key.
    const recent = this.#recent.find(
      (total) =>
        total.state === state && total.asset === asset && total.network === network && total.template === template,
    );
    if (recent) return recent;

    const meaning = JSON.stringify([template, state, network, comparisonKey(asset)]);
    let total = this.#totalsByMeaning.get(meaning);
    if (!total) {
      total = { template, asset, network, state, amount: ZERO, count: 0, verified: 0, withoutAmount: 0 };
      this.#totalsByMeaning.set(meaning, total);
      this.totals.push(total);
    }
    this.#recent = [total, ...this.#recent.slice(0, 7)];
    return total;
  }
}
