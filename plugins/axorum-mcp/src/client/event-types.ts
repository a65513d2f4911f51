export const EVENT_TYPES = {
  submitted: "axorum.intent.submitted",
  posted: "axorum.intent.posted",
  breached: "axorum.intent.posted_forbidden",
  refused: "axorum.intent.refused",
  rejected: "axorum.intent.rejected",
  not_sent: "axorum.intent.not_sent",
  unknown: "axorum.intent.unanswered",
  found: "axorum.transaction.found",
  signed: "axorum.receipt.received",
  discarded: "axorum.answer.discarded",
  used: "axorum.permit.used",
} as const;

export type EventKind = keyof typeof EVENT_TYPES;

export const INTENT_TEMPLATE = "axorum-intent";
