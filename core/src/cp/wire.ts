import { TraceError } from "../errors.js";
import { encodeEventLine } from "../event/codec.js";
import type { TraceEvent } from "../event/contract.js";
import type { CpSettings } from "./options.js";

const SENDABLE_TYPE = /^[\w$\-. ]{1,128}$/;
const LONGEST_EVENT_ID = 128;
const LONGEST_SESSION_ID = 256;

/** One event as the ingest API's JSON. Throws for one that the API would refuse, along with its whole batch. */
export function encodeCpEvent(original: TraceEvent, { agentId, userId, runId }: CpSettings): string {
  // Through the codec, so that the mirror holds what the run file holds, under the same limits.
  const { event_id, event_type, occurred_at, payload, ...envelope }: TraceEvent = JSON.parse(encodeEventLine(original));
  if (!SENDABLE_TYPE.test(event_type)) {
    const type = JSON.stringify(event_type.slice(0, 140));
    const rule = "1 to 128 letters, digits, spaces or _$-.";
    throw new TraceError("invalid_event", `the Control Plane cannot take the event type ${type}: it must be ${rule}`);
  }
  return JSON.stringify({
    event_type,
    occurred_at,
    client_event_id: unlessLongerThan(LONGEST_EVENT_ID, event_id),
    anonymous_id: agentId,
    user_id: userId,
    session_id: unlessLongerThan(LONGEST_SESSION_ID, envelope.context_id),
    properties: { ...payload, ...envelope },
    meta: { run_id: runId, source: "haia-trace", trace_schema: "v1" },
  });
}

function unlessLongerThan(limit: number, id: string | undefined): string | undefined {
  return id !== undefined && id.length <= limit ? id : undefined;
}
