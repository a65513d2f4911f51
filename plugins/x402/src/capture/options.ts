import { type EventWriter, type Recorder, type SinkErrorHandler, TraceError } from "@haia-trace/core";
import { isRecord, spellingHint } from "@haia-trace/core/adapter";

type Report = (error: unknown) => void;
type Label = string | number | bigint | boolean;

/** A value, or a function that gives one for each paid request. */
type PerRequest<Value, Request> = Value | ((request: Request) => Value | null | undefined);

export interface CaptureOptions<Request = never> {
  /** Where events go. With neither this nor a recorder that has a writer, they go to stderr. */
  writer?: EventWriter;
  /** Stamps the events, if you want your own clock, ids or adapter name. */
  recorder?: Recorder;
  /** Told of each event that is lost. By default, each kind of fault goes to stderr once. */
  onError?: SinkErrorHandler;
  /** Names and values to filter and group payments by. */
  tags?: PerRequest<Record<string, Label | null | undefined>, Request>;
  /** Your name for what is being bought. Two charges under one name are a finding. */
  purchase?: PerRequest<string | number, Request>;
}

/** The user's own words about a payment, as an event carries them. */
export type Labels = { tags?: Record<string, string>; purchase_id?: string };

const KNOWN_OPTIONS = ["writer", "recorder", "onError", "tags", "purchase"];

export function reportUnknownOptions(options: unknown, others: string[], report: Report): void {
  const known = [...KNOWN_OPTIONS, ...others];
  const refuse = (problem: string): void => report(new TraceError("invalid_option", problem));
  if (options === undefined || options === null) return;
  if (!isRecord(options) || typeof options.write === "function") {
    refuse("capture's options must be an object such as { writer }");
    return;
  }
  const unknown = Object.keys(options).filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    refuse(unknown.map((name) => `capture has no option "${name}"${spellingHint(name, known)}`).join("; "));
  }
}

/** A function that throws, or gives what is no label, is reported and costs only its own label. */
export function labelsFor({ tags, purchase }: CaptureOptions, request: () => unknown, report: Report): Labels {
  function read<Value>(name: string, option: unknown, convert: (value: unknown) => Value): Value | undefined {
    try {
      const value = typeof option === "function" ? option(request()) : option;
      // An async function's rejection would otherwise end the process.
      if (value instanceof Promise) value.catch(() => {});
      return isAbsent(value) ? undefined : convert(value);
    } catch (cause) {
      const problem = `the option "${name}" must be ${EXPECTED[name]}, or a function that returns that at once`;
      report(new TraceError("invalid_option", problem, { cause }));
      return undefined;
    }
  }
  return { tags: read("tags", tags, tagsOf), purchase_id: read("purchase", purchase, textOf) };
}

const EXPECTED: Record<string, string> = { tags: 'an object such as { team: "ops" }', purchase: "text or a number" };

function tagsOf(value: unknown): Record<string, string> {
  if (!isRecord(value) || value instanceof Promise) throw new TypeError("not an object");
  const present = Object.entries(value).filter(([, label]) => !isAbsent(label));
  return Object.fromEntries(present.map(([name, label]) => [name, textOf(label)]));
}

function textOf(value: unknown): string {
  if (typeof value === "object" || typeof value === "function") throw new TypeError("not text");
  return String(value);
}

function isAbsent(value: unknown): boolean {
  return value === undefined || value === null || value === "";
}
