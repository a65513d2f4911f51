import {
  createRecorder,
  type EventInput,
  type EventWriter,
  encodeEventLine,
  type Recorder,
  TraceError,
} from "@haia-trace/core";
import { createReporter } from "@haia-trace/core/adapter";
import { safeError } from "../wire/redact.js";
import type { Loose } from "../wire/values.js";
import { isWorkers } from "./bodies.js";
import { type CaptureOptions, type Labels, labelsFor, reportUnknownOptions } from "./options.js";

export const ADAPTER = "trace-x402";

export type Role = "client" | "server" | "facilitator";

const NO_WRITER =
  'haia-trace: with no writer, events go to stderr and `haia-trace build` will not find them. Pass { writer: createRunEventWriter(".trace/events") }, from "haia-trace/file".';
let hasExplained = false;

// Not stdout, which belongs to the protocol in a stdio MCP server.
const stderrWriter: EventWriter = {
  write(event) {
    // Only on a terminal, so that a redirected stderr is still a run.
    if (!hasExplained && globalThis.process?.stderr?.isTTY) console.error(NO_WRITER);
    hasExplained = true;
    console.error(encodeEventLine(event).trimEnd());
    return true;
  },
  close() {},
};

/** State that every capture on one sink shares, made on first use. */
export function perSink<State>(create: (first: Destination) => State): (destination: Destination) => State {
  const states = new WeakMap<object, State>();
  return (destination) => {
    const state = states.get(destination.sink) ?? create(destination);
    states.set(destination.sink, state);
    return state;
  };
}

// `seq` orders the events of one millisecond, so one sink needs one count.
const sharedRecorder = perSink(({ report }) => createRecorder({ adapter: ADAPTER, onError: report }));

export function isDisabled(): boolean {
  return /^(?:1|true)$/i.test(globalThis.process?.env?.HAIA_TRACE_DISABLE ?? "");
}

/** Records one side's events. Nothing here throws into a payment. */
export class Destination {
  readonly sink: object;
  readonly role: Role | undefined;
  readonly report: (error: unknown) => void;
  /** The time, for an event that is written later. Undefined if the caller's recorder keeps the clock. */
  readonly now: () => string | undefined;
  readonly #write: (input: EventInput) => boolean;
  readonly #options: CaptureOptions;
  #postponed: (() => void) | undefined;

  /** For a capture call's own options, of which any that is not known is reported. */
  static checked(options: CaptureOptions | undefined, role: Role | undefined, others: string[] = []): Destination {
    const destination = new Destination(options, role);
    reportUnknownOptions(options, others, destination.report);
    return destination;
  }

  constructor(options: CaptureOptions | undefined, role: Role | undefined) {
    const { writer, recorder, onError } = options ?? {};
    this.sink = Object(writer ?? recorder ?? stderrWriter);
    this.role = role;
    this.report = createReporter(onError);
    this.#options = options ?? {};
    const stamper = recorder ?? sharedRecorder(this);
    this.now = (): string | undefined => (recorder ? undefined : stamper.now());
    const write = (input: EventInput): boolean => (writer ?? stderrWriter).write(stamper.event(input));
    this.#write = recorder && !writer ? (input): boolean => recordOr(recorder, input, write) : write;
  }

  record(event_type: string, context_id: string | undefined, payload: Loose, occurred_at?: string): void {
    const postponed = this.#postponed;
    this.#postponed = undefined;
    postponed?.();
    try {
      if (this.#write({ event_type, context_id, role: this.role, payload, occurred_at }) !== false) return;
      this.report(new TraceError("events_rejected", `the writer did not accept an event (${event_type})`));
    } catch (error) {
      this.report(error);
    }
  }

  /** Records how capture began. Workers allow no time or randomness outside a request, so there it waits for one. */
  announce(event_type: string, payload: Loose): void {
    const record = (): void => this.record(event_type, undefined, payload);
    if (isWorkers() || !hasRandomness()) this.#postponed = record;
    else record();
  }

  labels(request: () => unknown): Labels {
    const { tags, purchase } = this.#options;
    return tags === undefined && purchase === undefined ? {} : labelsFor(this.#options, request, this.report);
  }

  /** Uses a value at once if it can, so that an event is not lost to a process that is about to end. */
  whenKnown<Value>(hook: string, value: Value | Promise<Value>, use: (value: Value) => void): void {
    if (value instanceof Promise) void value.then((known: Value) => this.guard(hook, () => use(known)));
    else use(value);
  }

  /** Runs an observation. If it throws, the run says that something was missed, and the payment goes on. */
  guard<Result>(hook: string, observe: () => Result): Result | undefined {
    try {
      return observe();
    } catch (cause) {
      const error = readableError(cause);
      this.report(new TraceError("invalid_event", `could not capture ${hook}: ${error?.message}`, { cause }));
      this.record("trace.capture_failed", undefined, { hook, error });
      return undefined;
    }
  }
}

function hasRandomness(): boolean {
  try {
    return Boolean(crypto.randomUUID());
  } catch {
    return false;
  }
}

/** `record` throws only when the recorder was made without a writer. */
function recordOr(recorder: Recorder, input: EventInput, otherwise: (input: EventInput) => boolean): boolean {
  try {
    return recorder.record(input);
  } catch {
    return otherwise(input);
  }
}

function readableError(cause: unknown): ReturnType<typeof safeError> {
  try {
    return safeError(cause);
  } catch {
    return undefined;
  }
}
