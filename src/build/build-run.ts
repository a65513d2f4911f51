import { relative, resolve, sep } from "node:path";
import { compileTemplate, type OperationTemplate } from "@haia-trace/core";
import { safeText } from "@haia-trace/kit";
import { glossaryOf, type Vocabulary } from "../packs/vocabulary.js";
import { type Manifest, setKey } from "../store/manifest.js";
import { type StagedRun, type Staging, storedManifest } from "../store/staging.js";
import { Assembly, type Job } from "./assemble.js";
import type { LineNotes } from "./line-notes.js";
import { type Plan, planReading } from "./plan.js";
import { drive, type ReportProgress } from "./progress.js";
import type { RunToBuild } from "./runs.js";
import { MisplacedTrust, Scan } from "./scan.js";
import { changedWhileBuilding, measureSources, type Source, SourceFiles, totalBytes } from "./sources.js";
import { createSpeller, type Speller } from "./spelling.js";
import type { Tally } from "./tally.js";

export interface BuildContext {
  dir: string;
  jobs: readonly Job[];
  vocabularies: readonly Vocabulary[];
  skipBadLines: boolean;
  staging: Staging;
  report: ReportProgress;
}

export interface BuiltRun extends StagedRun {
  paths: string[];
  /** The keys of the sets that this build was asked for. */
  asked: ReadonlySet<string>;
  tally: Tally;
  events: number;
  duplicates: number;
  torn: LineNotes;
  skipped: LineNotes;
  /** Event types in a pack's namespace that its vocabulary lacks. */
  unlistedTypes: ReadonlySet<string>;
  /** The file that the receipts under this run's name came from before, if it was another. */
  displaced?: string;
}

interface FirstPass extends Pick<BuiltRun, "duplicates" | "torn" | "skipped"> {
  plan: Plan;
}

const MOST_UNLISTED_TYPES = 100;

/** Builds one run into the staging folder. */
export async function buildRun(run: RunToBuild, context: BuildContext): Promise<BuiltRun> {
  const sources = measureSources(run.paths);
  // The last try has new hashes, for the one build in millions where two operations' hashes collide.
  for (const skim of [true, false, false]) {
    const files = new SourceFiles(sources);
    try {
      return await attemptBuild(run, { sources, files, skim }, context);
    } catch (error) {
      if (!(error instanceof MisplacedTrust)) throw error;
    } finally {
      files.close();
    }
  }
  throw changedWhileBuilding(run.paths.join(" or "));
}

interface Input {
  sources: Source[];
  files: SourceFiles;
  skim: boolean;
}

async function attemptBuild({ id, paths }: RunToBuild, input: Input, context: BuildContext): Promise<BuiltRun> {
  const previous = storedManifest(context.dir, id);
  const jobs = [...context.jobs, ...carriedJobs(previous, context.jobs)];
  const unlistedTypes = new Set<string>();
  const templates: OperationTemplate[] = jobs.map(({ identity }) => identity.template);
  const speller = createSpeller(context.vocabularies, templates, (type) => {
    if (unlistedTypes.size < MOST_UNLISTED_TYPES) unlistedTypes.add(type);
  });
  const reportShare = (verb: string, total: number) => (done: number) =>
    context.report(`${verb} ${safeText(id, 60)}: ${Math.floor((100 * done) / total)}%`);

  const onScanned = reportShare("Reading", totalBytes(input.sources));
  const { plan, ...lines } = await firstPass(input, speller, context.skipBadLines, onScanned);
  const folder = context.staging.newFolder();
  const assembly = new Assembly(plan, input.files, jobs, folder);
  const sets = await drive(assembly.run(), reportShare("Assembling", plan.sizes.length));

  const sources = input.sources.map(({ path, bytes }) => ({ path: storedPath(context.dir, path), bytes }));
  const displaced = previous?.sources.find(({ path }) => !sources.some((source) => source.path === path));
  return {
    ...lines,
    folder,
    manifest: {
      run: id,
      sources,
      firstEventAt: plan.firstEventAt,
      torn: lines.torn.count,
      skipped: lines.skipped.count,
      glossary: glossaryOf(context.vocabularies),
      sets,
    },
    replaces: new Set(previous?.sets.map(setKey)),
    paths,
    asked: new Set(context.jobs.map(({ identity }) => setKey(identity))),
    tally: assembly.tally,
    events: plan.sizes.length,
    unlistedTypes,
    displaced: displaced && resolve(context.dir, displaced.path),
  };
}

/** A function of its own, so that the scan's table can be freed before the second pass. */
async function firstPass(
  { sources, files, skim }: Input,
  speller: Speller,
  skipBadLines: boolean,
  onPause: (bytes: number) => void,
): Promise<FirstPass> {
  const scan = new Scan(sources, files, { speller, skipBadLines, skim });
  await drive(scan.run(), onPause);
  return { plan: planReading(scan.table, files), duplicates: scan.duplicates, torn: scan.torn, skipped: scan.bad };
}

/**
 * Receipts from other templates are built again from the copies in the store, so that they are neither lost nor left
 * stale. A build that chooses templates itself replaces every earlier choice.
 */
function carriedJobs(previous: Manifest | undefined, jobs: readonly Job[]): Job[] {
  const asked = new Set(jobs.map(({ identity }) => setKey(identity)));
  const isNamedBuild = jobs.some(({ identity }) => identity.named);
  return (previous?.sets ?? [])
    .filter((set) => !asked.has(setKey(set)) && (set.named || isNamedBuild))
    .map(({ name, template, named }) => ({
      identity: { name, template, named },
      compiled: compileTemplate(template),
      asked: false,
    }));
}

function storedPath(dir: string, path: string): string {
  return relative(dir, path).replaceAll(sep, "/");
}
