import type { Payment } from "@haia-trace/book";
import { addDecimals, compareText } from "@haia-trace/core/adapter";
import { counted } from "@haia-trace/kit";
import type { Chart } from "./chart.js";
import { type Entry, stableId, wholeUnits, withoutSign } from "./entry.js";

/** How many movements could not be posted as they should be. */
export interface Gaps {
  withoutAmount: number;
  withoutDirection: number;
}

/** The book lists a payment at its first movement, so only an escrow's later ones have to wait for their day. */
export async function* entriesInDateOrder(
  payments: AsyncIterable<Payment>,
  chart: Chart,
  gaps: Gaps,
): AsyncGenerator<Entry, void> {
  let waiting: Entry[] = [];
  function dueBy(day: string): Entry[] {
    const due = waiting.filter(({ date }) => date <= day);
    waiting = waiting.filter(({ date }) => date > day);
    return due.sort((left, right) => compareText(left.date, right.date));
  }
  let today = "";
  for await (const payment of payments) {
    const day = payment.movements[0]?.at.slice(0, 10) ?? today;
    if (day > today) {
      today = day;
      yield* dueBy(today);
    }
    for (const entry of postPayment(payment, chart)) {
      if (!entry) gaps.withoutAmount++;
      else if (entry.date > today) waiting.push(entry);
      else yield entry;
      if (entry && payment.direction === null && chart.isBetweenOthers(entry)) gaps.withoutDirection++;
    }
  }
  yield* dueBy("9999-12-31");
}

/** An entry for each of a payment's movements, but for money that did not move. Undefined where the amount is not known. */
function postPayment(payment: Payment, chart: Chart): (Entry | undefined)[] {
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

/** Sums entries, which must be in date order, into one for each day, pair of accounts and commodity. */
export async function* dailySums(entries: AsyncIterable<Entry>): AsyncGenerator<Entry, void> {
  const sums = new Map<string, { sum: Entry; count: number }>();
  function* endOfDay(): Generator<Entry, void> {
    for (const { sum, count } of sums.values()) yield { ...sum, memo: counted(count, "payment") };
    sums.clear();
  }
  let today = "";
  for await (const { date, debit, credit, commodity, amount, isCleared } of entries) {
    if (date !== today) yield* endOfDay();
    today = date;
    const key = `${debit}\n${credit}\n${commodity.name}`;
    const known = sums.get(key);
    if (known) {
      known.sum.amount = addDecimals(known.sum.amount, amount);
      known.sum.isCleared &&= isCleared;
      known.count++;
    } else {
      const sum = { id: stableId(date, key), date, debit, credit, commodity, amount, isCleared, memo: "" };
      sums.set(key, { sum, count: 1 });
    }
  }
  yield* endOfDay();
}
