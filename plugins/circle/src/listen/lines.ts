import { paint, safeJson, safeText } from "@haia-trace/kit";
import type { Answer } from "./server.js";

/** One line about an answered delivery, for a person. */
export function answerLine({ status, outcome, reason, events = [] }: Answer): string {
  const what = reason ?? events.map(({ event_type, context_id }) => `${event_type}  ${context_id ?? ""}`).join(", ");
  const verdict = paint(status === 200 ? "green" : "red", `${status} ${outcome.padEnd(9)}`);
  return `${paint("dim", new Date().toISOString())}  ${verdict}  ${safeText(what, 400)}`.trimEnd();
}

export function answerJson({ status, outcome, reason, envelope, events = [] }: Answer): string {
  return jsonLine({
    time: new Date().toISOString(),
    status,
    outcome,
    reason,
    subscription_id: envelope?.subscriptionId,
    notification_id: envelope?.notificationId,
    events: events.map(({ event_id, event_type, context_id }) => ({ event_id, event_type, context_id })),
  });
}

export function jsonLine(value: unknown): string {
  return safeJson(JSON.stringify(value));
}
