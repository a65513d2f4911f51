import type { Glossary, Unit } from "@haia-trace/book";
import { type MoneyState, movementsOf, type Receipt } from "@haia-trace/core";
import { addDecimals, formatDecimal, parseDecimal, ZERO } from "@haia-trace/core/adapter";

/** What one template's receipts in a bundle add up to. */
export interface BundleTotal extends Unit {
  template: string;
  direction: string | null;
  state: MoneyState;
  amount: string;
  count: number;
  without_amount: number;
  references: string[];
}

/**
 * Whoever checks a bundle has no book, and must not take the sender's word for a total. Templates are kept apart,
 * because two of them may be two sides of one payment.
 */
export function bundleTotals(receipts: readonly Receipt[], glossary: Glossary): BundleTotal[] {
  const totals = new Map<string, BundleTotal>();
  for (const receipt of eachPaymentOnce(receipts)) {
    const { template } = receipt.operation;
    const unit = glossary.unitOf(receipt.money?.asset, receipt.money?.network);
    const direction = receipt.money?.direction ?? null;
    for (const { state, amount, reference } of movementsOf(receipt)) {
      const key = JSON.stringify([template, direction, unit.asset, unit.network, state]);
      const empty = { ...unit, template, direction, state, amount: "0", count: 0, without_amount: 0, references: [] };
      const total = totals.get(key) ?? empty;
      const exact = parseDecimal(amount);
      total.amount = formatDecimal(addDecimals(parseDecimal(total.amount) ?? ZERO, exact ?? ZERO));
      total.count++;
      if (!exact) total.without_amount++;
      if (reference !== undefined) (total.references as string[]).push(reference);
      totals.set(key, total);
    }
  }
  return [...totals.values()].sort((left, right) => Number(left.test) - Number(right.test));
}

/** Of one template's receipts for a payment, the last. */
function eachPaymentOnce(receipts: readonly Receipt[]): Iterable<Receipt> {
  const keyOf = ({ operation, money, events }: Receipt): string =>
    JSON.stringify([
      operation.template,
      money?.network,
      money?.payment_id ?? [operation.operation_id, events[0]?.event_id],
    ]);
  return new Map(receipts.map((receipt) => [keyOf(receipt), receipt])).values();
}
