import type { Payment, Total } from "@haia-trace/book";
import { formatDecimal, parseDecimal, subtractDecimals, ZERO } from "@haia-trace/core/adapter";
import type { ExportSource } from "./source.js";

/** Of the charges for a repeated purchase, one was owed, and a claim must not ask for it back. */
export interface FirstCharges {
  has(paymentId: string): boolean;
  /** The `paid` totals without them. None if the claim is not about repeated purchases. */
  beyond(totals: readonly Total[]): Total[];
}

export async function firstCharges({ view, filter }: ExportSource): Promise<FirstCharges> {
  if (!filter.finding?.endsWith("paid_more_than_once")) return { has: () => false, beyond: () => [] };
  const [ids, repeats] = [new Set<string>(), new Set<string>()];
  // Whatever the period: a purchase's first charge may be before it.
  for await (const { payments = [] } of view.findings({ finding: filter.finding })) {
    const charges = payments.filter(({ state }) => state === "paid");
    for (const [place, { id }] of charges.entries()) (place === 0 ? ids : repeats).add(id);
  }
  // Findings can form a chain, in which one's first charge repeats another's.
  for (const id of repeats) ids.delete(id);
  const listed: Payment[] = [];
  for await (const payment of view.payments(filter)) if (ids.has(payment.id)) listed.push(payment);
  return {
    has: (paymentId) => ids.has(paymentId),
    beyond: (totals) => totals.filter(({ state }) => state === "paid").map((total) => without(listed, total)),
  };
}

function without(payments: readonly Payment[], total: Total): Total {
  const left = payments
    .filter((payment) =>
      (["direction", "asset", "network", "template"] as const).every((key) => payment[key] === total[key]),
    )
    .flatMap(({ movements }) => movements.filter(({ state }) => state === total.state))
    .reduce(
      (sum, { amount }) => subtractDecimals(sum, parseDecimal(amount) ?? ZERO),
      parseDecimal(total.amount) ?? ZERO,
    );
  return { ...total, amount: formatDecimal(left) };
}
