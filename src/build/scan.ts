import { isUtf8 } from "node:buffer";
import { closeSync, openSync } from "node:fs";
import { MAX_LINE_BYTES, type TraceEvent } from "@haia-trace/core";
import { linesOf, type RunLine, readRunBlocks } from "@haia-trace/core/file";
import { readLineParts } from "@haia-trace/core/internal";
import { type EventColumns, SHORTEST_EVENT } from "./event-table.js";
import { hashText } from "./hash-index.js";
import type { LineNote } from "./line-notes.js";
import { rulesFor } from "./rules.js";
import type { Setup } from "./setup.js";
import { skimLine, textOf } from "./skim.js";
import type { Source } from "./sources.js";

/** Whole lines of one file. */
export interface ScanTask {
  kind: "scan";
  source: Source;
  start: number;
  end: number;
  /** To be filled from row 0. */
  columns: EventColumns;
}

/** Line numbers count from the start of the task. */
export interface Scanned {
  rows: number;
  lines: number;
  torn: LineNote[];
  bad: LineNote[];
}

const NEWLINE = 0x0a;

/** The first pass over a stretch of a run: where each event lies, when it happened, and hashes of its ids. */
export function scanStretch({ source, start, end, columns }: ScanTask, setup: Setup): Scanned {
  const { speller } = rulesFor(setup);
  const scanned: Scanned = { rows: 0, lines: 0, torn: [], bad: [] };

  function placeRow(offset: number, size: number): void {
    columns.offsets[scanned.rows] = source.base + offset;
    columns.sizes[scanned.rows] = size;
    columns.lines[scanned.rows++] = scanned.lines;
  }

  function takeEvent(event: TraceEvent, offset: number, size: number): void {
    const row = scanned.rows;
    columns.times[row] = Date.parse(event.occurred_at);
    columns.seqs[row] = event.seq;
    columns.idHashes[row] = hashText(event.event_id, setup.hashSeed);
    columns.operationHashes[row] = hashText(event.context_id, setup.hashSeed);
    columns.fingerprints[row] = hashText(event.context_id, setup.fingerprintSeed);
    placeRow(offset, size);
  }

  function parseLine({ text, offset, size, error }: RunLine): void {
    scanned.lines++;
    for (const part of error ? [{ error }] : readLineParts(text)) {
      const reason = part.error ? part.error.message : speller.problemWith(part.event);
      if (reason !== undefined) {
        const notes = part.error?.code === "torn_line" ? scanned.torn : scanned.bad;
        notes.push({ path: source.path, line: scanned.lines, reason });
      } else if (!part.error) {
        // Measured from the end of the line, because a torn stump before the event may not be valid UTF-8.
        const partOffset = offset + size - Buffer.byteLength(text.slice(part.start));
        takeEvent(part.event, partOffset, Buffer.byteLength(text.slice(part.start, part.end)));
      }
    }
  }

  function skimBlock(bytes: Buffer, offset: number): void {
    const text = textOf(bytes);
    for (let from = 0, to = 0; from < bytes.length; from = to + 1) {
      to = bytes.indexOf(NEWLINE, from);
      if (to < 0) to = bytes.length;
      if (
        to - from >= SHORTEST_EVENT &&
        to - from <= MAX_LINE_BYTES &&
        skimLine(text, from, to, setup, columns, scanned.rows)
      ) {
        scanned.lines++;
        placeRow(offset + from, to - from);
      } else {
        parseLine({ text: bytes.toString("utf8", from, to), offset: offset + from, size: to - from });
      }
    }
  }

  const descriptor = openSync(source.path, "r");
  for (const block of readRunBlocks(source.path, { descriptor, start, end })) {
    if (setup.skim && block.bytes && isUtf8(block.bytes)) skimBlock(block.bytes, block.offset);
    else linesOf(block).forEach(parseLine);
  }
  closeSync(descriptor);
  return scanned;
}
