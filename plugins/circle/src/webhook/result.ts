import type { TraceEvent } from "@haia-trace/core";
import type { NotificationEnvelope } from "../normalize/envelope.js";

const STATUSES = {
  recorded: 200,
  duplicate: 200,
  connectivity_check: 200,
  missing_signature: 400,
  invalid_signature: 400,
  invalid_envelope: 400,
  unknown_subscription: 400,
  key_resolution_failed: 500,
  record_failed: 500,
} as const;

export type WebhookOutcome = keyof typeof STATUSES;

export interface WebhookResult {
  /** The HTTP status to answer with. Circle sends again after anything but 200. */
  status: (typeof STATUSES)[WebhookOutcome];
  outcome: WebhookOutcome;
  /** Why the status is not 200. It is for your log, not for the response. */
  reason?: string;
  /** Present once the signature has been verified. */
  envelope?: NotificationEnvelope;
  /** The delivery's events, once they are kept. */
  events: TraceEvent[];
}

export function resultOf(outcome: WebhookOutcome, details?: Partial<WebhookResult>): WebhookResult {
  return { status: STATUSES[outcome], outcome, events: [], ...details };
}
