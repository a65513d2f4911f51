import type { TraceEvent } from "@haia-trace/core";
import { createFileEventReader } from "@haia-trace/core/file";
import { type Loose, loose } from "../wire/values.js";

const TERM_NAMES = ["scheme", "network", "asset", "amount", "pay_to", "payment_flow"] as const;
const SIGNED_NAMES = ["kind", "payer", "nonce", "valid_before"] as const;
type FactName = (typeof TERM_NAMES)[number] | (typeof SIGNED_NAMES)[number];

/** What a run says about one signed payment. Hex is in lower case. */
export interface RunPayment extends Partial<Record<FactName, string>> {
  operation: string;
  role?: string;
  /** When it was first seen, in epoch seconds. */
  seenAt: number;
  /** Its events give different terms. */
  isAmbiguous?: boolean;
  reported?: { transaction: string; isSuccess: boolean; amount?: string };
  reportedPayer?: string;
  /** The chain's last word, from an earlier reconcile. */
  verdict?: Pick<TraceEvent, "event_type" | "payload">;
}

const BEFORE_SIGNING = /^x402\.payment\.(?:required|creating|creation_failed)$/;
const CHAIN_WORD = /^chain\.(?:transfer\.(?:confirmed|mismatched|missing)|authorization\.(?:expired|canceled))$/;

/** Streams a run, and keeps a few fields for each payment. */
export function readPayments(path: string, onTorn: (error: Error) => void): RunPayment[] {
  const payments = new Map<string, RunPayment>();
  const verdicts = new Map<string, RunPayment["verdict"]>();
  const commonTerms = new Map<string, string>();
  for (const event of createFileEventReader(path, { onTorn }).events()) {
    const { context_id: operation, event_type, role, payload } = event;
    if (operation === undefined) continue;
    if (CHAIN_WORD.test(event_type) && !isFinal(verdicts.get(operation)))
      verdicts.set(operation, { event_type, payload });
    if (!event_type.startsWith("x402.") || BEFORE_SIGNING.test(event_type)) continue;
    const payment = payments.get(operation) ?? { operation, role, seenAt: Infinity };
    payments.set(operation, payment);
    absorb(payment, event, commonTerms);
  }
  for (const payment of payments.values()) payment.verdict = verdicts.get(payment.operation);
  return [...payments.values()];
}

/** A transfer that is missing may yet appear. Nothing else that the chain says can change. */
export function isFinal(verdict: RunPayment["verdict"]): boolean {
  return verdict !== undefined && verdict.event_type !== "chain.transfer.missing";
}

function absorb(
  payment: RunPayment,
  { event_type, occurred_at, payload }: TraceEvent,
  commonTerms: Map<string, string>,
): void {
  payment.seenAt = Math.min(payment.seenAt, Math.floor(Date.parse(occurred_at) / 1000));
  // A request's terms are the sender's claim. Believing them would let anyone pay themselves and show as paid here.
  if (event_type !== "x402.request.protected")
    absorbFacts(payment, loose(payload.requirements), TERM_NAMES, commonTerms);
  absorbFacts(payment, loose(payload.payment), SIGNED_NAMES);

  const settle = loose(payload.settle);
  payment.reportedPayer ??= textOf(settle.payer ?? loose(payload.verify).payer);
  const transaction = textOf(settle.transaction);
  if (transaction && !payment.reported?.isSuccess) {
    payment.reported = { transaction, isSuccess: settle.success === true, amount: textOf(settle.amount) };
  }
}

/** With `common`, payments share one copy of each value. */
function absorbFacts(
  payment: RunPayment,
  source: Loose,
  names: readonly FactName[],
  common?: Map<string, string>,
): void {
  for (const name of names) {
    const value = textOf(source[name]);
    if (value === undefined) continue;
    if (common && !common.has(value)) common.set(value, value);
    payment[name] ??= common?.get(value) ?? value;
    // Outside `exact`, the amount that is settled may be less than the one that was verified.
    const mayVary = name === "amount" && payment.scheme !== "exact";
    if (value !== payment[name] && !mayVary) payment.isAmbiguous = true;
  }
}

function textOf(value: unknown): string | undefined {
  if (Number.isSafeInteger(value)) return String(value);
  if (typeof value !== "string" || value === "") return undefined;
  return value.startsWith("0x") ? value.toLowerCase() : value;
}
