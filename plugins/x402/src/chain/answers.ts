import { keepFault, type RpcFault } from "@haia-trace/kit/rpc";
import type { Answer, SignedPayment, Transfer } from "./reader.js";

/** The events that are the chain's word on a payment, each with what it says. */
export const REASONS = {
  "chain.transfer.confirmed": "the transfer is on the chain",
  "chain.transfer.seen": "the transfer is on the chain, in a block that is not yet final",
  "chain.authorization.expired": "the authorization expired unused",
  "chain.authorization.canceled": "the payer canceled the authorization",
  "chain.transaction.failed": "the transaction failed, and cannot run again",
  "chain.transfer.mismatched": "the authorization was spent on another transfer",
  "chain.transfer.missing": "the chain does not hold the reported settlement",
  "chain.height.read": "it is not on the chain, and the chain does not yet show it expired",
} as const;

export function witnessed(
  payment: SignedPayment,
  event_type: keyof typeof REASONS,
  block_number: number,
  fields: Record<string, unknown>,
): Answer {
  const payload = { network: payment.network, asset: payment.asset, block_number, ...fields };
  return { payment, reason: REASONS[event_type], evidence: { event_type, payload } };
}

export function fitsTerms({ payer, payee, amount, scheme }: SignedPayment, transfer: Transfer): boolean {
  if (transfer.payee !== payee || (payer !== undefined && transfer.payer !== payer)) return false;
  return scheme === "exact" ? transfer.amount === amount : transfer.amount <= amount;
}

export function transferFields({ transaction, index, payer, payee, amount }: Transfer): Record<string, unknown> {
  return { transaction, log_index: index, payer, payee, amount: String(amount) };
}

/** For the transfer that a payment's own signature made. */
export function transferred(payment: SignedPayment, transfer: Transfer, finalBlock: number): Answer {
  const [fits, isFinal] = [fitsTerms(payment, transfer), transfer.block <= finalBlock];
  if (!fits && !isFinal) return notFinal(payment);
  const type = isFinal ? (fits ? "confirmed" : "mismatched") : "seen";
  return witnessed(payment, `chain.transfer.${type}`, transfer.block, transferFields(transfer));
}

export function missing(
  payment: SignedPayment,
  block: number,
  reason: "no_such_transaction" | "no_such_transfer" | "dropped",
): Answer {
  return witnessed(payment, "chain.transfer.missing", block, { transaction: namedTransaction(payment), reason });
}

/** Where to look first. */
export function namedTransaction({ seen, reported }: SignedPayment): string | undefined {
  return seen?.transaction ?? reported?.transaction;
}

export function undecided(payment: SignedPayment, reason: string): Answer {
  return { payment, reason };
}

export function notFinal(payment: SignedPayment): Answer {
  return undecided(payment, "it was spent in a block that is not yet final");
}

export function nodeIsBehind(payment: SignedPayment): Answer {
  return undecided(payment, "the endpoint's latest block is older than the payment");
}

export function unsupported(payment: SignedPayment, reason: string): Answer {
  return { payment, reason, unchecked: "unsupported" };
}

export function faulted(payment: SignedPayment, { message }: RpcFault): Answer {
  return { payment, reason: message, unchecked: "fault" };
}

/** Keeps an endpoint's trouble with one payment from reaching the others. */
export function orFaulted<Other>(payment: SignedPayment, answer: Promise<Answer | Other>): Promise<Answer | Other> {
  return answer.catch((error) => faulted(payment, keepFault(error)));
}
