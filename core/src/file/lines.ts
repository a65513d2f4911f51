import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { TraceError } from "../errors.js";
import { lineTooLong, MAX_LINE_BYTES } from "../event/codec.js";
import { assertNdjsonOpening } from "../event/lines.js";
import { isCutShortObject } from "../json.js";

export interface RunLine {
  /** Counted from 1. */
  number: number;
  /** Where the line lies in the file, in bytes, without its newline. */
  offset: number;
  size: number;
  text: string;
  /** Why the line has no text. */
  error?: TraceError;
}

const NEWLINE = 0x0a;
// Small enough that a block's text dies young in the garbage collector.
const BLOCK_BYTES = 64 * 1024;
// A BOM and a CR do not count towards the limit.
const LONGEST_LINE = MAX_LINE_BYTES + 4;

/** Streams a run file as batches of lines, in constant memory. Lines are numbered from the one at `start`. */
export function* readRunLines(path: string, start = 0, end = Infinity): Generator<RunLine[], void> {
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(Math.min(LONGEST_LINE + BLOCK_BYTES, end - start));
    let offset = start;
    let held = 0;
    let number = 1;
    let isInLongLine = false;
    for (let ended = false; !ended; ) {
      const read = readSync(
        file,
        buffer,
        held,
        Math.min(BLOCK_BYTES, end - offset - held),
        start > 0 ? offset + held : null,
      );
      const filled = buffer.subarray(0, held + read);
      ended = read === 0;
      let used = ended ? filled.length : filled.lastIndexOf(NEWLINE) + 1;
      const isTooLong = used === 0 && filled.length > LONGEST_LINE;
      if (offset === 0 && (used > 0 || isTooLong)) assertNdjsonOpening(filled.toString("utf8"), path);

      if (isInLongLine) {
        used = filled.indexOf(NEWLINE) + 1 || filled.length;
        isInLongLine = filled[used - 1] !== NEWLINE;
        // The lines after the long one are read again, so the buffer need not be empty when the file ends.
        ended &&= used === filled.length;
      } else if (isTooLong) {
        yield [{ number: number++, offset, size: filled.length, text: "", error: lineTooLong() }];
        [used, isInLongLine] = [filled.length, true];
      } else if (used > 0) {
        const lines = splitBlock(filled.subarray(0, used), offset, number);
        number += lines.length;
        yield lines;
      }
      held = filled.copy(buffer, 0, used);
      offset += used;
    }
  } finally {
    closeSync(file);
  }
}

function splitBlock(block: Buffer, offset: number, firstNumber: number): RunLine[] {
  const isValid = isUtf8(block);
  const text = block.toString("utf8");
  const isOneBytePerCharacter = isValid && text.length === block.length;
  const lines: RunLine[] = [];
  for (let start = 0; start < block.length; ) {
    const newline = isOneBytePerCharacter ? text.indexOf("\n", start) : block.indexOf(NEWLINE, start);
    const end = newline < 0 ? block.length : newline;
    const line: RunLine = {
      number: firstNumber + lines.length,
      offset: offset + start,
      size: end - start,
      text: isOneBytePerCharacter ? text.slice(start, end) : block.toString("utf8", start, end),
      error: undefined,
    };
    if (!isValid && !isUtf8(block.subarray(start, end)) && !isTornInsideCharacter(line.text)) {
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
