import type { TraceEvent } from "@haia-trace/core";
import type { SignedPayment } from "../chain/reader.js";
import { oneSpelling } from "../chain/spelling.js";
import { networkIdOf } from "../wire/networks.js";
import { isDeferred, type PaymentKind } from "../wire/payment.js";
import { type Loose, loose } from "../wire/values.js";
import { isReadable } from "./connect.js";

const TERM_NAMES = ["scheme", "network", "asset", "amount", "pay_to", "payment_flow"] as const;
const SIGNED_NAMES = ["id", "kind", "payer", "nonce", "message_hash", "source", "blockhash", "memo"] as const;
type FactName = (typeof TERM_NAMES)[number] | (typeof SIGNED_NAMES)[number];
type Facts = Partial<Record<FactName, string>> & { isAmbiguous?: boolean };

const BEFORE_SIGNING = /^x402\.payment\.(?:required|creating|creation_failed)$/;
const SELLERS_OWN_TERMS = /^x402\.(?:verify\.(?:started|ok)$|settle\.|escrow\.)/;

/** The payment in an operation's events, or why no chain can be asked about it. Undefined if nothing was signed. */
export function signedPaymentOf(key: string, events: readonly TraceEvent[]): SignedPayment | string | undefined {
  const signed = events.filter(({ event_type }) => event_type.startsWith("x402.") && !BEFORE_SIGNING.test(event_type));
  if (!signed[0]) return undefined;
  const facts = factsOf(signed);
  const { network, scheme, asset, pay_to: payee, amount = "" } = facts;
  if (facts.isAmbiguous) return "its events disagree about its terms";
  if (network === undefined) return "no agreed terms were recorded";
  if (!isReadable(network)) return `${network} is not a known EVM or Solana network`;
  if (isDeferred(facts.kind as PaymentKind)) return "it settles later in a batch, with no transfer of its own";
  if (!asset || !payee || !/^(?:\d{1,78}|0x[\da-f]{1,64})$/.test(amount)) {
    return "its asset, payee or amount was not recorded";
  }
  const payments = signed.map(({ payload }) => loose(payload.payment));
  return {
    ...{ key, network, scheme, asset, payee, amount: BigInt(amount), flow: facts.payment_flow },
    ...{ id: facts.id, kind: facts.kind, payer: facts.payer, nonce: facts.nonce },
    ...{ messageHash: facts.message_hash, sourceAccount: facts.source, blockhash: facts.blockhash, memo: facts.memo },
    hasDurableNonce: payments.some(({ durable_nonce }) => durable_nonce),
    signedAt: secondsOf(signed[0]),
    validBefore: latestDeadline(payments),
    reported: reportIn(signed),
    ...learnedIn(events),
  };
}

function factsOf(events: readonly TraceEvent[]): Facts {
  const facts: Facts = {};
  for (const { event_type, role, payload } of events) {
    // A refused request's terms are the sender's. Believing them would let anyone pay themselves and show as paid here.
    if (role !== "server" || SELLERS_OWN_TERMS.test(event_type)) absorb(facts, loose(payload.requirements), TERM_NAMES);
    absorb(facts, loose(payload.payment), SIGNED_NAMES);
  }
  return facts;
}

function absorb(facts: Facts, source: Loose, names: readonly FactName[]): void {
  for (const name of names) {
    const value = factOf(name, source[name]);
    if (value === undefined) continue;
    facts[name] ??= value;
    // Outside `exact`, the amount that is settled may be less than the one that was verified.
    const mayVary = name === "amount" && facts.scheme !== "exact";
    if (value !== facts[name] && !mayVary) facts.isAmbiguous = true;
  }
}

function factOf(name: FactName, value: unknown): string | undefined {
  if (name === "memo") return typeof value === "string" ? value : undefined;
  return (name === "network" ? networkIdOf(value) : undefined) ?? textOf(value);
}

function latestDeadline(payments: Loose[]): string | undefined {
  const deadlines = payments.flatMap(({ valid_before }) => textOf(valid_before) ?? []);
  // One that cannot be read may be the latest.
  if (deadlines.some((deadline) => Number.isNaN(Number(deadline)))) return undefined;
  return deadlines.sort((left, right) => Number(right) - Number(left))[0];
}

/** The first success, or else the last transaction that was named. */
function reportIn(events: readonly TraceEvent[]): SignedPayment["reported"] {
  const reports = events.flatMap((event) => {
    const { transaction, success, amount } = loose(event.payload.settle);
    const named = textOf(transaction);
    return named
      ? { transaction: named, isSuccess: success === true, at: secondsOf(event), amount: textOf(amount) }
      : [];
  });
  const report = reports.find(({ isSuccess }) => isSuccess) ?? reports.at(-1);
  const payers = events.map(({ payload }) => textOf(loose(payload.settle).payer ?? loose(payload.verify).payer));
  return report && { ...report, payer: payers.find(Boolean) };
}

function learnedIn(events: readonly TraceEvent[]): Pick<SignedPayment, "seen" | "heightAfterSigning"> {
  const last = (type: string): Loose => events.findLast(({ event_type }) => event_type === type)?.payload ?? {};
  const { transaction, block_number } = last("chain.transfer.seen");
  const { block_height } = last("chain.height.read");
  return {
    seen: typeof transaction === "string" ? { transaction, block: Number(block_number) } : undefined,
    heightAfterSigning: typeof block_height === "number" ? block_height : undefined,
  };
}

function secondsOf({ occurred_at }: TraceEvent): number {
  return Math.floor(Date.parse(occurred_at) / 1000);
}

function textOf(value: unknown): string | undefined {
  if (Number.isSafeInteger(value)) return String(value);
  return typeof value === "string" && value !== "" ? oneSpelling(value) : undefined;
}
