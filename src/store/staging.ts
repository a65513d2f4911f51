import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { keepOutOfGit } from "@haia-trace/core/file";
import { codeOf, compareText } from "@haia-trace/core/internal";
import { eventsDir } from "@haia-trace/kit";
import { lock } from "proper-lockfile";
import {
  encodeManifest,
  MANIFEST_FILE,
  type Manifest,
  type ReceiptSet,
  readManifest,
  receiptsDir,
  setKey,
} from "./manifest.js";
import { storeName } from "./names.js";
import { Store, type StoredRun } from "./store.js";

export interface StagedRun extends StoredRun {
  /** The sets that the store held when the build began. Any other came from a build running beside this one. */
  replaces: ReadonlySet<string>;
}

const STAGING_NAME = /^\.building-(\d+)-/;
// The lock is held for a few renames, so one that is older than this was left by a killed build.
const LOCK = { stale: 5000, retries: { retries: 300, minTimeout: 20, maxTimeout: 100 }, onCompromised: (): void => {} };

/** What the store holds for a run. Receipts are derived, so a damaged entry is simply built again. */
export function storedManifest(dir: string, run: string): Manifest | undefined {
  return new Store(dir).attempt(() => readManifest(join(receiptsDir(dir), storeName(run))));
}

/** A hidden folder in which a build writes everything before any of it replaces what is stored. */
export class Staging {
  readonly #dir: string;
  readonly #root: string;

  constructor(dir: string) {
    this.#dir = dir;
    mkdirSync(receiptsDir(dir), { recursive: true, mode: 0o700 });
    keepOutOfGit(receiptsDir(dir));
    try {
      keepOutOfGit(eventsDir(dir));
    } catch {
      // The runs may lie elsewhere, be another user's, or be mounted read-only.
    }
    removeAbandonedStaging(receiptsDir(dir));
    this.#root = mkdtempSync(join(receiptsDir(dir), `.building-${process.pid}-`));
  }

  newFolder(): string {
    return mkdtempSync(join(this.#root, "run-"));
  }

  async commit(runs: readonly StagedRun[]): Promise<void> {
    const root = receiptsDir(this.#dir);
    const release = await lock(root, { ...LOCK, lockfilePath: join(root, ".lock") });
    try {
      for (const run of runs) this.#publish(run);
      for (const run of runs) this.#retireNarrowerJoins(run.manifest);
    } finally {
      await release().catch(() => {});
    }
  }

  discard(): void {
    rmSync(this.#root, { recursive: true, force: true });
  }

  /** The rename of the manifest is the moment at which the old receipts become the new. */
  #publish(staged: StagedRun): void {
    const target = join(receiptsDir(this.#dir), storeName(staged.manifest.run));
    const sets = [...staged.manifest.sets, ...this.#setsBuiltMeanwhile(staged)];
    sets.sort((left, right) => compareText(setKey(left), setKey(right)));
    const names = staged.manifest.sets.flatMap(filesOf);
    const manifest = encodeManifest({ ...staged.manifest, sets });
    writeFileSync(join(staged.folder, MANIFEST_FILE), manifest, { mode: 0o600 });

    // A run's first build is moved in whole, so that its folder is never seen without a manifest.
    const isNew = !existsSync(target);
    const folder = isNew ? this.newFolder() : target;
    for (const name of [...names, MANIFEST_FILE]) renameSync(join(staged.folder, name), join(folder, name));
    if (isNew) renameSync(folder, target);

    const kept = new Set(sets.flatMap(filesOf));
    for (const name of readdirSync(target)) {
      // Moved rather than deleted, because deleting a large file would hold the lock for long.
      const isOurs = /\.[0-9a-f]{16}\.(?:ndjson|index|keys)$/.test(name);
      if (isOurs && !kept.has(name)) renameSync(join(target, name), join(staged.folder, name));
    }
  }

  #setsBuiltMeanwhile({ manifest, replaces }: StagedRun): ReceiptSet[] {
    const current = storedManifest(this.#dir, manifest.run);
    if (!current || !isDeepStrictEqual(current.sources, manifest.sources)) return [];
    const ours = new Set(manifest.sets.map(setKey));
    return current.sets.filter((set) => !ours.has(setKey(set)) && !replaces.has(setKey(set)));
  }

  /** Each `build --join` over a growing folder has a new name, and makes the one before it stale. */
  #retireNarrowerJoins({ run, sources }: Manifest): void {
    if (sources.length < 2) return;
    const joined = new Set(sources.map(({ path }) => path));
    for (const { folder, manifest } of new Store(this.#dir).runs()) {
      const isCovered = manifest.sources.length > 1 && manifest.sources.every(({ path }) => joined.has(path));
      if (isCovered && manifest.run !== run) renameSync(folder, join(this.newFolder(), "retired"));
    }
  }
}

function filesOf({ receipts, index, keys }: ReceiptSet): string[] {
  return [receipts.name, index.name, keys.name];
}

function removeAbandonedStaging(root: string): void {
  for (const name of readdirSync(root)) {
    const owner = STAGING_NAME.exec(name)?.[1];
    if (owner && !isRunning(Number(owner))) rmSync(join(root, name), { recursive: true, force: true });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
