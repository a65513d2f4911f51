import type { TraceEvent } from "@haia-trace/core";
import { type RunLine, readRunLines } from "@haia-trace/core/file";
import { readLineParts } from "@haia-trace/core/internal";
import { type EventColumns, SHORTEST_EVENT, sizeColumns } from "./event-table.js";
import { hashText } from "./hash-index.js";
import type { LineNote } from "./line-notes.js";
import type { Setup } from "./setup.js";
import type { Source } from "./sources.js";
import { createSpeller } from "./spelling.js";

/** Whole lines of one file. */
export interface ScanTask {
  kind: "scan";
  source: Source;
  start: number;
  end: number;
}

/** Line numbers count from the start of the task. */
export interface Scanned {
  rows: number;
  columns: EventColumns;
  lines: number;
  torn: LineNote[];
  bad: LineNote[];
  unlistedTypes: Set<string>;
}

type Envelope = Omit<TraceEvent, "adapter" | "payload">;

const MOST_UNLISTED_TYPES = 100;
const PLAIN = String.raw`[^"\\]+`;
const RECORDER_ENVELOPE = new RegExp(
  String.raw`^\{"event_id":"(${PLAIN})","event_type":"(${PLAIN})","occurred_at":"([-\d]{10}T[:.\d]{12}Z)",` +
    String.raw`(?:"context_id":"(${PLAIN})",)?"seq":(\d{1,15}),"adapter":"${PLAIN}",(?:"role":"(${PLAIN})",)?"payload":\{`,
);

/** The first pass over a stretch of a run: where each event lies, when it happened, and hashes of its ids. */
export function createScanner({
  vocabularies,
  jobs,
  skim,
  hashSeed,
  fingerprintSeed,
}: Setup): (task: ScanTask) => Scanned {
  const unlistedTypes = new Set<string>();
  const templates = jobs.map(({ identity }) => identity.template);
  const speller = createSpeller(vocabularies, templates, (type) => {
    if (unlistedTypes.size < MOST_UNLISTED_TYPES) unlistedTypes.add(type);
  });

  return ({ source, start, end }) => {
    const columns = sizeColumns(Math.ceil((end - start) / SHORTEST_EVENT));
    const scanned: Scanned = { rows: 0, columns, lines: 0, torn: [], bad: [], unlistedTypes };

    function takeEvent(event: Envelope, line: number, offset: number, size: number): void {
      const reason = speller(event);
      if (reason) return void scanned.bad.push({ path: source.path, line, reason });
      const row = scanned.rows++;
      const { context_id } = event;
      columns.offsets[row] = source.base + offset;
      columns.sizes[row] = size;
      columns.lines[row] = line;
      columns.times[row] = Date.parse(event.occurred_at);
      columns.seqs[row] = event.seq;
      columns.idHashes[row] = hashText(event.event_id, hashSeed);
      columns.operationHashes[row] = context_id ? hashText(context_id, hashSeed) : 0;
      columns.fingerprints[row] = fingerprintOf(context_id, fingerprintSeed);
    }

    function takeParsed({ text, offset, size, number, error }: RunLine): void {
      for (const part of error ? [{ error }] : readLineParts(text)) {
        if (part.error) {
          const notes = part.error.code === "torn_line" ? scanned.torn : scanned.bad;
          notes.push({ path: source.path, line: number, reason: part.error.message });
          continue;
        }
        // Measured from the end of the line, because a torn stump before the event may not be valid UTF-8.
        const partOffset = offset + size - Buffer.byteLength(text.slice(part.start));
        takeEvent(part.event, number, partOffset, Buffer.byteLength(text.slice(part.start, part.end)));
      }
    }

    for (const lines of readRunLines(source.path, start, end)) {
      scanned.lines += lines.length;
      for (const line of lines) {
        const skimmed = skim && !line.error && skimLine(line.text);
        if (skimmed) takeEvent(skimmed, line.number, line.offset, line.size);
        else takeParsed(line);
      }
    }
    return scanned;
  };
}

/** A second hash of an operation's id. Zero stands for no operation. */
export function fingerprintOf(contextId: string | undefined, seed: number): number {
  return contextId ? hashText(contextId, seed) || 1 : 0;
}

function skimLine(text: string): Envelope | undefined {
  const found = (text.endsWith("}}") || text.endsWith("}}\r")) && RECORDER_ENVELOPE.exec(text);
  if (!found) return undefined;
  return {
    event_id: found[1] as string,
    event_type: found[2] as string,
    occurred_at: found[3] as string,
    context_id: found[4],
    seq: Number(found[5]),
    role: found[6],
  };
}
