import { safeText } from "@haia-trace/core/text";
import { fromColumn, toColumn } from "../keys.js";
import type { Sql, SqlParameter } from "../sql/database.js";

export interface LineNote {
  line: number;
  reason: string;
}

/** How many lines are of one kind, and the first of them. */
export interface LineNotes {
  count: number;
  first: LineNote[];
}

/** How far a file has been read, and what shows that it still starts with those bytes. */
export interface Progress {
  bytes: number;
  lines: number;
  crc: number;
  /** The checksums of its first line, and of the last bytes that were read. */
  head: number;
  tail: number;
  inode: number;
  lastEventAt: string;
  /** While the file is being read again from its start, the first block of that reading. */
  rereadFrom?: number;
}

export interface FileNotes {
  torn?: LineNotes;
  skipped?: LineNotes;
  edited?: LineNotes;
  duplicates?: number;
  /** Its last line, which is torn for now and may still be being written. */
  unfinished?: LineNote;
  /** Why the rest of it could not be taken in. */
  problem?: { message: string; isInLines: boolean };
  /** Its run was forgotten, so it is left alone until it changes or is named. */
  isForgotten?: boolean;
}

/** What the book knows of a run file. */
export interface FileState {
  id: number;
  run: number;
  /** From the trace folder, so that the folder can be moved. Empty once another file has taken its name. */
  path: string;
  /** The file's identity, size and times when it was last read to its end. */
  stamp: string;
  progress: Progress;
  notes: FileNotes;
}

export const NOTHING_READ: Progress = { bytes: 0, lines: 0, crc: 0, head: 0, tail: 0, inode: 0, lastEventAt: "" };
const MOST_NOTES_KEPT = 1000;
const MOST_BAD_LINES_SHOWN = 10;

export function withNotes(notes: LineNotes | undefined, more: readonly LineNote[]): LineNotes | undefined {
  if (more.length === 0) return notes;
  return {
    count: (notes?.count ?? 0) + more.length,
    first: (notes?.first ?? []).concat(more).slice(0, MOST_NOTES_KEPT),
  };
}

export function tornLinesOf({ torn, unfinished }: FileNotes): LineNotes | undefined {
  return withNotes(torn, unfinished ? [unfinished] : []);
}

export function describeLine({ path, line, reason }: LineNote & { path: string }): string {
  return `${safeText(path, Infinity)}:${line}: ${safeText(reason, 400)}`;
}

export function describeBadLines(path: string, notes: readonly LineNote[]): string {
  const lines = notes.slice(0, MOST_BAD_LINES_SHOWN).map((note) => describeLine({ ...note, path }));
  const heading =
    lines.length < MOST_BAD_LINES_SHOWN ? "the run has bad lines" : "the run has bad lines, starting with";
  return lines.length === 1 ? `${lines[0]}` : `${heading}:\n  ${lines.join("\n  ")}`;
}

export async function readFileStates(sql: Sql, condition: string, ...parameters: SqlParameter[]): Promise<FileState[]> {
  type Row = Omit<FileState, "progress" | "notes"> & { progress: string; notes: string | null };
  const rows = await sql.all<Row>(`SELECT * FROM files WHERE ${condition} ORDER BY id`, ...parameters);
  return rows.map((row) => ({
    ...row,
    path: fromColumn(row.path),
    progress: JSON.parse(row.progress),
    notes: JSON.parse(row.notes ?? "{}"),
  }));
}

export async function saveFileState(sql: Sql, { id, run, path, stamp, progress, notes }: FileState): Promise<void> {
  const remarks = JSON.stringify(notes);
  await sql.run("DELETE FROM files WHERE id = ?", id);
  const row = [id, run, toColumn(path), stamp, JSON.stringify(progress), remarks === "{}" ? null : remarks];
  await sql.insert("files", ["id", "run", "path", "stamp", "progress", "notes"], [row]);
}
