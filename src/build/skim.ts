import type { TraceEvent } from "@haia-trace/core";
import { type EventColumns, sizeColumns } from "./event-table.js";
import { hashBytes } from "./hash-index.js";
import type { Setup } from "./setup.js";

/** The same bytes twice, to be read one at a time or four at a time. */
export interface Text {
  bytes: Buffer;
  view: DataView;
}

/** The last of the words overlaps the one before it, unless the length is a multiple of four. */
interface Key {
  length: number;
  words: number[];
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const CLOSING_BRACE = 0x7d;
const CR = 0x0d;
const ZERO = 0x30;
const ID_KEY = keyOf('{"event_id":"');
const TYPE_KEY = keyOf('","event_type":"');
const TIME_KEY = keyOf('","occurred_at":"');
const CONTEXT_KEY = keyOf('","context_id":"');
const SEQ_KEY = keyOf('","seq":');
const ADAPTER_KEY = keyOf(',"adapter":');
const TIME_LENGTH = "2027-01-02T16:59:43.386Z".length;
const MOST_SEQ_DIGITS = 15;
const UNUSED_ROW = sizeColumns(1);

export function textOf(bytes: Buffer): Text {
  return { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
}

/**
 * Fills a row from the opening of a line written the way our recorder writes it, at a fifth of the cost of parsing.
 * Returns false for any other line. It does not validate: the second pass parses every line, and checks what was seen.
 */
export function skimLine(
  { bytes, view }: Text,
  start: number,
  end: number,
  setup: Setup,
  into: EventColumns,
  row: number,
): boolean {
  const last = bytes[end - 1] === CR ? end - 2 : end - 1;
  if (bytes[last] !== CLOSING_BRACE || bytes[last - 1] !== CLOSING_BRACE) return false;

  const idStart = after(ID_KEY, view, start);
  const idEnd = endOfText(view, idStart, end);
  const timeStart = after(TIME_KEY, view, endOfText(view, after(TYPE_KEY, view, idEnd), end));
  if (timeStart < 0 || !hasTimeLayout(bytes, timeStart)) return false;
  const contextStart = after(CONTEXT_KEY, view, timeStart + TIME_LENGTH);
  const contextEnd = contextStart < 0 ? timeStart + TIME_LENGTH : endOfText(view, contextStart, end);
  const seqStart = after(SEQ_KEY, view, contextEnd);
  let seqEnd = seqStart;
  while (isDigit(bytes[seqEnd])) seqEnd++;
  if (seqStart < 0 || seqEnd - seqStart > MOST_SEQ_DIGITS || after(ADAPTER_KEY, view, seqEnd) < 0) return false;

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
  return skimLine(textOf(bytes), 0, bytes.length, setup, UNUSED_ROW, 0);
}

function keyOf(text: string): Key {
  const bytes = Buffer.from(text);
  const places = Array.from({ length: Math.ceil(bytes.length / 4) }, (_, word) => Math.min(word * 4, bytes.length - 4));
  return { length: bytes.length, words: places.map((at) => bytes.readInt32LE(at)) };
}

/** The position after `key`, or -1 if it does not stand at `at`. */
function after({ length, words }: Key, view: DataView, at: number): number {
  if (at < 0 || at + length > view.byteLength) return -1;
  for (let word = 0; word < words.length; word++) {
    if (view.getInt32(at + Math.min(word * 4, length - 4), true) !== words[word]) return -1;
  }
  return at + length;
}

/** The position of the closing quote, or -1 if the text has an escape, and so is not its own bytes. */
function endOfText(view: DataView, start: number, end: number): number {
  if (start < 0) return -1;
  for (let at = start; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    const stops = bytesEqualTo(QUOTE, word) | bytesEqualTo(BACKSLASH, word);
    if (stops === 0) continue;
    const first = at + ((31 - Math.clz32(stops & -stops)) >> 3);
    return view.getUint8(first) === QUOTE ? first : -1;
  }
  return -1;
}

/** Sets the top bit of the first byte of `word` that equals `byte`, and of no byte before it. */
function bytesEqualTo(byte: number, word: number): number {
  const differences = word ^ Math.imul(byte, 0x01010101);
  return (differences - 0x01010101) & ~differences & 0x80808080;
}

function isDigit(byte: number | undefined): boolean {
  return byte !== undefined && byte >= ZERO && byte <= ZERO + 9;
}

function numberAt(bytes: Buffer, start: number, digits: number): number {
  let value = 0;
  for (let at = start; at < start + digits; at++) value = value * 10 + (bytes[at] as number) - ZERO;
  return value;
}

/** Sets aside the other valid ways to write a time. Date.UTC would take the years 0 to 99 for 1900 to 1999. */
function hasTimeLayout(bytes: Buffer, at: number): boolean {
  return bytes[at] !== ZERO && bytes[at + 10] === 0x54 && bytes[at + 19] === 0x2e && bytes[at + 23] === 0x5a;
}

function timeAt(bytes: Buffer, at: number): number {
  const day = Date.UTC(numberAt(bytes, at, 4), numberAt(bytes, at + 5, 2) - 1, numberAt(bytes, at + 8, 2));
  const seconds = (numberAt(bytes, at + 11, 2) * 60 + numberAt(bytes, at + 14, 2)) * 60 + numberAt(bytes, at + 17, 2);
  return day + seconds * 1000 + numberAt(bytes, at + 20, 3);
}
