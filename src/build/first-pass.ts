import { isDeepStrictEqual } from "node:util";
import { decodeEventLine, MAX_LINE_BYTES, type TraceEvent } from "@haia-trace/core";
import type { Crew } from "./crew.js";
import { type EventColumns, EventTable, SHORTEST_EVENT, sizeColumns } from "./event-table.js";
import { badLinesError, type LineNote, LineNotes, MOST_BAD_LINES_SHOWN } from "./line-notes.js";
import { type Plan, planReading } from "./plan.js";
import type { Scanned, ScanTask } from "./scan.js";
import { totalBytes } from "./sources.js";
import { decodeTrusted, MisplacedTrust } from "./trust.js";

export interface LineFindings {
  duplicates: number;
  torn: LineNotes;
  skipped: LineNotes;
}

const SCAN_TASK_BYTES = 2 * 1024 * 1024;

/** Finds every event, and every line that is torn, bad or a repeat, and plans the second pass. */
export async function firstPass(
  crew: Crew,
  skipBadLines: boolean,
  onProgress: (share: number) => void,
): Promise<{ plan: Plan; findings: LineFindings }> {
  const { sources, skim } = crew.setup;
  const runBytes = totalBytes(sources);
  const table = new EventTable(runBytes);
  const findings: LineFindings = {
    duplicates: 0,
    torn: new LineNotes(),
    skipped: new LineNotes(),
  };
  const spareColumns: EventColumns[] = [];

  let linesBefore = 0;
  for await (const [{ source, start, end, columns }, scanned] of crew.scan(tasksOf(crew, spareColumns))) {
    if (start === 0) linesBefore = 0;
    renumber(scanned, columns, linesBefore);
    linesBefore += scanned.lines;
    const conflicts = addRows(table, columns, scanned.rows, crew, findings);
    spareColumns.push(columns);
    for (const note of scanned.torn) findings.torn.add(note);
    for (const note of [...scanned.bad, ...conflicts].sort((left, right) => left.line - right.line))
      findings.skipped.add(note);
    if (!skipBadLines && findings.skipped.count >= (skim ? 1 : MOST_BAD_LINES_SHOWN)) break;
    onProgress((source.base + end) / runBytes);
  }
  // A skimmed line may be bad too, and the user should hear of them all at once.
  if (!skipBadLines && findings.skipped.count > 0) throw skim ? new MisplacedTrust() : badLinesError(findings.skipped);
  return { plan: planReading(table, crew.files), findings };
}

/** Columns are used again, because otherwise they pile up between garbage collections. */
function* tasksOf({ setup, files }: Crew, spareColumns: EventColumns[]): Generator<ScanTask, void> {
  for (const source of setup.sources) {
    for (const { start, end } of files.stretchesOf(source, SCAN_TASK_BYTES)) {
      const rows = Math.ceil(Math.min(end - start, SCAN_TASK_BYTES + MAX_LINE_BYTES) / SHORTEST_EVENT);
      const spare = spareColumns.pop();
      yield {
        kind: "scan",
        source,
        start,
        end,
        columns: spare && spare.sizes.length >= rows ? spare : sizeColumns(2 * rows),
      };
    }
  }
}

function renumber({ rows, torn, bad }: Scanned, columns: EventColumns, linesBefore: number): void {
  for (let at = 0; at < rows; at++) (columns.lines[at] as number) += linesBefore;
  for (const note of [...torn, ...bad]) note.line += linesBefore;
}

/** Returns the lines whose id belongs to a different event. */
function addRows(
  table: EventTable,
  columns: EventColumns,
  rows: number,
  { files }: Crew,
  findings: LineFindings,
): LineNote[] {
  const conflicts: LineNote[] = [];
  const eventAt = ({ offsets, sizes }: EventColumns, row: number): TraceEvent =>
    decodeTrusted(decodeEventLine, files.text(offsets[row] as number, sizes[row] as number));
  const placeOf = ({ offsets, lines }: EventColumns, row: number): Omit<LineNote, "reason"> => ({
    path: files.sourceAt(offsets[row] as number).path,
    line: lines[row] as number,
  });

  let at = 0;
  const isRepeatOf = (row: number): boolean => {
    const [earlier, later] = [eventAt(table.columns, row), eventAt(columns, at)];
    if (earlier.event_id !== later.event_id) return false;
    // A fact delivered twice is stamped with two `seq`s, and is still one fact.
    if (isDeepStrictEqual({ ...earlier, seq: 0 }, { ...later, seq: 0 })) {
      findings.duplicates++;
      if (later.seq < earlier.seq) table.replace(row, columns, at);
      return true;
    }
    const [first, second] = [placeOf(table.columns, row), placeOf(columns, at)];
    const where = first.path === second.path ? `line ${first.line}` : `${first.path}:${first.line}`;
    conflicts.push({ ...second, reason: `a different event, at ${where}, has the same event_id "${later.event_id}"` });
    return true;
  };
  for (; at < rows; at++) table.add(columns, at, isRepeatOf);
  return conflicts;
}
