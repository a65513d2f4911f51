import type { TraceEvent } from "@haia-trace/core";
import { createFileEventReader } from "@haia-trace/core/file";
import { type Loose, loose } from "../wire/values.js";

const TERM_NAMES = ["scheme", "network", "asset", "amount", "pay_to", "payment_flow"] as const;
const SIGNED_NAMES = ["kind", "payer", "nonce"] as const;
type FactName = (typeof TERM_NAMES)[number] | (typeof SIGNED_NAMES)[number];

/** What is kept of one `chain.*` event. */
export interface Verdict {
  type: string;
  transaction?: string;
  logIndex?: unknown;
  /** The deadline that passed. */
  validBefore?: string;
}

/** What a run says about one signed payment. Hex is in lower case. */
export interface RunPayment extends Partial<Record<FactName, string>> {
  operation: string;
  role?: string;
  /** When it was first seen, in epoch seconds. */
  seenAt: number;
  /** The latest deadline, since a nonce can be signed more than once. */
  valid_before?: string;
  /** Its events give different terms. */
  isAmbiguous?: boolean;
  reported?: { transaction: string; isSuccess: boolean; amount?: string };
  reportedPayer?: string;
  /** The chain's last word, from an earlier reconcile. */
  verdict?: Verdict;
}

const EXPIRED = "chain.authorization.expired";
const BEFORE_SIGNING = /^x402\.payment\.(?:required|creating|creation_failed)$/;
const CHAIN_WORD = /^chain\.(?:transfer\.(?:confirmed|mismatched|missing)|authorization\.(?:expired|canceled))$/;

/** Streams a run, and keeps a few fields for each payment. */
export function readPayments(path: string, onTorn: (error: Error) => void): RunPayment[] {
  const payments = new Map<string, RunPayment>();
  const verdicts = new Map<string, Verdict>();
  const shared = sharedTexts();
  for (const event of createFileEventReader(path, { onTorn }).events()) {
    const { context_id: operation, event_type, role, payload } = event;
    if (operation === undefined) continue;
    if (CHAIN_WORD.test(event_type) && !isSpent(verdicts.get(operation)))
      verdicts.set(operation, verdictOf(shared(event_type), payload));
    if (!event_type.startsWith("x402.") || BEFORE_SIGNING.test(event_type)) continue;
    const payment = payments.get(operation) ?? { operation, role, seenAt: Infinity };
    payments.set(operation, payment);
    absorb(payment, event, shared);
  }
  for (const payment of payments.values()) payment.verdict = verdicts.get(payment.operation);
  return [...payments.values()];
}

function verdictOf(type: string, { transaction, log_index, valid_before }: Loose): Verdict {
  return { type, transaction: textOf(transaction), logIndex: log_index, validBefore: textOf(valid_before) };
}

/** A transfer that is missing may yet appear, and a nonce that expired can be signed again. A spent one cannot. */
function isSpent(verdict: Verdict | undefined): boolean {
  return verdict !== undefined && verdict.type !== "chain.transfer.missing" && verdict.type !== EXPIRED;
}

export function isFinal(verdict: Verdict, { valid_before }: RunPayment): boolean {
  return verdict.type === EXPIRED ? !isLater(valid_before, verdict.validBefore) : isSpent(verdict);
}

function isLater(deadline: string | undefined, other: string | undefined): boolean {
  return Number(deadline) > Number(other);
}

type Share = <Text extends string | undefined>(text: Text) => Text;

/** Most terms repeat from one payment to the next, so one copy of each is kept. */
function sharedTexts(): Share {
  const texts = new Map<string | undefined, string | undefined>();
  return (text) => {
    if (!texts.has(text)) texts.set(text, text);
    return texts.get(text) as typeof text;
  };
}

function absorb(payment: RunPayment, { event_type, occurred_at, payload }: TraceEvent, shared: Share): void {
  payment.seenAt = Math.min(payment.seenAt, Math.floor(Date.parse(occurred_at) / 1000));
  // A request's terms are the sender's claim. Believing them would let anyone pay themselves and show as paid here.
  if (event_type !== "x402.request.protected") absorbFacts(payment, loose(payload.requirements), TERM_NAMES, shared);
  absorbFacts(payment, loose(payload.payment), SIGNED_NAMES, shared);
  const deadline = textOf(loose(payload.payment).valid_before);
  if (!payment.valid_before || isLater(deadline, payment.valid_before)) payment.valid_before = deadline;

  const settle = loose(payload.settle);
  payment.reportedPayer ??= shared(textOf(settle.payer ?? loose(payload.verify).payer));
  const transaction = textOf(settle.transaction);
  if (transaction && !payment.reported?.isSuccess) {
    payment.reported = { transaction, isSuccess: settle.success === true, amount: textOf(settle.amount) };
  }
}

function absorbFacts(payment: RunPayment, source: Loose, names: readonly FactName[], shared: Share): void {
  for (const name of names) {
    const value = textOf(source[name]);
    if (value === undefined) continue;
    payment[name] ??= name === "nonce" ? value : shared(value);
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
