import { createHash } from "node:crypto";
import type { MoneyState } from "@haia-trace/core";
import { counted, shellWord } from "@haia-trace/core/text";
import { distinct, groupBy, identityKey } from "../keys.js";
import { shortfallOf } from "../wording.js";
import { type Decision, templateNameOf } from "./decide.js";
import type { Rules } from "./rules.js";
import type { Concern, Side } from "./side.js";

/** A finding as it is worked out. It is about the last of its payments. */
export interface Raised extends Omit<Concern, "states" | "nextStep"> {
  id: string;
  nextStep: string;
  side: Side;
  payments: Decision[];
}

const CHARGED: readonly (MoneyState | undefined)[] = ["paid", "promised", "held"];
const MOST_SHORTFALLS = 3;

export function digestId(prefix: string, ...parts: unknown[]): string {
  return `${prefix}_${createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16)}`;
}

/** Made only of what the events say, so that it is the same in any book that holds them. */
export function paymentIdOf({ sides, lead, money }: Decision, rules: Rules): string {
  if (money?.payment_id) {
    return digestId("p", identityKey(money.payment_id), rules.glossary.unitOf(money.asset, money.network).network);
  }
  const { name, startedAt } = sides.reduce((first, side) => (side.startedAt < first.startedAt ? side : first), lead);
  return digestId("p", name, rules.isGlobal(name) || startedAt, identityKey(money?.asset ?? ""));
}

/** Whether money may have gone, so that a second payment for the same thing would be one too many. */
export function mayBeCharged(state: MoneyState | undefined): boolean {
  return state === "unknown" || CHARGED.includes(state);
}

export function findingsOfPayment(payment: Decision, rules: Rules): Raised[] {
  const { lead, money, disagreement, startedAt } = payment;
  if (!disagreement && money?.state !== "unknown" && !payment.sides.some(({ notes }) => notes?.concerns)) return [];
  const sides = payment.sides.filter(({ notes, template }) => template !== null && !notes?.isAside);
  const concerns = sides.flatMap((side) =>
    (side.notes?.concerns ?? [])
      .filter((concern) => stands(concern, side, sides, money?.state))
      .map((concern) => ({ ...concern, side })),
  );
  if (disagreement) concerns.push({ kind: "sides_disagree", ...disagreement, at: startedAt, side: lead });
  if (money?.state === "unknown") {
    const doubters = sides.filter(({ notes }) => notes?.doubt);
    const side = doubters.find(({ notes }) => notes?.faults) ?? doubters[0] ?? lead;
    const reason = side.notes?.doubt?.reason ?? disagreement?.reason ?? "no evidence decides it";
    const shortfalls = distinct(doubters, (doubter) =>
      doubter.isFull ? undefined : `${templateNameOf(doubter, rules)}: ${shortfallOf(doubter.notes ?? {})}`,
    );
    const detail = shortfalls.slice(0, MOST_SHORTFALLS).join(" · ") || reason;
    concerns.push({ kind: "unknown", reason, detail, at: startedAt, nextStep: side.notes?.doubt?.nextStep, side });
  }
  return [...groupBy(concerns, ({ kind }) => kind).values()].map((alike) => {
    // Of several sides with one concern, the payer's is the one to act on.
    const concern = alike.find(({ side }) => side.money?.direction === "out") ?? (alike[0] as (typeof alike)[0]);
    const nextStep = concern.nextStep ?? defaultStep(concern.kind, concern.side, payment);
    return { ...concern, id: digestId("f", concern.kind, paymentIdOf(payment, rules)), nextStep, payments: [payment] };
  });
}

function stands({ kind, states }: Concern, own: Side, sides: readonly Side[], state: MoneyState | undefined): boolean {
  if (states && !(state && states.includes(state))) return false;
  // A transfer is no longer unrecorded once any other template has a receipt for it.
  if (kind === "unrecorded_transfer") return sides.every(({ template }) => template === own.template);
  // A side whose story ends well under another id has an unfinished receipt too, and that does not count.
  return kind !== "paid_not_delivered" || !sides.some(({ template, isFull }) => isFull && template === own.template);
}

function defaultStep(kind: string, { name }: Side, { money, direction }: Decision): string {
  const show = `\`haia-trace receipt show ${shellWord(name)}\``;
  if (kind === "unknown") return `Find out whether the money moved before paying again. See what was recorded: ${show}`;
  if (kind !== "paid_not_delivered") return `Compare the evidence: ${show}`;
  const quoting = money?.reference ? `, quoting ${money.reference}` : "";
  return direction === "in"
    ? `Deliver again or refund ${money?.payer ?? "the buyer"}${quoting}.`
    : `Ask ${money?.payee ?? "the seller"} for the goods or a refund${quoting}. Do not pay again.`;
}

/** A purchase that its buyer named, and that has more than one payment. */
export function findingsOfPurchases(payments: readonly Decision[], rules: Rules): Raised[] {
  const live = payments.filter(({ money }) => money?.purchase_id && mayBeCharged(money.state));
  return [...groupBy(live, ({ money }) => identityKey(money?.purchase_id as string)).values()]
    .filter(({ length }) => length > 1)
    .map((tries) => {
      const ordered = tries.sort((left, right) => left.startedAt - right.startedAt || left.lead.seq - right.lead.seq);
      return repeatFinding(ordered, true, `the purchase ${tries[0]?.money?.purchase_id}`, rules);
    });
}

/** `isOnePurchase` is false if the payments only look as if they were for one thing. */
export function repeatFinding(payments: Decision[], isOnePurchase: boolean, subject: string, rules: Rules): Raised {
  const last = payments.at(-1) as Decision;
  const charges = payments.filter(({ money }) => CHARGED.includes(money?.state)).length;
  const doubts = payments.length - charges;
  const kind = isOnePurchase && charges > 1 ? "paid_more_than_once" : "maybe_paid_more_than_once";
  const tries = [
    charges > 0 && counted(charges, "charge"),
    doubts > 0 && `${counted(doubts, "try", "tries")} of unknown outcome`,
  ];
  const references = distinct(payments.slice(-MOST_SHORTFALLS), ({ money }) => money?.reference);
  const refund =
    last.direction === "in"
      ? `refund ${last.money?.payer ?? "the buyer"}`
      : `ask ${last.money?.payee ?? "the seller"} to refund`;
  const remedy = `${refund} all but one${references.length > 0 ? ` (${references.join(", ")})` : ""}.`;
  const condition =
    doubts > 0 ? "Settle the tries of unknown outcome. If several were charged" : "If only one was meant";
  const isCertain = kind === "paid_more_than_once";
  return {
    // It goes by the last payment, so that one more payment is a new finding even if this one was acknowledged.
    id: digestId("f", kind, paymentIdOf(last, rules)),
    kind,
    reason: isCertain
      ? "charged again for one purchase"
      : doubts > 0
        ? "tried again with the outcome unknown"
        : "an equal payment came before it",
    detail: `${tries.filter(Boolean).join(" and ")} for ${subject}`,
    at: last.startedAt,
    nextStep: isCertain ? remedy.charAt(0).toUpperCase() + remedy.slice(1) : `${condition}, ${remedy}`,
    side: last.lead,
    payments,
  };
}
