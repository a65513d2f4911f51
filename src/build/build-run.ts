import { randomInt } from "node:crypto";
import { relative, resolve, sep } from "node:path";
import { type ReportProgress, safeText } from "@haia-trace/kit";
import { glossaryOf, type Vocabulary } from "../packs/vocabulary.js";
import { type Manifest, setKey } from "../store/manifest.js";
import { type StagedRun, type Staging, storedManifest } from "../store/staging.js";
import { Crew } from "./crew.js";
import { firstPass, type LineFindings } from "./first-pass.js";
import type { RunToBuild } from "./runs.js";
import { secondPass } from "./second-pass.js";
import type { Job } from "./setup.js";
import { changedWhileBuilding, measureSources } from "./sources.js";
import type { Tally } from "./tally.js";
import { MisplacedTrust } from "./trust.js";

export interface BuildContext {
  dir: string;
  jobs: readonly Job[];
  vocabularies: readonly Vocabulary[];
  skipBadLines: boolean;
  staging: Staging;
  report: ReportProgress;
}

export interface BuiltRun extends StagedRun, LineFindings {
  paths: string[];
  /** The keys of the sets that this build was asked for. */
  asked: ReadonlySet<string>;
  tally: Tally;
  events: number;
  /** The file that the receipts under this run's name came from before, if it was another. */
  displaced?: string;
}

/** Builds one run into the staging folder. */
export async function buildRun(run: RunToBuild, context: BuildContext): Promise<BuiltRun> {
  const sources = measureSources(run.paths);
  const previous = storedManifest(context.dir, run.id);
  const carried = carriedJobs(previous, context.jobs);
  const jobs = carried.length > 0 ? [...context.jobs, ...carried] : context.jobs;
  // The last try has new seeds, for the one build in millions where two operations' hashes collide.
  for (const skim of [true, false, false]) {
    const seeds = { hashSeed: randomInt(2 ** 30), fingerprintSeed: randomInt(2 ** 30) };
    const crew = new Crew({ sources, jobs, vocabularies: context.vocabularies, skim, ...seeds });
    try {
      return await attemptBuild(run, crew, previous, context);
    } catch (error) {
      if (!(error instanceof MisplacedTrust)) throw error;
    } finally {
      await crew.dismiss();
    }
  }
  throw changedWhileBuilding(run.paths.join(" or "));
}

async function attemptBuild(
  { id, paths }: RunToBuild,
  crew: Crew,
  previous: Manifest | undefined,
  { dir, jobs, vocabularies, skipBadLines, staging, report }: BuildContext,
): Promise<BuiltRun> {
  const progress = (verb: string) => (share: number) =>
    report(`${verb} ${safeText(id, 60)}: ${Math.floor(100 * share)}%`);
  const { plan, findings } = await firstPass(crew, skipBadLines, progress("Reading"));
  const folder = staging.newFolder();
  const { sets, tally } = await secondPass(crew, plan, folder, progress("Assembling"));

  const sources = crew.setup.sources.map(({ path, bytes }) => ({
    path: relative(dir, path).replaceAll(sep, "/"),
    bytes,
  }));
  const sourcePaths = new Set(sources.map(({ path }) => path));
  const displaced = previous?.sources.find(({ path }) => !sourcePaths.has(path));
  const manifest: Manifest = {
    run: id,
    sources,
    firstEventAt: plan.firstEventAt,
    torn: findings.torn.count,
    skipped: findings.skipped.count,
    unclaimed: tally.unclaimed,
    glossary: glossaryOf(vocabularies),
    sets,
  };
  return {
    ...findings,
    folder,
    manifest,
    replaces: new Set(previous?.sets.map(setKey)),
    paths,
    asked: new Set(jobs.map(({ identity }) => setKey(identity))),
    tally,
    events: plan.sizes.length,
    displaced: displaced && resolve(dir, displaced.path),
  };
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
    .map(({ name, template, named }) => ({ identity: { name, template, named }, asked: false }));
}
