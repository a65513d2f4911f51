import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { runIdFromPath, runStartTime } from "@haia-trace/core/file";
import { compareText, spellingHint } from "@haia-trace/core/internal";
import { CommandError } from "@haia-trace/kit";
import { MANIFEST_FILE, type Manifest, readManifest, receiptsDir, StoreDamage } from "./manifest.js";
import { storeName } from "./names.js";
import { type Entry, mergeEntries, SetReader } from "./set-reader.js";

export interface StoredRun {
  folder: string;
  manifest: Manifest;
}

export interface Unreadable {
  path: string;
  reason: string;
}

/** A source file that is no longer the size at which it was built. */
export interface StaleSource {
  path: string;
  change: "grown" | "changed";
}

const MOST_OPEN_ATTEMPTS = 3;

/** Reads the store under a trace folder. Damage is collected in `unreadable`, for the command to report. */
export class Store {
  readonly dir: string;
  readonly unreadable: Unreadable[] = [];

  constructor(dir: string) {
    this.dir = dir;
  }

  /** Oldest first. With an id, that run alone; it is an error if it has not been built. */
  runs(id?: string): StoredRun[] {
    const names = id === undefined ? this.#folderNames() : [this.#folderNameOf(id)];
    return names
      .map((name) => join(receiptsDir(this.dir), name))
      .flatMap((folder) => this.attempt(() => ({ folder, manifest: readManifest(folder) })) ?? [])
      .map((run) => ({ run, start: this.startOf(run) }))
      .sort((left, right) => left.start - right.start || compareText(left.run.manifest.run, right.run.manifest.run))
      .map(({ run }) => run);
  }

  /** A joined run starts with the latest of its files, so it comes no earlier than any of them. */
  startOf({ manifest }: StoredRun): number {
    const starts = manifest.sources.map(
      ({ path }) => runStartTime(resolve(this.dir, path)) ?? manifest.firstEventAt ?? 0,
    );
    return starts.reduce((latest, start) => Math.max(latest, start), 0) + (starts.length > 1 ? 0.5 : 0);
  }

  staleSources({ manifest }: StoredRun): StaleSource[] {
    return manifest.sources.flatMap(({ path: stored, bytes }) => {
      const path = resolve(this.dir, stored);
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? bytes;
      return size === bytes ? [] : { path, change: size > bytes ? "grown" : "changed" };
    });
  }

  /** Opens a run's sets. The caller closes them. `run.manifest` is renewed if a build has just replaced it. */
  open(run: StoredRun): SetReader[] {
    for (let attempt = 1; ; attempt++) {
      const reported = this.unreadable.length;
      const readers = run.manifest.sets.flatMap((set) => this.attempt(() => new SetReader(run.folder, set)) ?? []);
      if (this.unreadable.length === reported || attempt === MOST_OPEN_ATTEMPTS) return readers;
      for (const reader of readers) reader.close();
      this.unreadable.length = reported;
      run.manifest = this.attempt(() => readManifest(run.folder)) ?? run.manifest;
    }
  }

  /** Every entry of a run, from indexes that have been verified. The readers stay open until the walk ends. */
  *entries(run: StoredRun): Generator<Entry, void> {
    const readers = this.open(run);
    try {
      yield* mergeEntries(readers.filter((reader) => this.attempt(() => reader.verifyIndex() ?? true)));
    } finally {
      for (const reader of readers) reader.close();
    }
  }

  /** Runs a read, and notes the damage instead if it meets any. */
  attempt<Result>(read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof StoreDamage)) throw error;
      const { path, reason } = error;
      if (!this.unreadable.some((known) => known.path === path)) this.unreadable.push({ path, reason });
      return undefined;
    }
  }

  #folderNames(): string[] {
    if (!existsSync(receiptsDir(this.dir))) return [];
    const holdsStoreFiles = (name: string): boolean =>
      readdirSync(join(receiptsDir(this.dir), name)).some((file) => file === MANIFEST_FILE || file.endsWith(".index"));
    return readdirSync(receiptsDir(this.dir), { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && !entry.name.startsWith(".") && holdsStoreFiles(entry.name))
      .map(({ name }) => name);
  }

  #folderNameOf(id: string): string {
    const name = [id, runIdFromPath(id)].map(storeName).find((name) => existsSync(join(receiptsDir(this.dir), name)));
    if (name) return name;
    const built = this.runs().map(({ manifest }) => manifest.run);
    throw new CommandError(`no run "${id}" has been built in ${this.dir}${spellingHint(id, built)}`, {
      suggestion: "`haia-trace build` builds a run, and `haia-trace receipt list` shows what is stored.",
    });
  }
}
