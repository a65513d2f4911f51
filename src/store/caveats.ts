import { resolve } from "node:path";
import { listRunFiles, runIdFromPath } from "@haia-trace/core/file";
import { counted, eventsDir, safeText, warn } from "@haia-trace/kit";
import type { Selection } from "./select.js";
import type { Store, StoredRun } from "./store.js";

const MOST_WARNINGS = 10;

/** Every reason why what was read from these runs may not be the whole story. */
export function listCaveats(store: Store, runs: readonly StoredRun[]): string[] {
  return [
    ...store.unreadable.map(
      ({ path, reason }) => `${path} is unreadable: ${reason}. Build the run again to repair it.`,
    ),
    ...runs.flatMap((run) => caveatsOf(store, run)),
  ];
}

export function warnOfCaveats(store: Store, runs: readonly StoredRun[]): void {
  warnOf(listCaveats(store, runs));
}

export function warnOf(caveats: readonly string[]): void {
  for (const caveat of caveats.slice(0, MOST_WARNINGS)) warn(safeText(caveat, Infinity));
  if (caveats.length > MOST_WARNINGS) warn(`and ${counted(caveats.length - MOST_WARNINGS, "more warning")} like these`);
}

function caveatsOf(store: Store, stored: StoredRun): string[] {
  const { run, torn, skipped, unclaimed, sets } = stored.manifest;
  const caveats = store
    .staleSources(stored)
    .map(({ path, change }) => `${path} has ${change} since the run ${run} was built. Build it again.`);
  if (torn + skipped > 0) {
    caveats.push(
      `the run ${run} was built without ${counted(torn + skipped, "torn or bad line")}, which may hide a fault.`,
    );
  }
  if (unclaimed > 0 && !sets.some(({ named }) => named)) {
    caveats.push(
      `the run ${run} has ${counted(unclaimed, "operation")} that no template claims, and so no receipt covers.`,
    );
  }
  return caveats;
}

/** The runs in `events/` that none of the stored runs was built from, oldest first. */
export function unbuiltRuns(store: Store, runs: readonly StoredRun[]): string[] {
  const built = new Set(runs.flatMap(({ manifest }) => manifest.sources.map(({ path }) => resolve(store.dir, path))));
  return listRunFiles(eventsDir(store.dir)).filter((path) => !built.has(resolve(path)));
}

function warnIfLatestIsUnbuilt(store: Store): void {
  const latest = listRunFiles(eventsDir(store.dir)).at(-1);
  if (latest === undefined || !unbuiltRuns(store, store.runs()).includes(latest)) return;
  warn(`the latest run, ${safeText(runIdFromPath(latest))}, has not been built. Run \`haia-trace build\`.`);
}

/** Everything to say beside receipts chosen by `[OPERATION] [--run ID]`. */
export function warnOfSelection(store: Store, { run, alsoIn }: Selection, isDefaultRun: boolean): void {
  warnOfCaveats(store, [run]);
  if (isDefaultRun) warnIfLatestIsUnbuilt(store);
  if (alsoIn.length > 0) warn(`this operation is also in ${safeText(alsoIn.join(", "))}. Choose a run with --run.`);
}
