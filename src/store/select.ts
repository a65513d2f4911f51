import { basename, dirname } from "node:path";
import { runStartTime } from "@haia-trace/core/file";
import { CommandError, safeText } from "@haia-trace/kit";
import type { Entry, KeyMatch, SetReader } from "./set-reader.js";
import type { Store, StoredRun } from "./store.js";

/** Receipts of one run. Their files are open only while `entries` is being walked. */
export interface Selection {
  run: StoredRun;
  count: number;
  entries(): Iterable<Entry>;
  /** Earlier runs that have an operation of the same id. */
  alsoIn: string[];
}

const MOST_CANDIDATES = 6;

/** What `[OPERATION] [--run ID]` means: an operation by its id or a prefix of it, or else the whole latest run. */
export function selectReceipts(store: Store, operation: string | undefined, runId: string | undefined): Selection {
  const runs = store.runs(runId);
  if (operation !== undefined) return selectOperation(store, runs, operation);

  const run = runs.at(-1);
  const count = run?.manifest.sets.reduce((total, set) => total + set.count, 0) ?? 0;
  if (!run || mayHideLaterRun(store, run)) throw nothingToShow(store, `there are no receipts in ${store.dir}`);
  if (count === 0) throw nothingToShow(store, `the run ${run.manifest.run} has no receipts`);
  return { run, count, entries: () => store.entries(run), alsoIn: [] };
}

/** Showing an older run in place of a damaged latest one would answer another question. */
function mayHideLaterRun(store: Store, latest: StoredRun): boolean {
  return store.unreadable.some(({ path }) => {
    const name = basename(dirname(path));
    return !/^\d+$/.test(name) || (runStartTime(name) ?? Infinity) > store.startOf(latest);
  });
}

function selectOperation(store: Store, runs: StoredRun[], prefix: string): Selection {
  if (prefix === "")
    throw new CommandError("the operation id is empty", { suggestion: "Give an id, or leave it out." });
  const found: (KeyMatch & { run: StoredRun })[] = [];
  for (const run of runs) {
    const readers = store.open(run);
    found.push(...search(store, readers, prefix).map((match) => ({ ...match, run })));
    for (const reader of readers) reader.close();
  }
  const exact = found.filter(({ operation }) => operation === prefix);
  const matches = exact.length > 0 ? exact : found;
  const latest = matches.at(-1);
  if (!latest) throw nothingToShow(store, `no stored operation starts with "${safeText(prefix)}"`);
  assertOneOperation(prefix, matches);

  const { run, operation } = latest;
  const elsewhere = matches.filter((match) => match.run !== run);
  function* entries(): Generator<Entry, void> {
    const readers = store.open(run);
    try {
      const places = matches.filter((match) => match.run === run).map(({ entry }) => entry);
      const reopened = places.map((entry) => ({
        ...entry,
        reader: readers.find(({ path }) => path === entry.reader.path) as SetReader,
      }));
      // Searching again is needed only if a build has replaced the files since.
      if (reopened.every(({ reader }) => reader)) yield* reopened;
      else for (const match of search(store, readers, operation)) if (match.operation === operation) yield match.entry;
    } finally {
      for (const reader of readers) reader.close();
    }
  }
  const alsoIn = [...new Set(elsewhere.map((match) => match.run.manifest.run))];
  return { run, count: matches.length - elsewhere.length, entries, alsoIn };
}

function search(store: Store, readers: readonly SetReader[], prefix: string): KeyMatch[] {
  return readers.flatMap((reader) => store.attempt(() => reader.search(prefix, MOST_CANDIDATES)) ?? []);
}

function assertOneOperation(prefix: string, matches: readonly KeyMatch[]): void {
  const operations = [...new Set(matches.map(({ operation }) => operation))];
  if (operations.length === 1) return;
  const examples = operations.slice(0, MOST_CANDIDATES).map((operation) => `\n  ${safeText(operation)}`);
  throw new CommandError(
    `"${safeText(prefix)}" is ambiguous; it starts these operations, and perhaps more:${examples.join("")}`,
    {
      suggestion: "Type more of the id.",
    },
  );
}

export function nothingToShow({ unreadable }: Store, otherwise: string): CommandError {
  if (unreadable.length === 0) {
    return new CommandError(otherwise, {
      suggestion: "`haia-trace build` makes receipts, and `haia-trace receipt list` shows what is stored.",
    });
  }
  const damage = unreadable.map(({ path, reason }) => `\n  ${path}: ${reason}`).join("");
  return new CommandError(`the store is damaged:${damage}`, { suggestion: "Build the run again to repair it." });
}
