import type { BookView, BookWriter, Filter } from "@haia-trace/book";
import type { MoneyState, TraceEvent } from "@haia-trace/core";
import { digest } from "../wire/digest.js";
import { loose } from "../wire/values.js";
import { type Caller, isAlive } from "./callers.js";
import { GuardError, type GuardErrorDetails, type GuardedPayment, type Obstacle } from "./error.js";
import { OUTGOING } from "./spending.js";

export interface Purchase {
  /** The same for every call that buys the same thing. */
  key: string;
  name?: string;
}

/** What the guard remembers of a purchase's last payment. What became of the money is for the book to say. */
export interface PurchaseNote {
  operation?: string;
  /** The call that is sending it. */
  caller?: Caller;
  /** When the goods were handed to the program, in epoch milliseconds. */
  servedAt?: number;
  /** The key of a permit that has been asked for, and that no payment has used. */
  attempt?: string;
}

/** A payment, with what says how long it may still land. */
export interface Standing extends Omit<GuardedPayment, "safeAfter"> {
  /** When its authorization ends, in epoch milliseconds. */
  endsAt: number;
  /** Whether the chain can ever prove it unpaid. */
  isProvable: boolean;
}

const FREE_AFTER_MS = 15 * 60_000;
/** Also how long a Solana blockhash lasts, with room for slow blocks. */
const USUAL_LIFETIME_SECONDS = 90;
const LATEST_END_MS = Date.UTC(9999, 0);
const ASK_AGAIN_MS = 30_000;
const PROVABLE_KINDS: readonly unknown[] = ["eip3009", "permit2", "transaction"];
/** Of several payments for one purchase, the one to speak of comes first. */
const PRECEDENCE: readonly MoneyState[] = ["paid", "promised", "held", "refunded", "unknown", "not_paid"];

export function purchaseOf(name: string | undefined, requestHash: string): Purchase {
  return name === undefined ? { key: requestHash } : { key: digest(`named ${name}`), name };
}

export async function noteOf(view: BookView, { key }: Purchase): Promise<PurchaseNote> {
  return (await view.recall<PurchaseNote>(`guard.purchase.${key}`)) ?? {};
}

export function keepNote(writer: BookWriter, { key }: Purchase, note: PurchaseNote): Promise<void> {
  return writer.remember(`guard.purchase.${key}`, note);
}

/** The outgoing payments that pass a filter, the weightiest first, and among equals the newest. */
export async function standingsOf(view: BookView, filter: Filter): Promise<Standing[]> {
  const standings: Standing[] = [];
  for await (const payment of view.payments({ ...OUTGOING, ...filter }, { newestFirst: true })) {
    const { state, verified, reference, receipts, started_at } = payment;
    const id = (receipts.find(({ template }) => template === "x402-buyer") ?? receipts[0])?.operation ?? payment.id;
    const events: TraceEvent[] = [];
    for await (const { receipt } of view.receipts({ operation: id, ownOnly: true, template: "x402-buyer" })) {
      events.push(...receipt.events);
    }
    standings.push({ id, state, verified, reference, ...lifetimeIn(events, Date.parse(started_at)) });
  }
  return standings.sort((left, right) => PRECEDENCE.indexOf(left.state) - PRECEDENCE.indexOf(right.state));
}

export function lifetimeIn(events: readonly TraceEvent[], signedAt: number): Pick<Standing, "endsAt" | "isProvable"> {
  const signing = events.findLast(({ event_type }) => event_type === "x402.payment.submitted");
  const { kind, valid_before, blockhash, durable_nonce } = loose(signing?.payload.payment);
  const offered = blockhash ? undefined : loose(signing?.payload.requirements).max_timeout_seconds;
  const lifetime = durable_nonce ? Infinity : Number(offered ?? USUAL_LIFETIME_SECONDS);
  const endsAt =
    Number(valid_before) * 1000 || (signing ? Date.parse(signing.occurred_at) : signedAt) + lifetime * 1000;
  return { endsAt: Math.min(endsAt, LATEST_END_MS), isProvable: PROVABLE_KINDS.includes(kind) && !durable_nonce };
}

