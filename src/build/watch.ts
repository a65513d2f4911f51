import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { listRunFiles } from "@haia-trace/core/file";
import { chooseRunFiles, eventsDir, type RunChoice } from "@haia-trace/kit";
import type { BuiltRun } from "./build-run.js";
import { type RunToBuild, runsOf } from "./runs.js";

export interface Watch {
  choice: RunChoice;
  join: boolean;
  /** A change to one of these builds every watched run again. */
  templateFiles(): string[];
  build(run: RunToBuild): Promise<BuiltRun[]>;
}

/** The latest outcome for every run watched. The store keeps what it had for a run whose build failed. */
export interface WatchState {
  built: BuiltRun[];
  failures: unknown[];
}

type Outcome = { stamp: string; built: BuiltRun[]; failure?: unknown };

const POLL_MS = 250;

/**
 * Yields at the start, and again whenever something has been built. It polls, because change events are not delivered
 * on network and container mounts.
 */
export async function* watchRuns({ choice, join, templateFiles, build }: Watch): AsyncGenerator<WatchState, never> {
  const watchedPaths = pathFollower(choice, join);
  let outcomes = new Map<string, Outcome>();
  for (let isFirst = true; ; isFirst = false) {
    const start = performance.now();
    const templates = stampOf(templateFiles());
    const previous = outcomes;
    outcomes = new Map();
    for (const run of runsOf(watchedPaths(), join)) {
      const stamp = stampOf(run.paths) + templates;
      const known = previous.get(run.id);
      outcomes.set(run.id, known?.stamp === stamp ? known : await attempt(stamp, build(run)));
    }
    if (isFirst || outcomes.size !== previous.size || [...outcomes].some(([id, now]) => previous.get(id) !== now)) {
      const all = [...outcomes.values()];
      yield { built: all.flatMap(({ built }) => built), failures: all.flatMap(({ failure }) => failure ?? []) };
    }
    // Resting as long as the work took leaves the agent at least half of the machine.
    await setTimeout(Math.max(POLL_MS, performance.now() - start));
  }
}

function attempt(stamp: string, building: Promise<BuiltRun[]>): Promise<Outcome> {
  return building.then(
    (built) => ({ stamp, built }),
    (failure: unknown) => ({ stamp, built: [], failure }),
  );
}

/** With nothing named, the latest run, and any other from the moment that it appears or grows. */
function pathFollower(choice: RunChoice, join: boolean): () => string[] {
  if (choice.files.length > 0) {
    const paths = chooseRunFiles(choice);
    return () => paths;
  }
  const list = (): string[] => listRunFiles(eventsDir(choice.dir));
  const earlier = choice.all || join ? [] : list().slice(0, -1);
  const dormant = new Map(earlier.map((path) => [path, stampOf([path])]));
  return () => list().filter((path) => dormant.get(path) !== stampOf([path]));
}

function stampOf(paths: readonly string[]): string {
  return JSON.stringify(
    paths.map((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return [path, stats?.ino, stats?.size, stats?.mtimeMs];
    }),
  );
}
