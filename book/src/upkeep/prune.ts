import { existsSync, readdirSync, type Stats, statSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import type { OpenBook } from "../book.js";
import { type FileState, readFileStates, tornLinesOf } from "../intake/file-state.js";
import { listEvents } from "../intake/folder.js";
import { RunFile, stampOf } from "../intake/run-file.js";
import { remember } from "../sql/schema.js";

export interface Pruned {
  deleted: { path: string; bytes: number }[];
  /** Old enough, but not safe to delete. */
  kept: { path: string; reason: string }[];
}

/** Where open files cannot be listed, one that changed this recently is taken to be open. */
const QUIET_MS = 24 * 3_600_000;

/** Deletes the run files in the trace folder whose events all occurred before a time, and that the book holds whole. */
export async function pruneRuns(book: OpenBook, before: number, isDryRun = false): Promise<Pruned> {
  book.assertWritable();
  // Inside a write, so that no run is forgotten meanwhile. The commit before it syncs the book.
  await book.store.write((sql) => remember(sql, "book.pruned_at", Date.now()));
  return book.store.write(async (sql) => {
    const present = new Set(listEvents(book.folder).runs);
    const isOpen = openFiles();
    const pruned: Pruned = { deleted: [], kept: [] };
    for (const state of await readFileStates(sql, "path <> ''")) {
      const path = join(book.folder, state.path);
      const stats = present.has(state.path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
      if (!stats || (Date.parse(state.progress.lastEventAt) || stats.mtimeMs) >= before) continue;
      const reason = isOpen(stats) ? "a program has it open" : await whyNotHeld(path, state);
      if (reason) {
        pruned.kept.push({ path, reason });
        continue;
      }
      if (!isDryRun) unlinkSync(path);
      pruned.deleted.push({ path, bytes: stats.size });
    }
    return pruned;
  });
}

async function whyNotHeld(path: string, { stamp, progress, notes }: FileState): Promise<string | undefined> {
  if (notes.isForgotten) return "its run was forgotten";
  if (notes.problem || notes.skipped || tornLinesOf(notes)) return "it has lines that the book could not take in";
  const file = await RunFile.open(path);
  try {
    const isSame = file.size === progress.bytes && file.continues(progress) && stampOf(statSync(path)) === stamp;
    return isSame ? undefined : "it has changed since it was read";
  } finally {
    file.close();
  }
}

/** A test for whether any process that this user can see has a file open. */
function openFiles(): (stats: Stats) => boolean {
  if (!existsSync("/proc/self/fd")) return ({ mtimeMs }) => Date.now() - mtimeMs < QUIET_MS;
  const keyOf = ({ dev, ino }: Stats): string => `${dev} ${ino}`;
  const open = new Set<string>();
  const attempt = (look: () => void): void => {
    try {
      look();
    } catch {
      // The process has ended, or is another user's.
    }
  };
  for (const folder of readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((name) => `/proc/${name}/fd`)) {
    attempt(() => {
      for (const descriptor of readdirSync(folder)) attempt(() => open.add(keyOf(statSync(`${folder}/${descriptor}`))));
    });
  }
  const self = process.getuid?.();
  // Another user's processes cannot be seen, so their files must also have been quiet.
  return (stats) =>
    open.has(keyOf(stats)) || (self !== 0 && stats.uid !== self && Date.now() - stats.mtimeMs < QUIET_MS);
}
