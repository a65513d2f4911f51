import { TraceError } from "../errors.js";
import { isRecord } from "../json.js";
import { toUtcMilliseconds } from "./time.js";

/** One observation. Plain JSON, stored one to a line. */
export interface TraceEvent {
  event_id: string;
  /** `<domain>.<subject>.<outcome>`. The vocabulary belongs to the adapter. */
  event_type: string;
  /** When the fact occurred: ISO-8601, UTC, milliseconds. */
  occurred_at: string;
  /** Groups the events of one operation. */
  context_id?: string;
  /** The order of capture within one recorder. */
  seq: number;
  adapter: string;
  /** The side that observed it. */
  role?: string;
  /** Redacted fields: never keys, signatures or credentials. */
  payload: Record<string, unknown>;
}

/** The total order: by time, then capture order, then id. */
export function compareEvents(left: TraceEvent, right: TraceEvent): number {
  return (
    compareText(left.occurred_at, right.occurred_at) ||
    left.seq - right.seq ||
    compareText(left.event_id, right.event_id)
  );
}

/** Orders by code unit, which unlike `localeCompare` is the same on every machine. */
export function compareText(left: string, right: string): number {
  if (left === right) return 0;
  return left < right ? -1 : 1;
}

const NORMAL_KEYS = ["event_id", "event_type", "occurred_at", "context_id", "seq", "adapter", "role", "payload"];

/**
 * Checks an event and gives its normal form: the contract's keys alone and in order, the time in UTC, and no null or
 * empty optional field. An event that is already normal is returned as it is.
 */
export function normalizeEvent(value: unknown): TraceEvent {
  if (!isRecord(value)) throw new TraceError("invalid_event", "an event must be a JSON object");
  const { event_id, event_type, occurred_at, context_id, seq, adapter, role, payload } = value;
  if (!isText(event_id)) throw fieldError("event_id", event_id, "a non-empty string");
  if (!isText(event_type)) throw fieldError("event_type", event_type, "a non-empty string");
  if (!isText(occurred_at)) throw fieldError("occurred_at", occurred_at, "an ISO-8601 string");
  if (!Number.isSafeInteger(seq)) throw fieldError("seq", seq, "a whole number");
  if (!isText(adapter)) throw fieldError("adapter", adapter, "a non-empty string");
  if (!isRecord(payload)) throw fieldError("payload", payload, "an object");
  if (context_id != null && typeof context_id !== "string") throw fieldError("context_id", context_id, "a string");
  if (role != null && typeof role !== "string") throw fieldError("role", role, "a string");

  const time = toUtcMilliseconds(occurred_at);
  if (time === occurred_at && hasNormalKeys(value)) return value as unknown as TraceEvent;
  return {
    event_id,
    event_type,
    occurred_at: time,
    ...(context_id ? { context_id } : undefined),
    seq: seq as number,
    adapter,
    ...(role ? { role } : undefined),
    payload,
  };
}

function hasNormalKeys(event: Record<string, unknown>): boolean {
  let next = 0;
  for (const key in event) {
    while (next < NORMAL_KEYS.length && NORMAL_KEYS[next] !== key) next++;
    if (next++ === NORMAL_KEYS.length || event[key] === null || event[key] === "") return false;
  }
  return true;
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

function fieldError(field: string, value: unknown, expected: string): TraceError {
  return new TraceError(
    "invalid_event",
    value === undefined ? `"${field}" is missing` : `"${field}" must be ${expected}`,
  );
}
