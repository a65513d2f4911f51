import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { TraceError } from "../errors.js";
import { lineTooLong, MAX_LINE_BYTES } from "../event/codec.js";
import { assertNdjsonOpening } from "../event/lines.js";
import { isCutShortObject } from "../json.js";

/** Whole lines of a run file. The bytes are good until the next block is read. */
export interface RunBlock {
  offset: number;
  /** Undefined for one line that is over the limit. */
  bytes: Buffer | undefined;
}

export interface RunLine {
  /** Where the line lies in the file, in bytes, without its newline. */
  offset: number;
  size: number;
  text: string;
  /** Why the text is not to be used. */
  error?: TraceError;
}

const NEWLINE = 0x0a;
const BLOCK_BYTES = 64 * 1024;
// A BOM and a CR do not count towards the limit.
const LONGEST_LINE = MAX_LINE_BYTES + 4;
/** A large run is read as hundreds of stretches, whose buffers would pile up between garbage collections. */
const spareBuffers: Buffer[] = [];

/** Whole lines of a file that is already open. */
export interface Stretch {
  descriptor: number;
  start: number;
  end: number;
}

/** Streams a run file, or a stretch of it, in constant memory. */
export function* readRunBlocks(path: string, stretch?: Stretch): Generator<RunBlock, void> {
  const { descriptor: file, start, end } = stretch ?? { descriptor: openSync(path, "r"), start: 0, end: Infinity };
  const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(LONGEST_LINE + BLOCK_BYTES);
  try {
    let offset = start;
    let held = 0;
    let isInLongLine = false;
    for (let ended = false; !ended; ) {
      // With no position, a pipe can be read too.
      const position = stretch ? offset + held : null;
      const read = readSync(file, buffer, held, Math.min(BLOCK_BYTES, end - offset - held), position);
      const filled = buffer.subarray(0, held + read);
      ended = read === 0;
      let used = ended ? filled.length : filled.lastIndexOf(NEWLINE) + 1;
      const isTooLong = used === 0 && filled.length > LONGEST_LINE;
      if (offset === 0 && (used > 0 || isTooLong)) assertNdjsonOpening(filled.toString("utf8"), path);

      if (isInLongLine) {
        used = filled.indexOf(NEWLINE) + 1 || filled.length;
        isInLongLine = filled[used - 1] !== NEWLINE;
      } else if (isTooLong) {
        yield { offset, bytes: undefined };
        [used, isInLongLine] = [filled.length, true];
      } else if (used > 0) {
        yield { offset, bytes: filled.subarray(0, used) };
      }
      held = filled.copy(buffer, 0, used);
      offset += used;
    }
  } finally {
    spareBuffers[0] = buffer;
    if (!stretch) closeSync(file);
  }
}

export function linesOf({ offset, bytes }: RunBlock): RunLine[] {
  if (!bytes) return [{ offset, size: 0, text: "", error: lineTooLong() }];
  const isValid = isUtf8(bytes);
  const lines: RunLine[] = [];
  for (let start = 0; start < bytes.length; ) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    const line: RunLine = { offset: offset + start, size: end - start, text: bytes.toString("utf8", start, end) };
    if (!isValid && !isUtf8(bytes.subarray(start, end)) && !isTornInsideCharacter(line.text)) {
      line.error = new TraceError("invalid_event", "the line is not UTF-8; save the file as UTF-8");
    }
    lines.push(line);
    start = end + 1;
  }
  return lines;
}

function isTornInsideCharacter(text: string): boolean {
  const [stump = ""] = text.split(/(?<=\uFFFD)\{"event_id":/, 1);
  return isCutShortObject(stump.trim());
}
