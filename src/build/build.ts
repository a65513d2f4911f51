import { withCleanUp, withProgress } from "@haia-trace/kit";
import { Staging } from "../store/staging.js";
import type { Catalog, LoadedTemplate } from "../templates/catalog.js";
import { type BuiltRun, buildRun } from "./build-run.js";
import type { RunToBuild } from "./runs.js";

export interface BuildRequest {
  dir: string;
  runs: readonly RunToBuild[];
  catalog: Catalog;
  /** The one template to use for every operation. Without it, `applies_to` chooses. */
  named?: LoadedTemplate;
  skipBadLines: boolean;
}

/**
 * Builds every run, and only then replaces what is stored. `beforeCommit` can read the staged receipts, which no other
 * build can touch.
 */
export async function build(
  { dir, runs, catalog, named, skipBadLines }: BuildRequest,
  beforeCommit?: (built: readonly BuiltRun[]) => Promise<void>,
): Promise<BuiltRun[]> {
  const jobs = (named ? [named] : catalog.loadApplicable()).map(({ name, template }) => ({
    identity: { name, template, named: named !== undefined },
    asked: true,
  }));
  const staging = new Staging(dir);
  const buildAndCommit = async (): Promise<BuiltRun[]> => {
    const built: BuiltRun[] = [];
    await withProgress("Building", async (report) => {
      const context = { dir, jobs, vocabularies: catalog.vocabularies, skipBadLines, staging, report };
      for (const run of runs) built.push(await buildRun(run, context));
    });
    await beforeCommit?.(built);
    await staging.commit(built);
    return built;
  };
  return withCleanUp(buildAndCommit, () => staging.discard());
}
