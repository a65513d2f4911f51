import { TraceError } from "../errors.js";
import { MAX_DEPTH, MAX_LINE_BYTES } from "../event/codec.js";
import type { TraceEvent } from "../event/contract.js";
import { isPlainJson, isRecord, parseDocument } from "../json.js";
import { ENVELOPE_KEYS, LONGEST_IDENTITY, MOST_EVENTS_A_REQUEST } from "./wire.js";

export interface Issue {
  code: string;
  field?: string;
  message?: string;
}

/** One event of a request. Whoever stores it checks the rest of the event contract. */
export interface ReceivedEvent {
  /** Its JSON, if it may hold numbers that a double would round. */
  event: TraceEvent | string;
  type: string;
  agent?: string;
  run?: string;
}

type Fields = Record<string, unknown>;

/** More than the tag `agent` can add to a line. */
const ROOM_FOR_TAG = 2048;

class BadField extends Error {
  constructor(
    readonly field: string,
    expected: string,
  ) {
    super(`"${field}" must be ${expected}`);
  }
}

/**
 * Undoes `encodeCpEvent` for each event of a request's body, and adds the tag `agent`. Throws if the body as a whole is
 * wrong. `hash` makes the id of an event that has none, so that sending it again still adds nothing.
 */
export function decodeCpBatch(body: Uint8Array, hash: (text: string) => string): (ReceivedEvent | Issue)[] {
  const { text, parsed } = parseBody(body);
  const exact = isPlainJson(parsed, text) ? undefined : parseDocument(text);
  const print = exact?.print ?? JSON.stringify;
  const mayBeLong = body.length > MAX_LINE_BYTES - ROOM_FOR_TAG;
  const hasRoomForTag = (event: TraceEvent): boolean =>
    !mayBeLong || new TextEncoder().encode(print(event)).length <= MAX_LINE_BYTES - ROOM_FOR_TAG;

  return eventsOf(exact?.value ?? parsed).map((sent): ReceivedEvent | Issue => {
    if (!isRecord(sent)) return { code: "invalid_event", message: "an event must be a JSON object" };
    try {
      const meta = objectAt("meta", sent.meta);
      const agent = nameAt("anonymous_id", sent.anonymous_id);
      const run = nameAt("meta.run_id", meta.run_id);
      const id = textAt("client_event_id", sent.client_event_id ?? meta.event_id ?? hash(print(sent)));
      const event = eventOf(id, sent, meta);
      if (agent !== undefined && hasRoomForTag(event)) addAgentTag(event.payload, agent);
      return { event: exact ? print(event) : event, type: event.event_type, agent, run };
    } catch (error) {
      if (error instanceof BadField) return { code: "invalid_event", field: error.field, message: error.message };
      if (error instanceof RangeError) return { code: "over_limit", message: `it is nested over ${MAX_DEPTH} deep` };
      throw error;
    }
  });
}

function parseBody(body: Uint8Array): { text: string; parsed: unknown } {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(body);
    return { text, parsed: JSON.parse(text) };
  } catch (cause) {
    throw new TraceError("invalid_event", "the body is not JSON in UTF-8", { cause });
  }
}

function eventsOf(body: unknown): unknown[] {
  const events = isRecord(body) ? body.events : undefined;
  if (!Array.isArray(events)) throw new TraceError("invalid_event", 'the body must be { "events": [...] }');
  if (events.length > MOST_EVENTS_A_REQUEST) {
    throw new TraceError("over_limit", `a request may hold ${MOST_EVENTS_A_REQUEST} events, not ${events.length}`);
  }
  return events;
}

function eventOf(event_id: string, sent: Fields, meta: Fields): TraceEvent {
  const properties = objectAt("properties", sent.properties);
  const overlap = objectAt("meta.overlap", meta.overlap);
  const { context_id, seq, adapter, role } = objectAt("meta.overlap.envelope", overlap.envelope ?? properties);
  const contextId = context_id ?? sent.session_id;
  return {
    event_id,
    event_type: textAt("event_type", sent.event_type),
    occurred_at: textAt("occurred_at", sent.occurred_at),
    ...(contextId == null ? undefined : { context_id: contextId }),
    seq: seq ?? 0,
    adapter: adapter ?? "http",
    ...(role == null ? undefined : { role }),
    payload: payloadOf(properties, objectAt("meta.overlap.payload", overlap.payload)),
  } as TraceEvent;
}

function payloadOf(properties: Fields, overlapping: Fields): Fields {
  const { context_id: _context, seq: _seq, adapter: _adapter, role: _role, ...rest } = properties;
  if (!ENVELOPE_KEYS.some((key) => key in overlapping)) return rest;
  // Built from `properties`, which still has the payload's keys in their order.
  const whole = Object.entries({ ...properties, ...overlapping });
  return Object.fromEntries(whole.filter(([key]) => Object.hasOwn(rest, key) || Object.hasOwn(overlapping, key)));
}

/** What the event itself says under `tags` is left as it is. */
function addAgentTag(payload: Fields, agent: string): void {
  const { tags = {} } = payload;
  if (isRecord(tags) && !("agent" in tags)) payload.tags = { ...tags, agent };
}

function objectAt(field: string, value: unknown): Fields {
  if (value == null) return {};
  if (isRecord(value)) return value;
  throw new BadField(field, "an object");
}

function textAt(field: string, value: unknown): string {
  if (typeof value === "string" && value !== "") return value;
  throw new BadField(field, "a non-empty string");
}

function nameAt(field: string, value: unknown): string | undefined {
  if (value == null || value === "") return undefined;
  if (typeof value === "string" && value.length <= LONGEST_IDENTITY) return value;
  throw new BadField(field, `text of at most ${LONGEST_IDENTITY} characters`);
}
