import type { BookView, Payment, Unit } from "@haia-trace/book";
import type { Movement } from "@haia-trace/core";
import { compareDecimals, parseDecimal } from "@haia-trace/core/adapter";
import type { Transfer } from "../chain/reader.js";
import { oneSpelling } from "../chain/spelling.js";
import { AUDIT_TEMPLATES } from "../reconcile/operations.js";
import { loose } from "../wire/values.js";

const MOVED: readonly string[] = ["paid", "held", "refunded"];

interface Entry {
  payment: Payment;
  movement: Movement;
}

/** The transfers that no payment in the book accounts for. Each movement of a payment accounts for one at most. */
export async function withoutReceipts<Found extends Transfer>(
  view: BookView,
  wallet: string,
  unit: Unit,
  transfers: Found[],
): Promise<Found[]> {
  const entries = new Map<string, Entry[]>(transfers.map(({ transaction }) => [transaction, []]));
  for await (const payment of view.payments({ reference: [...entries.keys()] })) {
    if (!hasReceipt(payment)) continue;
    for (const movement of payment.movements.filter(({ state }) => MOVED.includes(state))) {
      entries.get(oneSpelling(movement.reference ?? payment.reference ?? ""))?.push({ payment, movement });
    }
  }
  const claim = (transfer: Found, fits: (entry: Entry) => boolean): Entry | undefined => {
    const candidates = entries.get(transfer.transaction) ?? [];
    const index = candidates.findIndex(fits);
    return index < 0 ? undefined : candidates.splice(index, 1)[0];
  };
  const left = new Set(transfers.filter((transfer) => !claim(transfer, (entry) => isDirect(entry, transfer, unit))));
  for (const transfer of left) {
    // A collector takes the most that was signed for, and hands back what was not charged.
    const change = [...left].find((other) => transfer.payer === wallet && isReturnOf(transfer, other));
    const net = { ...transfer, amount: transfer.amount - (change?.amount ?? 0n) };
    if (!claim(transfer, (entry) => isThroughContract(entry, net, wallet, unit))) continue;
    left.delete(transfer);
    if (change) left.delete(change);
  }
  return [...left];
}

/**
 * What the book has under the id that the chain shows for a transfer: nothing, a payment that does not name its
 * transaction but fits it, or a payment on other terms, whose nonce was signed again behind its back.
 */
export async function receiptById(
  view: BookView,
  id: string,
  unit: Unit,
  transfer: Transfer,
): Promise<"none" | "fitting" | "other"> {
  let isEscrowed = false;
  for await (const { receipt } of view.receipts({ operation: id })) {
    isEscrowed ||= receipt.events.some(({ payload }) => loose(payload.requirements).payment_flow === "escrow");
  }
  for await (const payment of view.payments({ operation: id })) {
    if (!hasReceipt(payment)) continue;
    // A deposit goes to the escrow's collector, and stays a deposit whatever became of it.
    const fits = (movement: Movement): boolean =>
      isEscrowed
        ? isSameAsset({ payment, movement }, unit)
        : payment.state !== "not_paid" && isDirect({ payment, movement }, transfer, unit);
    return !payment.verified && payment.movements.some(fits) ? "fitting" : "other";
  }
  return "none";
}

function hasReceipt({ receipts }: Payment): boolean {
  return receipts.some(({ template }) => !AUDIT_TEMPLATES.includes(template));
}

function isDirect(entry: Entry, transfer: Transfer, unit: Unit): boolean {
  const [payer, payee] = partiesOf(entry);
  const isBetween = (from?: string, to?: string): boolean => agree(from, transfer.payer) && agree(to, transfer.payee);
  const fitsParties = isBetween(payer, payee) || (entry.movement.state === "refunded" && isBetween(payee, payer));
  return fitsParties && isSameAmount(entry, transfer, unit);
}

/** The other end of the transfer is then a contract, and the payee may get less by a fee. */
function isThroughContract(entry: Entry, transfer: Transfer, wallet: string, unit: Unit): boolean {
  const [payer, payee] = partiesOf(entry);
  const { verified, state, amount } = entry.movement;
  if (transfer.payer === wallet) {
    // A seller's word alone must not explain money that went to someone else.
    return (verified || state !== "paid") && payer === wallet && isSameAmount(entry, transfer, unit);
  }
  return (
    payee === wallet && isSameAsset(entry, unit) && /^\d+$/.test(amount ?? "") && transfer.amount <= BigInt(amount ?? 0)
  );
}

function isReturnOf(outflow: Transfer, other: Transfer): boolean {
  const isAfter = other.transaction === outflow.transaction && other.index > outflow.index;
  return isAfter && other.payer === outflow.payee && other.payee === outflow.payer && other.amount < outflow.amount;
}

function partiesOf({ payment, movement }: Entry): (string | undefined)[] {
  return [movement.payer ?? payment.payer, movement.payee ?? payment.payee].map((party) => party && oneSpelling(party));
}

function agree(one: string | undefined, other: string | undefined): boolean {
  return one === undefined || other === undefined || one === other;
}

function isSameAsset({ payment }: Entry, unit: Unit): boolean {
  return oneSpelling(payment.asset ?? "") === oneSpelling(unit.asset ?? "");
}

/** Another protocol may name the same token in its own way, and count it in whole units. */
function isSameAmount(entry: Entry, { amount }: Transfer, unit: Unit): boolean {
  const { payment, movement } = entry;
  const recorded = parseDecimal(movement.amount);
  if (!recorded) return false;
  if (isSameAsset(entry, unit)) return compareDecimals(recorded, { units: amount, scale: 0 }) === 0;
  if (unit.decimals === undefined || !agree(payment.symbol, unit.symbol)) return false;
  const whole = { ...recorded, scale: recorded.scale + (payment.decimals ?? 0) };
  return compareDecimals(whole, { units: amount, scale: unit.decimals }) === 0;
}
