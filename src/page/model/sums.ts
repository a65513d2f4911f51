import type { Direction } from "@haia-trace/book";
import { entryOf } from "@haia-trace/book/keys";
import type { MoneyState, Movement } from "@haia-trace/core";
import { addDecimals, compareText, type Decimal, formatDecimal, parseDecimal, ZERO } from "@haia-trace/core/adapter";
import type { Flow, Row, Sum } from "./contract.js";

/** Spent, then in doubt, then committed, then not spent. */
export const STATE_ORDER: readonly MoneyState[] = ["paid", "unknown", "promised", "held", "refunded", "not_paid"];
const DIRECTION_ORDER: readonly (Direction | null)[] = ["out", "in", "internal", "relayed", null];

type Running = Omit<Sum, "amount"> & { amount: Decimal };

/** Exact sums, apart for each key, unit, direction and state. */
export class Sums {
  readonly #byUnit = new Map<string, Map<string, Running>>();

  add({ amount, count, verified, without_amount, ...what }: Sum, key: string | null = null): void {
    const running = this.#runningFor(what, what.state, key);
    running.amount = addDecimals(running.amount, parseDecimal(amount) ?? ZERO);
    running.count += count;
    running.verified += verified;
    running.without_amount += without_amount;
  }

  addMovement(flow: Flow, { state, amount, verified }: Movement, key: string | null = null): Running {
    const running = this.#runningFor(flow, state, key);
    const exact = parseDecimal(amount);
    if (exact) running.amount = addDecimals(running.amount, exact);
    else running.without_amount++;
    running.count++;
    if (verified) running.verified++;
    return running;
  }

  list(): Sum[] {
    return [...this.#byUnit.values()]
      .flatMap((sums) => Array.from(sums.values(), (sum) => ({ ...sum, amount: formatDecimal(sum.amount) })))
      .sort(compareSums);
  }

  #runningFor({ unit, direction }: Flow, state: MoneyState, key: string | null): Running {
    const sums = entryOf(this.#byUnit, unit.key, () => new Map<string, Running>());
    return entryOf(sums, `${direction} ${state}${key === null ? "" : ` ${key}`}`, () => {
      return { unit, direction, state, key, amount: ZERO, count: 0, verified: 0, without_amount: 0 };
    });
  }
}

/** Adds up the sums that `keyOf` gives one key. */
export function merged(sums: readonly Sum[], keyOf: (sum: Sum) => string | null = () => null): Sum[] {
  const all = new Sums();
  for (const sum of sums) all.add(sum, keyOf(sum));
  return all.list();
}

export function sumsOfRow(row: Row): Sum[] {
  const sums = new Sums();
  for (const movement of row.movements) sums.addMovement(row, movement);
  return sums.list();
}

export function flowKey({ direction, unit }: Flow): string {
  return `${direction ?? "none"} ${unit.key}`;
}

export function compareFlows(left: Flow, right: Flow): number {
  return (
    Number(left.unit.test) - Number(right.unit.test) ||
    DIRECTION_ORDER.indexOf(left.direction) - DIRECTION_ORDER.indexOf(right.direction) ||
    Number(!left.unit.symbol) - Number(!right.unit.symbol) ||
    compareText(left.unit.name, right.unit.name) ||
    compareText(left.unit.key, right.unit.key)
  );
}

export function compareSums(left: Sum, right: Sum): number {
  return compareFlows(left, right) || STATE_ORDER.indexOf(left.state) - STATE_ORDER.indexOf(right.state);
}

/** A float, for a bar's length or a row's place. It is never shown. */
export function sizeOf(parts: readonly { amount?: string; state: MoneyState }[], decimals = 0): number {
  return parts.reduce((size, { amount }) => size + Math.abs(Number(amount ?? 0)), 0) / 10 ** decimals;
}

/** Money that did not move would make a bar longer than what was spent. */
export function drawn(sums: readonly Sum[]): Sum[] {
  return sums.filter(({ state }) => state !== "not_paid");
}
