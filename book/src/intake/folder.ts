import { readdirSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { codeOf, compareText, messageOf } from "@haia-trace/core/adapter";
import { runStartTime } from "@haia-trace/core/file";
import type { RefreshOptions } from "../contract.js";
import { isFaultOfFile } from "../errors.js";
import type { Rules } from "../judge/rules.js";
import { fromColumn, toColumn } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { nextId } from "../sql/schema.js";
import { EVENTS_FOLDER, runAt } from "../store/runs.js";
import type { Store } from "../store/store.js";
import { Update } from "../store/update.js";
import { readOn } from "./file-reading.js";
import { type FileState, NOTHING_READ, readFileStates, saveFileState } from "./file-state.js";
import { IdIndex } from "./id-index.js";
import { ReaderPool } from "./reader-pool.js";
import { isRotated, isRunFile, RunFile, stampOf, stemOf } from "./run-file.js";

export interface IntakeOptions extends RefreshOptions {
  /** Run files to take in besides those of the trace folder. They are read even if their run was forgotten. */
  paths?: readonly string[];
  /** Whether to go on past the bad lines of a file, given by its path from the trace folder. */
  skipsBadLines?(path: string): boolean;
  onProgress?(path: string, share: number): void;
}

/** The files that are still to be read. The first may be open, and partly read. */
interface Queue {
  paths: string[];
  at: number;
  file?: RunFile;
  pool: ReaderPool;
}

/** A commit rewrites every index page that it touched, so small ones are slow; a long one keeps other writers waiting. */
const BYTES_A_COMMIT = 128 * 1024 * 1024;
/** What a file costs however short it is, in bytes' worth of time. */
const BYTES_A_FILE = 128 * 1024;

/** What is in `events/`, as paths from the trace folder: the run files, and whatever else is not hidden. */
export function listEvents(folder: string): { runs: string[]; others: string[] } {
  const dir = join(folder, EVENTS_FOLDER);
  const entries = statSync(dir, { throwIfNoEntry: false }) ? readdirSync(dir, { withFileTypes: true }) : [];
  const names = { runs: [] as string[], others: [] as string[] };
  for (const entry of entries) {
    if (entry.name.startsWith(".")) continue;
    const isRun = (entry.isFile() || entry.isSymbolicLink()) && isRunFile(entry.name);
    (isRun ? names.runs : names.others).push(`${EVENTS_FOLDER}/${entry.name}`);
  }
  return names;
}

export function pathFrom(folder: string, path: string): string {
  return relative(folder, resolve(path)).replaceAll(sep, "/");
}

/** Takes in whatever is new in the run files. A fault in one file is noted, and the others go on. */
export class FolderIntake {
  readonly #store: Store;
  /** Of the run that was read last, which in a process that keeps running is the one that grows. */
  #index: IdIndex | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  async refresh(options: IntakeOptions): Promise<void> {
    const paths = await this.#store.read((sql) => this.#changedFiles(sql, options));
    const queue: Queue = { paths, at: 0, pool: new ReaderPool() };
    try {
      while (queue.at < paths.length)
        await this.#store.write((sql, rules) => this.#readSome(sql, rules, queue, options));
    } catch (error) {
      this.#index = undefined;
      throw error;
    } finally {
      await queue.pool.close();
      queue.file?.close();
    }
  }

  async #readSome(sql: Sql, rules: Rules, queue: Queue, options: IntakeOptions): Promise<void> {
    const { folder } = this.#store;
    let update = await Update.begin(sql, rules);
    for (let room = BYTES_A_COMMIT; queue.at < queue.paths.length && room > 0; room -= BYTES_A_FILE) {
      const path = queue.paths[queue.at] as string;
      const run = await runAt(sql, { folder: dirname(path), stem: stemOf(path) }, startOf(folder, path));
      let isDone = true;
      await sql.script("SAVEPOINT run_file");
      try {
        queue.file ??= await RunFile.open(join(folder, path));
        if (this.#index?.run !== run) this.#index = new IdIndex(run);
        const read = await readOn({
          ...{
            update,
            index: this.#index,
            pool: queue.pool,
            folder,
            path,
            file: queue.file,
            mostBytes: BYTES_A_COMMIT,
          },
          skipBadLines: options.skipsBadLines?.(path) ?? false,
          onProgress: (share) => options.onProgress?.(path, share),
        });
        [isDone, room] = [read.isDone, room - read.bytes];
      } catch (error) {
        if (!isFaultOfFile(error)) throw error;
        await sql.script("ROLLBACK TO SAVEPOINT run_file");
        [this.#index, update] = [undefined, await Update.begin(sql, rules)];
        await noteProblem(sql, run, path, join(folder, path), queue.file?.stamp, error);
      }
      await sql.script("RELEASE SAVEPOINT run_file");
      if (!isDone) continue;
      queue.file?.close();
      queue.file = undefined;
      queue.at++;
    }
  }

  /** In the order to read them. A rotated file comes before the one that took its name, so that it is known as moved. */
  async #changedFiles(sql: Sql, options: IntakeOptions): Promise<string[]> {
    const { folder } = this.#store;
    const named = new Set(options.paths?.map((path) => pathFrom(folder, path)));
    const [which, ...names] = options.only
      ? (["IN (?)", [...named].map((path) => toColumn(path))] as const)
      : ["<> ''"];
    const rows = await sql.all<{ path: string; stamp: string }>(
      `SELECT path, stamp FROM files WHERE path ${which}`,
      ...names,
    );
    const stamps = new Map(rows.map(({ path, stamp }) => [fromColumn(path), stamp]));
    const noted = new Map((await readFileStates(sql, "notes IS NOT NULL")).map((state) => [state.path, state]));
    const elsewhere = [...stamps.keys()].filter(
      (path) => dirname(path) !== EVENTS_FOLDER || isMootIfGone(noted.get(path)),
    );
    const isChanged = (path: string): boolean => {
      const { problem, isForgotten } = noted.get(path)?.notes ?? {};
      const stats = statSync(`${folder}/${path}`, { throwIfNoEntry: false });
      if (!stats) return isMootIfGone(noted.get(path));
      if ((isForgotten && named.has(path)) || (problem && options.skipsBadLines?.(path))) return true;
      return stats.isFile() && stampOf(stats) !== stamps.get(path);
    };
    return [...(options.only ? named : new Set([...listEvents(folder).runs, ...elsewhere, ...named]))]
      .filter(isChanged)
      .map((path) => ({ path, stem: stemOf(path), rotated: Number(isRotated(path)) }))
      .sort(
        (left, right) =>
          compareText(left.stem, right.stem) || right.rotated - left.rotated || compareText(right.path, left.path),
      )
      .map(({ path }) => path);
  }
}

