import type { TraceEvent } from "@haia-trace/core";

/** The key id that `circle trigger` sends. It is not a UUID, so it is never one of Circle's. */
export const TEST_KEY_ID = "haia-trace-test";

const PREFIX = "test:";
/** Totals are kept by network, and payments are told apart by their key. */
const PREFIXED_FIELDS = ["blockchain", "payment_key", "source_key"];

/** A test event shares no id, operation, network or payment with a real one. */
export function markedAsTest(event: TraceEvent): TraceEvent {
  const payload: Record<string, unknown> = { ...event.payload, test: true };
  for (const field of PREFIXED_FIELDS) if (payload[field]) payload[field] = PREFIX + payload[field];
  return {
    ...event,
    event_id: PREFIX + event.event_id,
    ...(event.context_id && { context_id: PREFIX + event.context_id }),
    payload,
  };
}
