import type { Payment } from "@haia-trace/book";
import { addDecimals, compareText } from "@haia-trace/core/adapter";
import { counted } from "@haia-trace/kit";
import type { Chart } from "./chart.js";
import { type Entry, stableId, wholeUnits, withoutSign } from "./entry.js";

/** An entry for each of a payment's movements, but for money that did not move. Undefined where the amount is not known. */
export function postPayment(payment: Payment, chart: Chart): (Entry | undefined)[] {
  const seen = new Map<string, number>();
  return payment.movements.flatMap((movement): (Entry | undefined)[] => {
    const [accounts, amount] = [chart.post(payment, movement), wholeUnits(movement.amount, payment)];
    if (!accounts) return [];
    if (!amount) return [undefined];

    // Not the movement's place in the list, which a filter changes.
    const { state, at, payer, payee, reference, verified } = movement;
    const identity = `${state} ${at} ${movement.amount} ${payee}`;
    const repeat = seen.get(identity) ?? 0;
    seen.set(identity, repeat + 1);
    const entry = {
      id: stableId(payment.id, identity, repeat),
      date: at.slice(0, 10),
      isCleared: verified,
      party: payment.direction === "in" ? payer : (payment.host ?? payee),
      memo: payment.resource === undefined ? state : `${state}: ${payment.resource}`,
      reference,
      debit: accounts[0],
      credit: accounts[1],
      amount,
      commodity: chart.commodity(payment),
    };
    return [withoutSign(entry)];
  });
}

/** Sums entries into one for each day, pair of accounts and commodity. */
export class DailySums {
  readonly #sums = new Map<string, Entry & { count: number }>();

  add({ date, debit, credit, commodity, amount, isCleared }: Entry): void {
    const key = `${date}\n${debit}\n${credit}\n${commodity.name}`;
    const sum = this.#sums.get(key);
    if (sum) {
      sum.amount = addDecimals(sum.amount, amount);
      sum.isCleared &&= isCleared;
      sum.count++;
    } else {
      this.#sums.set(key, { id: stableId(key), date, debit, credit, commodity, amount, isCleared, memo: "", count: 1 });
    }
  }

  entries(): Entry[] {
    return [...this.#sums]
      .sort(([left], [right]) => compareText(left, right))
      .map(([, { count, ...sum }]) => ({ ...sum, memo: counted(count, "payment") }));
  }
}