/** Whether a file's notes tell only of what was never taken in, and so mean nothing once it is gone or has moved. */
function isMootIfGone(state: FileState | undefined): boolean {
  return Boolean(state?.notes.problem || (state?.notes.unfinished && state.progress.bytes === 0));
}

/** When the run of a file started: the timestamp in its name, or else the file's own time. */
export function startOf(folder: string, path: string): number {
  const stem = stemOf(path);
  const named = /^\d{1,15}$/.test(stem) ? Number(stem) : runStartTime(join(folder, path));
  return Math.min(named ?? Date.now(), Number.MAX_SAFE_INTEGER);
}

/** With the file's stamp, so that it is not tried again until it changes. */
async function noteProblem(
  sql: Sql,
  run: number,
  path: string,
  shown: string,
  stamp: string | undefined,
  error: unknown,
): Promise<void> {
  const known = (await readFileStates(sql, "run = ?", run)).find((state) => state.path === path);
  const state = known ?? { id: await nextId(sql, "files"), run, path, stamp: "", progress: NOTHING_READ, notes: {} };
  const isInLines = codeOf(error) === "unreadable_run";
  const message = isInLines || messageOf(error).includes(shown) ? messageOf(error) : `${shown}: ${messageOf(error)}`;
  const problem = codeOf(error) === "ENOENT" ? undefined : { message, isInLines };
  const notes = state.progress.bytes > 0 ? { ...state.notes, problem } : { problem };
  await saveFileState(sql, { ...state, stamp: stamp ?? "", notes });
}