/** Why a call that began at `calledAt` may not pay for the purchase, if it may not. */
export async function findObstacle(
  view: BookView,
  purchase: Purchase,
  calledAt: number,
  own?: string,
): Promise<Obstacle | undefined> {
  const { operation, caller, servedAt } = await noteOf(view, purchase);
  const { name } = purchase;
  const named = name === undefined ? [] : await standingsOf(view, { purchaseId: name });
  const isLastListed = operation === undefined || named.some(({ id }) => id === operation);
  const all = [...named, ...(isLastListed ? [] : await standingsOf(view, { operation }))];
  if (name !== undefined && operation !== undefined && !all.some(({ id }) => id === operation)) {
    const message = `Payment ${operation} was made for this purchase, and its run has been forgotten. Nothing more was paid.`;
    return { error: new GuardError(servedAt ? "already_paid" : "outcome_unknown", message) };
  }
  // A traced client has already recorded the payment that is being checked.
  const standings = all.filter(({ id, state }) => id !== own && state !== "not_paid");
  const [first] = standings;
  if (!first) return undefined;

  if (caller && isAlive(caller)) return { error: inFlight(publicOf(first, purchase)) };
  if (servedAt !== undefined) {
    // A time that is still to come is another machine's clock, and says nothing of which came first.
    const hasOverlapped = servedAt > calledAt && servedAt <= Date.now();
    if (name === undefined) return hasOverlapped ? { error: inFlight(publicOf(first)) } : undefined;
    const message = `This purchase was already served, under payment ${first.id}. Nothing more was paid.`;
    return { error: new GuardError("already_paid", message, { payment: publicOf(first) }) };
  }
  if (name === undefined && Date.now() > first.endsAt + FREE_AFTER_MS) return undefined;
  const open = standings.flatMap(({ id, verified }) => (verified ? [] : id));
  return {
    error: verdictError(first, purchase, "Nothing more was paid."),
    doubts: open.length > 0 ? async () => open : undefined,
  };
}

export function inFlight(payment?: GuardedPayment): GuardError {
  const message = "Another call was already paying for this purchase, so this one paid nothing.";
  return new GuardError("in_flight", message, payment && { payment });
}

/** Says what became of a payment that brought no goods. */
export function verdictError(
  standing: Standing,
  purchase: Purchase,
  context: string,
  details: GuardErrorDetails = {},
): GuardError {
  const payment = publicOf(standing, purchase);
  const { id, state, reference, safeAfter } = payment;
  const more = { ...details, payment };
  if (state === "not_paid") {
    return new GuardError(
      "not_paid",
      `Payment ${id} did not move and no longer can, so a retry is safe. ${context}`,
      more,
    );
  }
  if (state !== "unknown") {
    const proof = reference ? `transaction ${reference}` : `payment ${id}`;
    return new GuardError("already_paid", `This purchase is already paid for, by ${proof}. ${context}`, more);
  }
  const advice = safeAfter ? `Ask again after ${safeAfter}.` : "The chain cannot tell, so ask the seller.";
  return new GuardError("outcome_unknown", `Payment ${id} may have moved, or still may. ${context} ${advice}`, more);
}

/** With the purchase, it also says when a call for it could have another answer. */
export function publicOf({ endsAt, isProvable, reference, ...verdict }: Standing, purchase?: Purchase): GuardedPayment {
  const payment: GuardedPayment = { ...verdict, ...(reference && { reference }) };
  if (!purchase || verdict.state === "not_paid") return payment;
  const freeAt = purchase.name === undefined ? endsAt + FREE_AFTER_MS : Infinity;
  // A block is final some time after it is made, so the end of an authorization may pass with no proof.
  const provenAt =
    verdict.state === "unknown" && isProvable ? Math.max(endsAt + 1000, Date.now() + ASK_AGAIN_MS) : Infinity;
  const safeAfter = Math.min(freeAt, provenAt);
  return safeAfter === Infinity ? payment : { ...payment, safeAfter: new Date(safeAfter).toISOString() };
}
