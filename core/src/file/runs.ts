import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { codeOf } from "../errors.js";
import { compareText } from "../event/contract.js";

const RUN_EXTENSION = /\.(?:ndjson|jsonl)$/i;
const TIMESTAMP = /^\d+$|(?<!\d)\d{13}(?!\d)/;

/** The file's name without its extension. */
export function runIdFromPath(path: string): string {
  return basename(path).replace(RUN_EXTENSION, "");
}

/** When a run started, in epoch milliseconds: the timestamp in its name, else the file's time, if there is a file. */
export function runStartTime(path: string): number | undefined {
  const timestamp = TIMESTAMP.exec(runIdFromPath(path));
  if (timestamp) return Number(timestamp[0]);
  const stats = statSync(path, { throwIfNoEntry: false });
  // A copy is born after its last change, and some file systems give a birth time of 0.
  return stats && Math.min(stats.birthtimeMs || Infinity, stats.mtimeMs);
}

/** The runs in a folder, oldest first. A folder that does not exist has none. */
export function listRunFiles(dir: string): string[] {
  if (!statSync(dir, { throwIfNoEntry: false })) return [];
  return readdirSync(dir, { withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith(".") && RUN_EXTENSION.test(entry.name))
    .map((entry) => join(dir, entry.name))
    .map((path) => ({ path, start: runStartTime(path) ?? 0 }))
    .sort((left, right) => left.start - right.start || compareText(left.path, right.path))
    .map(({ path }) => path);
}

/** Makes a folder that only its owner can read and that git ignores. One that already exists is left as it is. */
export function makePrivateFolder(dir: string): void {
  if (mkdirSync(dir, { recursive: true, mode: 0o700 }) !== undefined) keepOutOfGit(dir);
}

export function keepOutOfGit(dir: string): void {
  try {
    writeFileSync(join(dir, ".gitignore"), "*\n", { flag: "wx" });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}
