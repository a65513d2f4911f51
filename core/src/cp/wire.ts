import { TraceError } from "../errors.js";
import { encodeEventLine } from "../event/codec.js";
import type { TraceEvent } from "../event/contract.js";

export const KEY_HEADER = "x-haia-api-key";
/** Names a writer that was given no `runId`, so that its `op-1` is not taken for that of the one before it. */
export const WRITER_HEADER = "x-haia-trace-writer";
export const MOST_EVENTS_A_REQUEST = 500;
export const MOST_BYTES_A_REQUEST: number = 8 * 1024 * 1024;
export const LONGEST_IDENTITY = 256;
/** The envelope's fields that travel among the payload's, in `properties`. */
export const ENVELOPE_KEYS = ["context_id", "seq", "adapter", "role"] as const;

const SENDABLE_TYPE = /^[\w$\-. ]{1,128}$/;
const LONGEST_EVENT_ID = 128;
const LONGEST_SESSION_ID = 256;

interface Sender {
  agentId: string;
  userId?: string;
  runId?: string;
}

/** One event as the ingest API's JSON. Throws for one that the API would refuse, along with its whole batch. */
export function encodeCpEvent(original: TraceEvent, { agentId, userId, runId }: Sender): string {
  // Through the codec, so that the mirror holds what the run file holds, under the same limits.
  const { event_id, event_type, occurred_at, payload, ...envelope }: TraceEvent = JSON.parse(encodeEventLine(original));
  if (!SENDABLE_TYPE.test(event_type)) {
    const type = JSON.stringify(event_type.slice(0, 140));
    const rule = "1 to 128 letters, digits, spaces or _$-.";
    throw new TraceError("invalid_event", `the Control Plane cannot take the event type ${type}: it must be ${rule}`);
  }
  const shared = ENVELOPE_KEYS.filter((key) => Object.hasOwn(payload, key));
  return JSON.stringify({
    event_type,
    occurred_at,
    client_event_id: unlessLongerThan(LONGEST_EVENT_ID, event_id),
    anonymous_id: agentId,
    user_id: userId,
    session_id: unlessLongerThan(LONGEST_SESSION_ID, envelope.context_id),
    properties: { ...payload, ...envelope },
    meta: {
      run_id: runId,
      source: "haia-trace",
      trace_schema: "v1",
      // What the API's own fields cannot hold, so that `serve` can give the event back whole.
      event_id: event_id.length > LONGEST_EVENT_ID ? event_id : undefined,
      overlap:
        shared.length > 0
          ? { envelope, payload: Object.fromEntries(shared.map((key) => [key, payload[key]])) }
          : undefined,
    },
  });
}

function unlessLongerThan(limit: number, id: string | undefined): string | undefined {
  return id !== undefined && id.length <= limit ? id : undefined;
}
