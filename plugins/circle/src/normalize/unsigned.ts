import type { EventInput } from "@haia-trace/core";
import type { NormalizedEvent } from "./notification.js";

/** The signed event has other content, so it must have another id. This one sorts after it, and yields to it. */
const PREFIX = "unsigned:";

/** For an event whose data nobody is known to have vouched for. Its money is never `verified`. */
export function markedAsUnsigned(event: NormalizedEvent): NormalizedEvent {
  const { test: _vouched, ...payload } = event.payload;
  return { ...event, event_id: PREFIX + event.event_id, payload: { ...payload, unsigned: true } };
}

/** Undoes `markedAsUnsigned`, once the signature has been verified. Any other event is left as it is. */
export function vouchedFor<Event extends EventInput>(event: Event): Event {
  if (event.payload?.unsigned !== true) return event;
  const { unsigned: _unsigned, ...payload } = event.payload;
  const event_id = event.event_id?.replace(PREFIX, "");
  return { ...event, event_id, payload: { ...payload, test: false } };
}
