import type { MoneyState } from "@haia-trace/core";
import {
  addDecimals,
  compareDecimals,
  compareText,
  type Decimal,
  formatDecimal,
  parseDecimal,
  ZERO,
} from "@haia-trace/core/internal";
import { counted, withCommas } from "@haia-trace/kit";
import { formatAmount } from "../render/money.js";
import { groupBy } from "./lists.js";
import type { Payment } from "./payment.js";
import { type Unit, unitText } from "./units.js";

export interface Total {
  /** What the payments have in common, such as their payee. Undefined if their receipts do not name it. */
  key: string | undefined;
  unit: Unit;
  state: MoneyState;
  amount: Decimal;
  count: number;
  verified: number;
  /** Payments in `count` whose amount is not known, and so is not in `amount`. */
  withoutAmount: number;
}

export type Sum = Pick<Payment, "amount" | "unit">;

const MOST_PRICES_KEPT = 1000;

/** Spent, then in doubt, then committed, then not spent. */
export const STATE_ORDER: readonly MoneyState[] = ["paid", "unknown", "promised", "held", "refunded", "not_paid"];

/** Exact sums of payments, apart for each key, unit and state. */
export class Totals {
  readonly #keyOf: (payment: Payment) => string | undefined;
  readonly #byUnitAndState = new Map<number, Map<string | undefined, Total>>();
  readonly #prices = new Map<string | undefined, Decimal | undefined>();

  constructor(keyOf: (payment: Payment) => string | undefined = () => undefined) {
    this.#keyOf = keyOf;
  }

  add(payment: Payment, state = payment.state): void {
    if (state === undefined) return;
    const total = this.#totalOf(this.#keyOf(payment), payment.unit, state);
    const amount = this.#parse(payment.amount);
    total.count++;
    if (payment.verified) total.verified++;
    if (amount) total.amount = total.amount === ZERO ? amount : addDecimals(total.amount, amount);
    else total.withoutAmount++;
  }

  /** By unit, then by state, then the largest first. */
  list(): Total[] {
    return [...this.#byUnitAndState.values()]
      .flatMap((totals) => [...totals.values()])
      .sort(
        (left, right) =>
          compareUnits(left.unit, right.unit) ||
          STATE_ORDER.indexOf(left.state) - STATE_ORDER.indexOf(right.state) ||
          compareDecimals(right.amount, left.amount) ||
          compareText(left.key ?? "", right.key ?? ""),
      );
  }

  /** Prices repeat, so this saves time, and memory where every payment is a group of its own. */
  #parse(text: string | undefined): Decimal | undefined {
    const amount = this.#prices.get(text) ?? parseDecimal(text);
    if (this.#prices.size < MOST_PRICES_KEPT) this.#prices.set(text, amount);
    return amount;
  }

  #totalOf(key: string | undefined, unit: Unit, state: MoneyState): Total {
    const kind = unit.id * STATE_ORDER.length + STATE_ORDER.indexOf(state);
    let totals = this.#byUnitAndState.get(kind);
    if (!totals) {
      totals = new Map();
      this.#byUnitAndState.set(kind, totals);
    }
    let total = totals.get(key);
    if (!total) {
      total = { key, unit, state, amount: ZERO, count: 0, verified: 0, withoutAmount: 0 };
      totals.set(key, total);
    }
    return total;
  }
}

function compareUnits(left: Unit, right: Unit): number {
  return left === right ? 0 : compareText(unitText(left), unitText(right)) || left.id - right.id;
}

/** `0.01 USDC`, or raw units where no pack knows the asset. */
export function sumText({ amount, unit }: Sum): string {
  return formatAmount({ amount, asset: unit.asset, network: unit.network }, unit.known ? [unit.known] : []);
}

/** A total in which no amount is known is not zero. */
export function sumOf({ amount, unit, count, withoutAmount }: Total): Sum {
  return { amount: withoutAmount === count ? undefined : formatDecimal(amount), unit };
}

/** `12 payments, 3 verified`. */
export function countText({ state, count, verified, withoutAmount }: Total): string {
  const notes = [
    counted(count, "payment"),
    state !== "unknown" && `${withCommas(verified)} verified`,
    withoutAmount > 0 && withoutAmount < count && `${withCommas(withoutAmount)} of unknown amount`,
  ];
  return notes.filter(Boolean).join(", ");
}

/** The first `most` totals of each unit and state. */
export function leading(totals: readonly Total[], most: number): Total[] {
  return [...groupBy(totals, ({ unit, state }) => `${unit.id} ${state}`).values()].flatMap((alike) =>
    alike.slice(0, most),
  );
}
