import { createReporter, type EventWriter, offerEvent, type SinkErrorHandler } from "../sinks/contract.js";
import type { TraceEvent } from "./contract.js";
import { toUtcMilliseconds } from "./time.js";

export interface RecorderOptions {
  adapter: string;
  writer?: EventWriter;
  /** Told when `record` cannot make an event, or the writer throws. */
  onError?: SinkErrorHandler;
  now?: () => string;
  newId?: () => string;
}

export interface EventInput {
  event_type: string;
  payload: Record<string, unknown>;
  role?: string;
  context_id?: string;
  /** For a fact learned after it happened. Any ISO-8601 time that names its zone. */
  occurred_at?: string;
  /** For a fact that may be delivered twice: an id derived from it lets `build` count it once. */
  event_id?: string;
}

export interface Recorder {
  /** Stamps an event without writing it. */
  event(input: EventInput): TraceEvent;
  /** Stamps and writes an event, and says whether the sink accepted it. */
  record(input: EventInput): boolean;
}

export function createRecorder(options: RecorderOptions): Recorder {
  const { adapter, writer, now = systemClock(), newId = (): string => crypto.randomUUID() } = options;
  if (typeof adapter !== "string" || adapter === "") {
    throw new TypeError('createRecorder needs an adapter id, as in createRecorder({ adapter: "my-app" })');
  }
  const report = createReporter(options.onError);
  let nextSeq = 0;

  function event(input: EventInput): TraceEvent {
    // Keys are added in the contract's order, so that neither writing nor reading has to rebuild the event.
    const stamped: Partial<TraceEvent> = {
      event_id: input.event_id ?? newId(),
      event_type: input.event_type,
      occurred_at: toUtcMilliseconds(input.occurred_at ?? now()),
    };
    if (input.context_id) stamped.context_id = input.context_id;
    stamped.seq = nextSeq++;
    stamped.adapter = adapter;
    if (input.role) stamped.role = input.role;
    stamped.payload = input.payload ?? {};
    return stamped as TraceEvent;
  }

  function record(input: EventInput): boolean {
    if (!writer) {
      throw new TypeError("record() needs a writer: pass one to createRecorder({ adapter, writer }), or call event()");
    }
    try {
      return offerEvent(writer, event(input), report);
    } catch (error) {
      report(error);
      return false;
    }
  }

  return { event, record };
}

/** Formatting a date costs more than the rest of stamping, so events in one millisecond share the text. */
function systemClock(): () => string {
  let instant = Number.NaN;
  let text = "";
  return () => {
    const current = Date.now();
    if (current !== instant) [instant, text] = [current, new Date(current).toISOString()];
    return text;
  };
}
