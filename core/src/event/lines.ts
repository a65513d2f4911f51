import { TraceError } from "../errors.js";
import { isCutShortObject } from "../json.js";
import { type DecodedEvent, decodeEventJson } from "./codec.js";
import type { TraceEvent } from "./contract.js";
import { createReporter, type SinkErrorHandler } from "./sink.js";

/** What a stretch of a line holds. */
export type LinePart = (DecodedEvent & { error?: undefined }) | { error: TraceError };

export interface ReadOptions {
  /** Told of each line that a crash cut short. By default the first one is reported on stderr. */
  onTorn?: SinkErrorHandler;
}

const EVENT_OPENING = '{"event_id":';
const MOST_EVENTS_ON_A_LINE = 8;

/**
 * Reads one line of a run. It usually holds one event, but when a writer dies mid-line another can append to the
 * stump, and the event that it wrote is whole and must count.
 */
export function readLineParts(text: string, room: number = MOST_EVENTS_ON_A_LINE): LinePart[] {
  if (text.trim() === "") return [];
  const whole = readPart(text);
  if (!whole.error || whole.error.code === "over_limit") return [whole];

  const lastOpening = text.lastIndexOf(EVENT_OPENING);
  if (lastOpening > 0 && room > 1) {
    const parts = [...readLineParts(text.slice(0, lastOpening), room - 1), readPart(text.slice(lastOpening))];
    if (parts.every(({ error }) => !error || error.code === "torn_line")) return parts;
  }
  return [whole];
}

function readPart(text: string): LinePart {
  try {
    return decodeEventJson(text);
  } catch (error) {
    if (!(error instanceof TraceError)) throw error;
    const isTorn = error.cause instanceof SyntaxError && isCutShortObject(text.trim());
    return {
      error: isTorn ? new TraceError("torn_line", "the line is torn: it stops part of the way through") : error,
    };
  }
}

/** Refuses, by its cause, a file whose opening shows that it is not NDJSON at all. */
export function assertNdjsonOpening(opening: string, source: string): void {
  const cause = foreignFormat(opening);
  if (cause) throw new TraceError("invalid_run", `${source}: ${cause}`);
}

function foreignFormat(opening: string): string | undefined {
  if (/^(?:\uFFFD\uFFFD.?\0|\0?[^\0]\0[^\0]\0)/s.test(opening)) return "the file is UTF-16; save it as UTF-8";
  const text = opening.trimStart();
  if (/^\[\s*(?:[{\]]|$)/.test(text)) {
    return "the file is a JSON array, but a run has one event on each line; convert it with jq -c '.[]'";
  }
  if (/^[^\n]*?\}\r+\{/.test(text)) return "the file has CR-only line ends; save it with LF or CRLF";
  if (/^\{\r?\n\s+"/.test(text)) {
    return "the file is indented JSON, but a run has one event on each line; convert it with jq -c .";
  }
  return logPrefix(text);
}

/** A container's log puts the same thing before, or around, every line. */
function logPrefix(text: string): string | undefined {
  const lines = text.split("\n").filter((line) => line.includes('"event_id'));
  const prefixes = lines.map((line) => /^\{"log":"(?=\{)|^[^{]*[^{\s]\s+(?=\{)/.exec(line)?.[0]);
  if (prefixes.length === 0 || prefixes.includes(undefined)) return undefined;
  const remedy = prefixes[0] === '{"log":"' ? "jq -j .log" : "sed 's/^[^{]*//'";
  const prefix = JSON.stringify(prefixes[0]?.slice(0, 80));
  return `each line has a prefix, ${prefix}, as Docker and Kubernetes logs do; remove it with ${remedy}`;
}

/** The events of one line. A torn line is reported; any other bad line throws, naming `place`. */
export function eventsOfLine(text: string, place: () => string, onTorn: SinkErrorHandler): TraceEvent[] {
  return readLineParts(text).flatMap((part) => {
    if (!part.error) return part.event;
    const error = new TraceError(part.error.code, `${place()}: ${part.error.message}`, { cause: part.error.cause });
    if (error.code !== "torn_line") throw error;
    onTorn(error);
    return [];
  });
}

/** Every event in NDJSON text, in the order written. */
export function decodeEventLines(text: string, options: ReadOptions = {}): TraceEvent[] {
  assertNdjsonOpening(text, "NDJSON");
  const onTorn = createReporter(options.onTorn);
  return text.split("\n").flatMap((line, index) => eventsOfLine(line, () => `line ${index + 1}`, onTorn));
}
