import type { Book } from "@haia-trace/book";
import type { BuildRequest, ChosenRun } from "@haia-trace/book/upkeep";
import { runsInFolder, runsNamed } from "@haia-trace/book/upkeep";
import { type BookFlags, CommandError, eventsDir, warn } from "@haia-trace/kit";
import { describeBrokenPack } from "@haia-trace/kit/packs";
import type { Interfaces } from "@oclif/core";
import { openCatalog } from "../templates/catalog.js";

export interface BuildFlags extends BookFlags {
  all: boolean;
  join: boolean;
  template?: string;
  "skip-bad-lines": boolean;
}

/** The runs that `[FILE...] [--all] [--join]` means: by default, the latest. */
export function chooseRuns(files: readonly string[], { dir, all, join }: BuildFlags): ChosenRun[] {
  if (files.length > 0 && all)
    throw new CommandError("--all cannot be used with file names", { suggestion: "Give one or the other." });
  if (files.length > 0) return runsNamed(dir, files);
  // Joining the latest run alone would do nothing.
  return runsInFolder(dir).slice(all || join ? 0 : -1);
}

/** For a trace folder with no run file, as when events were collected or guarded, or their files pruned. */
export async function runsInBook(book: Book, { dir, all, join }: BuildFlags): Promise<ChosenRun[]> {
  await book.refresh();
  const latest = await book.latestRun();
  if (latest !== undefined) {
    const names = all || join ? await book.knownValues("run") : [latest];
    return names.map((stem) => ({ folder: "", stem, paths: [], startedAt: 0 }));
  }
  throw new CommandError(`there are no runs in ${eventsDir(dir)}`, {
    suggestion: `A program records there when it is given the writer createRunEventWriter("${eventsDir(dir)}"). Or name a run file, or set --dir. \`haia-trace sample\` shows an example.`,
  });
}

/** An invalid template of the project's is an error. A pack's is reported, and counted in `brokenPacks`. */
export function requestFor(
  config: Interfaces.Config,
  flags: BuildFlags,
  runs: readonly ChosenRun[],
  areNamed: boolean,
): BuildRequest & { brokenPacks: number } {
  const catalog = openCatalog(config, flags);
  const request = { runs, areNamed, join: flags.join, skipBadLines: flags["skip-bad-lines"] };
  if (flags.template !== undefined)
    return { ...request, template: catalog.load(catalog.find(flags.template)), brokenPacks: 0 };
  const { failures } = catalog.loadAll();
  for (const { entry, error } of failures) {
    if (!entry.pack || catalog.conflictOver(entry.name)) throw error;
    warn(describeBrokenPack({ pack: entry.pack, problem: error.message }));
  }
  return { ...request, brokenPacks: catalog.broken.length + failures.length };
}
