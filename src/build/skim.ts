import type { TraceEvent } from "@haia-trace/core";
import { type EventColumns, sizeColumns } from "./event-table.js";
import { hashBytes } from "./hash-index.js";
import type { Setup } from "./setup.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const CLOSING_BRACE = 0x7d;
const CR = 0x0d;
const ZERO = 0x30;
const ID_KEY = Buffer.from('{"event_id":"');
const TYPE_KEY = Buffer.from('","event_type":"');
const TIME_KEY = Buffer.from('","occurred_at":"');
const CONTEXT_KEY = Buffer.from('","context_id":"');
const SEQ_KEY = Buffer.from('","seq":');
const ADAPTER_KEY = Buffer.from(',"adapter":');
const TIME_LAYOUT = Buffer.from("0000-00-00T00:00:00.000Z");
const TIME_LENGTH = TIME_LAYOUT.length;
const MOST_SEQ_DIGITS = 15;
const UNUSED_ROW = sizeColumns(1);

/**
 * Fills a row from the opening of a line written the way our recorder writes it, at a fifth of the cost of parsing.
 * Returns false for any other line. It does not validate: the second pass parses every line, and checks what was seen.
 */
export function skimLine(
  bytes: Buffer,
  start: number,
  end: number,
  setup: Setup,
  into: EventColumns,
  row: number,
): boolean {
  const last = bytes[end - 1] === CR ? end - 2 : end - 1;
  if (bytes[last] !== CLOSING_BRACE || bytes[last - 1] !== CLOSING_BRACE) return false;

  const idStart = after(ID_KEY, bytes, start);
  const idEnd = endOfText(bytes, idStart, end);
  const timeStart = after(TIME_KEY, bytes, endOfText(bytes, after(TYPE_KEY, bytes, idEnd), end));
  if (timeStart < 0 || !hasTimeLayout(bytes, timeStart)) return false;
  const contextStart = after(CONTEXT_KEY, bytes, timeStart + TIME_LENGTH);
  const contextEnd = contextStart < 0 ? timeStart + TIME_LENGTH : endOfText(bytes, contextStart, end);
  const seqStart = after(SEQ_KEY, bytes, contextEnd);
  let seqEnd = seqStart;
  while (isDigit(bytes[seqEnd])) seqEnd++;
  if (seqStart < 0 || seqEnd - seqStart > MOST_SEQ_DIGITS || after(ADAPTER_KEY, bytes, seqEnd) < 0) return false;

  into.times[row] = timeAt(bytes, timeStart);
  into.seqs[row] = numberAt(bytes, seqStart, seqEnd - seqStart);
  into.idHashes[row] = hashBytes(bytes, idStart, idEnd, setup.hashSeed);
  const idFrom = contextStart < 0 ? contextEnd : contextStart;
  into.operationHashes[row] = hashBytes(bytes, idFrom, contextEnd, setup.hashSeed);
  into.fingerprints[row] = hashBytes(bytes, idFrom, contextEnd, setup.fingerprintSeed);
  return true;
}

/** Of two equal keys a skim sees the first, and a parse the last. This finds a line on which that matters. */
export function wasMisread(line: string, event: TraceEvent, setup: Setup): boolean {
  const { event_id, event_type, occurred_at, context_id, seq } = event;
  const idEnd = ID_KEY.length + event_id.length;
  const timeStart = idEnd + TYPE_KEY.length + event_type.length + TIME_KEY.length;
  const seqStart = timeStart + TIME_LENGTH + (context_id ? CONTEXT_KEY.length + context_id.length : 0) + SEQ_KEY.length;
  const opensAsParsed =
    line.slice(ID_KEY.length, idEnd) === event_id &&
    line.charCodeAt(idEnd) === QUOTE &&
    line.slice(timeStart, timeStart + TIME_LENGTH) === occurred_at &&
    Number(line.slice(seqStart, line.indexOf(",", seqStart))) === seq;
  if (opensAsParsed || !setup.skim) return false;
  const bytes = Buffer.from(line);
  return skimLine(bytes, 0, bytes.length, setup, UNUSED_ROW, 0);
}

/** The position after `key`, or -1 if it does not stand at `at`. */
function after(key: Buffer, bytes: Buffer, at: number): number {
  if (at < 0) return -1;
  for (let step = 0; step < key.length; step++) if (bytes[at + step] !== key[step]) return -1;
  return at + key.length;
}

/** The position of the closing quote, or -1 if the text has an escape, and so is not its own bytes. */
function endOfText(bytes: Buffer, start: number, end: number): number {
  if (start < 0) return -1;
  for (let at = start; at < end; at++) {
    if (bytes[at] === QUOTE) return at;
    if (bytes[at] === BACKSLASH) break;
  }
  return -1;
}

function isDigit(byte: number | undefined): boolean {
  return byte !== undefined && byte >= ZERO && byte <= ZERO + 9;
}

function numberAt(bytes: Buffer, start: number, digits: number): number {
  let value = 0;
  for (let at = start; at < start + digits; at++) value = value * 10 + (bytes[at] as number) - ZERO;
  return value;
}

function hasTimeLayout(bytes: Buffer, at: number): boolean {
  for (let step = 0; step < TIME_LENGTH; step++) {
    if (TIME_LAYOUT[step] === ZERO ? !isDigit(bytes[at + step]) : bytes[at + step] !== TIME_LAYOUT[step]) return false;
  }
  // Date.UTC takes the years 0 to 99 for 1900 to 1999.
  return bytes[at] !== ZERO;
}

function timeAt(bytes: Buffer, at: number): number {
  const day = Date.UTC(numberAt(bytes, at, 4), numberAt(bytes, at + 5, 2) - 1, numberAt(bytes, at + 8, 2));
  const seconds = (numberAt(bytes, at + 11, 2) * 60 + numberAt(bytes, at + 14, 2)) * 60 + numberAt(bytes, at + 17, 2);
  return day + seconds * 1000 + numberAt(bytes, at + 20, 3);
}
