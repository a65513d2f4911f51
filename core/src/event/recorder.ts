import { TraceError } from "../errors.js";
import { isRecord } from "../json.js";
import type { TraceEvent } from "./contract.js";
import { createReporter, type EventWriter, offerEvent, type SinkErrorHandler } from "./sink.js";
import { toUtcMilliseconds } from "./time.js";

export interface RecorderOptions {
  adapter: string;
  writer?: EventWriter;
  /** Told when `record` cannot make an event, or the writer throws. */
  onError?: SinkErrorHandler;
  now?: () => string;
  newId?: () => string;
  /** Put under `payload.tags` of every event of an operation. The default is read from `HAIA_TRACE_TAGS`. */
  tags?: Record<string, string>;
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
  /** The time that an event would be given now. It is never earlier than the last, though the clock be set back. */
  now(): string;
}

export function createRecorder(options: RecorderOptions): Recorder {
  const { adapter, writer, now: clock = systemClock(), newId = (): string => crypto.randomUUID() } = options;
  if (typeof adapter !== "string" || adapter === "") {
    throw new TypeError('createRecorder needs an adapter id, as in createRecorder({ adapter: "my-app" })');
  }
  const report = createReporter(options.onError);
  const tags = options.tags ?? processTags(report);
  const hasTags = Object.keys(tags).length > 0;
  let nextSeq = 0;
  let latest = "";

  // Events are ordered by time first, so a clock that steps back would put a later fault before what seems to resolve it.
  function now(): string {
    const time = toUtcMilliseconds(clock());
    if (time > latest) latest = time;
    return latest;
  }

  function event(input: EventInput): TraceEvent {
    // Keys are added in the contract's order, so that neither writing nor reading has to rebuild the event.
    const stamped: Partial<TraceEvent> = {
      event_id: input.event_id ?? newId(),
      event_type: input.event_type,
      occurred_at: input.occurred_at == null ? now() : toUtcMilliseconds(input.occurred_at),
    };
    if (input.context_id) stamped.context_id = input.context_id;
    stamped.seq = nextSeq++;
    stamped.adapter = adapter;
    if (input.role) stamped.role = input.role;
    const payload = input.payload ?? {};
    stamped.payload = hasTags && input.context_id ? withTags(payload, tags) : payload;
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

  return { event, record, now };
}

/** The event's own tags win. An app may already keep something else under `tags`, and that is left as it is. */
function withTags(payload: Record<string, unknown>, tags: Record<string, string>): Record<string, unknown> {
  const own = payload.tags ?? {};
  return isRecord(payload) && isRecord(own) ? { ...payload, tags: { ...tags, ...own } } : payload;
}

function processTags(report: (error: unknown) => void): Record<string, string> {
  const entries = (globalThis.process?.env?.HAIA_TRACE_TAGS ?? "").split(",").filter((entry) => entry.trim() !== "");
  const pairs = entries.flatMap((entry, at): [string, string][] => {
    const [, name, value] = /^\s*([^=\s][^=]*?)\s*=\s*(\S.*?)\s*$/.exec(entry) ?? [];
    if (name && value) return [[name, value]];
    report(new TraceError("invalid_option", `entry ${at + 1} of HAIA_TRACE_TAGS is not NAME=VALUE, and is left out`));
    return [];
  });
  return Object.fromEntries(pairs);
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
