import { messageOf, TraceError } from "../errors.js";
import { exactValueOf, isNestedDeeperThan, isPlainJson, rewriteJson } from "../json.js";
import { normalizeEvent, type TraceEvent } from "./contract.js";

export const MAX_LINE_BYTES = 1024 * 1024;
export const MAX_DEPTH = 64;

/** An event, and its normal form as JSON text with every number as it was written. */
export interface DecodedEvent {
  event: TraceEvent;
  json: string;
}

/** One NDJSON line, with its newline. Throws for an event that a reader would refuse. */
export function encodeEventLine(event: TraceEvent): string {
  const normal = normalizeEvent(event);
  if (typeof normal.payload.toJSON === "function") {
    throw new TraceError("invalid_event", '"payload" must be a plain object');
  }
  const json = stringify(normal);
  assertShortEnough(json);
  assertShallowEnough(json);
  return `${json}\n`;
}

/** One line as an event in normal form. A payload number that a double would round arrives as a string. */
export function decodeEventLine(line: string): TraceEvent {
  return normalizeEvent(parseLine(line.trim()));
}

/** `decodeEventLine` for callers that store the event: a line already in normal form is not encoded again. */
export function decodeEventJson(line: string): DecodedEvent {
  const text = line.trim();
  const parsed = parseLine(text);
  const event = normalizeEvent(parsed);
  const isNormal = event === parsed && text.startsWith('{"event_id":"');
  return { event, json: isNormal ? text : rewriteJson(text, normalizeEvent) };
}

export function lineTooLong(): TraceError {
  return new TraceError("over_limit", `the line is over the limit of 1 MiB (${MAX_LINE_BYTES} bytes)`);
}

function parseLine(text: string): unknown {
  assertShortEnough(text);
  const parsed = parseJson(text);
  if (isPlainJson(parsed, text)) return parsed;
  assertShallowEnough(text);
  return exactValueOf(parsed, text);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    assertShallowEnough(text);
    // The engine's message can quote the line, and the line can hold anything.
    const position = /at position (\d+)/.exec(messageOf(cause))?.[1];
    const where = position ? ` (column ${Number(position) + 1})` : "";
    throw new TraceError("invalid_event", `the line is not JSON${where}`, { cause });
  }
}

function assertShortEnough(json: string): void {
  const mayBeTooLong = json.length * 3 > MAX_LINE_BYTES;
  if (mayBeTooLong && new TextEncoder().encode(json).length > MAX_LINE_BYTES) throw lineTooLong();
}

function assertShallowEnough(json: string): void {
  if (isNestedDeeperThan(MAX_DEPTH, json)) {
    throw new TraceError("over_limit", `the line is nested deeper than the limit of ${MAX_DEPTH} levels`);
  }
}

function stringify(event: TraceEvent): string {
  try {
    // A replacer slows every event down, so it is kept for those that may need it.
    const json = JSON.stringify(event);
    if (!json.includes("null")) return json;
  } catch {
    // A bigint, or else a fault that the second try meets again.
  }
  try {
    return JSON.stringify(event, numberAsText);
  } catch (cause) {
    const reason = messageOf(cause).split("\n")[0];
    throw new TraceError("invalid_event", `the event cannot be written as JSON: ${reason}`, { cause });
  }
}

/** JSON would write NaN as null, which is absent, and a check on an absent amount holds. */
function numberAsText(_key: string, value: unknown): unknown {
  return typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
}
