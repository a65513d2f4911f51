import { existsSync } from "node:fs";
import { join } from "node:path";
import { BookError, isFaultOfFile } from "../errors.js";
import { fromColumn } from "../keys.js";
import { nextId } from "../sql/schema.js";
import { blockOf } from "../store/blocks.js";
import type { Update } from "../store/update.js";
import {
  describeBadLines,
  type FileState,
  type LineNote,
  NOTHING_READ,
  readFileStates,
  saveFileState,
  withNotes,
} from "./file-state.js";
import type { IdIndex } from "./id-index.js";
import type { ReaderPool } from "./reader-pool.js";
import { RunFile } from "./run-file.js";
import { readHeld, type Sieve, storeBatch } from "./sift.js";

export interface FileReading {
  update: Update;
  index: IdIndex;
  pool: ReaderPool;
  /** The trace folder, and the file's path from it. */
  folder: string;
  path: string;
  file: RunFile;
  skipBadLines: boolean;
  /** How much to read before a commit. */
  mostBytes: number;
  onProgress(share: number): void;
}

/** Takes in what is new in one file. Gives how many bytes that was, and whether the file has more. */
export async function readOn(reading: FileReading): Promise<{ bytes: number; isDone: boolean }> {
  const { update, index, pool, folder, path, file, mostBytes } = reading;
  const states = await readFileStates(update.sql, "run = ?", index.run);
  const state = await placeAmong(states, reading);
  const { progress, notes } = state;
  const [start, firstBlock] = [progress.bytes, update.nextBlock];
  const shown = join(folder, path);
  const bad: LineNote[] = [];
  const sieve = sieveFor(state, states, reading, bad);
  const failUnlessSkipping = (): void => {
    bad.sort((left, right) => left.line - right.line);
    if (bad.length > 0 && !reading.skipBadLines)
      throw new BookError("unreadable_run", describeBadLines(shown, bad), "");
    notes.skipped = withNotes(notes.skipped, bad.splice(0));
  };

  if (start < file.size) await index.catchUp(update.sql);
  const task = {
    path: shown,
    descriptor: file.descriptor,
    run: index.run,
    named: update.operations.templatesNamedFor(index.run),
  };
  const tasks = mapped(file.stretchesAfter({ ...progress }, mostBytes), (stretch) => ({ ...task, ...stretch }));
  [notes.problem, notes.unfinished, notes.isForgotten] = [undefined, undefined, undefined];
  for await (const [{ end, crc, isEnded }, read] of pool.read(tasks, file.size - start, update.rules)) {
    for (const note of [...read.torn, ...read.bad]) note.line += progress.lines;
    for (const { lines } of read.batch.blocks)
      for (let at = 0; at < lines.length; at++) (lines[at] as number) += progress.lines;
    for (const note of read.bad) bad.push(note);
    await storeBatch(read.batch, update, index, sieve);
    failUnlessSkipping();
    if (read.batch.lastEventAt > progress.lastEventAt) progress.lastEventAt = read.batch.lastEventAt;
    // A last line that is cut short may still be being written, so it is read again next time.
    notes.unfinished = isEnded ? undefined : read.torn.at(-1);
    if (notes.unfinished) break;
    notes.torn = withNotes(notes.torn, read.torn);
    Object.assign(progress, { bytes: end, crc, lines: progress.lines + read.lines - Number(!isEnded) });
    reading.onProgress(end / file.size);
  }
  for (const { clash, clashing = [0, 0] } of await update.finish()) {
    if (blockOf(clashing[1] as number) >= firstBlock) bad.push(await clashAcrossRuns(update, clash, clashing));
  }
  failUnlessSkipping();

  const isDone = progress.bytes === file.size || notes.unfinished !== undefined;
  Object.assign(progress, { head: file.head, tail: file.tailAt(progress.bytes), inode: file.inode });
  if (isDone) progress.rereadFrom = undefined;
  await saveFileState(update.sql, { ...state, stamp: isDone ? file.stamp : `reading ${file.stamp}` });
  return { bytes: progress.bytes - start, isDone };
}

/** Finds where to go on from: the file's own place, or that of the file which it was renamed or copied from. */
async function placeAmong(states: FileState[], { update, index, folder, path, file }: FileReading): Promise<FileState> {
  const own = states.find((state) => state.path === path);
  if (own && (own.stamp === `reading ${file.stamp}` || (own.progress.bytes > 0 && file.continues(own.progress))))
    return own;
  const { head } = file;
  const source = states.find(
    (state) =>
      state !== own && state.progress.bytes > 0 && state.progress.head === head && file.continues(state.progress),
  );
  if (!source) {
    const id = own?.id ?? (await nextId(update.sql, "files"));
    return {
      id,
      run: index.run,
      path,
      stamp: "",
      progress: { ...NOTHING_READ, rereadFrom: update.nextBlock },
      notes: {},
    };
  }
  // What this path held before may yet turn up under another.
  if (own) await saveFileState(update.sql, { ...own, path: "", notes: { ...own.notes, problem: undefined } });
  const isCopy = source.path !== "" && (await headOf(join(folder, source.path))) === head;
  return isCopy ? { ...source, id: await nextId(update.sql, "files"), path, notes: {} } : { ...source, path };
}

async function headOf(path: string): Promise<number | undefined> {
  try {
    const file = await RunFile.open(path);
    const { head } = file;
    file.close();
    return head;
  } catch (error) {
    if (isFaultOfFile(error)) return undefined;
    throw error;
  }
}

function sieveFor(
  { id, progress, notes }: FileState,
  states: FileState[],
  { folder }: FileReading,
  bad: LineNote[],
): Sieve {
  const others = new Map(states.filter((state) => state.id !== id).map((state) => [state.id, state.path]));
  const present = new Set(
    [...others].filter(([, path]) => path && existsSync(join(folder, path))).map(([other]) => other),
  );
  const metAgain = new Set<number>();
  const isEarlier = (place: number): boolean => blockOf(place) < (progress.rereadFrom ?? 0) && !metAgain.has(place);
  return {
    file: id,
    isOutdated: ({ place, file }) => isEarlier(place) && !present.has(file ?? 0),
    onDuplicate({ place, file }) {
      if (isEarlier(place)) metAgain.add(place);
      // A program may hand the book an event that it also writes to its run.
      else if (file !== null) notes.duplicates = (notes.duplicates ?? 0) + 1;
    },
    onEdit({ line, event }) {
      notes.edited = withNotes(notes.edited, [{ line, reason: `the event "${event.event_id}" was edited` }]);
    },
    onClash({ line, event }, held) {
      const other = others.get(held.file ?? 0);
      const where = other ? `${join(folder, other)}:${held.line}` : `line ${held.line}`;
      bad.push({ line, reason: `a different event, at ${where}, has the same event_id "${event.event_id}"` });
    },
  };
}

async function clashAcrossRuns(
  update: Update,
  id: string | undefined,
  [kept = 0, leftOut = 0]: number[],
): Promise<LineNote> {
  const [own] = await readHeld(update, [blockOf(leftOut)], (_, place) => place === leftOut);
  const [other] = await update.sql.all<{ name: string }>(
    "SELECT name FROM runs WHERE id = (SELECT run FROM blocks WHERE id = ?)",
    blockOf(kept),
  );
  return {
    line: own?.line ?? 0,
    reason: `a different event, in the run ${fromColumn(other?.name ?? "")}, has the same event_id "${id}"`,
  };
}

function* mapped<Item, Result>(items: Iterable<Item>, change: (item: Item) => Result): Generator<Result, void> {
  for (const item of items) yield change(item);
}
