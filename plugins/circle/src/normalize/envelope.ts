import { TraceError } from "@haia-trace/core";
import { isRecord, parseExactJson } from "@haia-trace/core/adapter";
import { textOf, timeOf } from "./fields.js";

/** A request's body exactly as it arrived. */
export type RawBody = string | Uint8Array | ArrayBuffer;

/** What Circle wraps round every version 2 notification. */
export interface NotificationEnvelope {
  subscriptionId: string;
  /** The same on every retry. */
  notificationId: string;
  notificationType: string;
  notification: Record<string, unknown>;
  timestamp: string;
  version: 2;
}

const FIELDS: [name: keyof NotificationEnvelope, isValid: (value: unknown) => unknown, expected: string][] = [
  ["subscriptionId", textOf, "a non-empty string"],
  ["notificationId", textOf, "a non-empty string"],
  ["notificationType", textOf, "a non-empty string"],
  ["notification", isRecord, "an object"],
  ["timestamp", timeOf, "an ISO-8601 time with a zone"],
  ["version", (value) => value === 2, "2"],
];

const utf8 = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true });

export function assertNotificationEnvelope(value: unknown): NotificationEnvelope {
  if (!isRecord(value)) throw new TraceError("invalid_event", "a Circle notification must be a JSON object");
  const problems = FIELDS.filter(([name, isValid]) => !isValid(value[name])).map(
    ([name, , expected]) => `"${name}" must be ${expected}`,
  );
  if (problems.length > 0) throw new TraceError("invalid_event", `not a Circle notification: ${problems.join("; ")}`);
  return value as unknown as NotificationEnvelope;
}

export function parseNotificationEnvelope(rawBody: RawBody): NotificationEnvelope {
  let value: unknown;
  try {
    value = parseExactJson(typeof rawBody === "string" ? rawBody : utf8.decode(rawBody));
  } catch (cause) {
    throw new TraceError("invalid_event", "the body is not JSON in UTF-8", { cause });
  }
  return assertNotificationEnvelope(value);
}
