import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { OpenBook } from "@haia-trace/book";
import { type BuildRequest, build, type ChosenRun, readBuilt, runsInFolder } from "@haia-trace/book/upkeep";
import type { Completeness } from "@haia-trace/core";
import { messageOf } from "@haia-trace/core/adapter";
import {
  eventsDir,
  hasReader,
  paint,
  print,
  reportFailure,
  safeJson,
  safeText,
  templatesDirOf,
  warn,
} from "@haia-trace/kit";
import { listTemplateFiles } from "@haia-trace/kit/packs";
import { runJson } from "./json.js";
import { buildWarnings, outcomeOf } from "./outcome.js";
import { renderBuild } from "./render.js";
import { type BuildFlags, chooseRuns } from "./request.js";

export interface Watch {
  book: OpenBook;
  files: readonly string[];
  flags: BuildFlags & { status?: Completeness; json?: boolean };
  requestFor(runs: readonly ChosenRun[]): BuildRequest;
}

const POLL_MS = 250;
const CLEAR_SCREEN = "\u001b[H\u001b[2J";

/** Shows the build at the start and after each change, until nobody reads. It polls, because mounts deliver no change events. */
export async function watchRuns(watch: Watch): Promise<void> {
  const named = watch.requestFor([]).template;
  const watchedRuns = runFollower(watch);
  for (let shown: string | undefined; hasReader(); ) {
    const start = performance.now();
    const runs = watchedRuns();
    const stamp = stampOf([
      ...runs.flatMap(({ paths }) => paths),
      ...(named ? [named.path] : listTemplateFiles(templatesDirOf(watch.flags))),
    ]);
    if (stamp !== shown)
      await show(watch, runs).catch((error) => showUpdate(watch, { runs: [], lines: [], failures: [error] }));
    shown = stamp;
    // Resting as long as the work took leaves the agent at least half of the machine.
    if (hasReader()) await setTimeout(Math.max(POLL_MS, performance.now() - start));
  }
}

async function show(watch: Watch, chosen: readonly ChosenRun[]): Promise<void> {
  const { book, flags } = watch;
  const request = watch.requestFor(chosen);
  await build(book, request);
  await readBuilt(book, request, async (built) => {
    const outcome = outcomeOf(built, request.skipBadLines);
    const lines =
      flags.json || outcome.runs.length === 0 ? [] : await renderBuild(built, outcome, book.glossary, flags.status);
    await showUpdate(watch, {
      runs: flags.json ? outcome.runs.map((run) => runJson(built, run)) : [],
      lines,
      failures: outcome.failures,
    });
    for (const warning of buildWarnings(outcome)) warn(warning);
  });
}

/** A terminal is redrawn; a pipe gets one block, or one line of JSON, for each update. */
async function showUpdate(
  { flags }: Watch,
  { runs, lines, failures }: { runs: object[]; lines: string[]; failures: unknown[] },
): Promise<void> {
  if (flags.json) {
    await print(safeJson(JSON.stringify({ runs, errors: failures.map(messageOf) })));
  } else {
    const opening = process.stdout.isTTY && process.env.TERM !== "dumb" ? CLEAR_SCREEN : "";
    const waiting =
      lines.length + failures.length > 0 ? [] : [`Waiting for a run in ${safeText(eventsDir(flags.dir), Infinity)}`];
    await print(
      `${opening}${paint("dim", `${new Date().toISOString()}  Watching; Ctrl-C stops.`)}`,
      ...lines,
      ...waiting,
      "",
    );
  }
  for (const failure of failures) reportFailure(failure);
}

/** With nothing named, the latest run, and any other from the moment that it appears or grows. */
function runFollower({ files, flags }: Watch): () => ChosenRun[] {
  if (files.length > 0) {
    const runs = chooseRuns(files, flags);
    return () => runs;
  }
  const earlier = flags.all || flags.join ? [] : runsInFolder(flags.dir).slice(0, -1);
  const dormant = new Map(earlier.map(({ stem, paths }) => [stem, stampOf(paths)]));
  return () => runsInFolder(flags.dir).filter(({ stem, paths }) => dormant.get(stem) !== stampOf(paths));
}

function stampOf(paths: readonly string[]): string {
  return JSON.stringify(
    paths.map((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return [path, stats?.ino, stats?.size, stats?.mtimeMs];
    }),
  );
}
