import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listRunFiles, runIdFromPath } from "@haia-trace/core/file";
import { type BookFlags, CommandError, ExitCode, installedPacks, templatesDirOf } from "@haia-trace/kit";
import { Catalog } from "@haia-trace/kit/packs";
import type { Interfaces } from "@oclif/core";
import { type Difference, differencesBetween, readExpected, writeExpected } from "./expected.js";
import { type Judges, outcomesOf } from "./outcomes.js";
import { isFolder, isPackFolder, openPackFolder } from "./pack-folder.js";

const EXPECTED_SUFFIX = ".expected.yaml";

export interface TestResult {
  /** The file of expected verdicts. */
  path: string;
  status: "passed" | "failed" | "updated";
  receipts: number;
  differences: Difference[];
  /** Why the test could not be run. */
  problems: string[];
  warnings: string[];
}

interface Suite extends Judges {
  catalog: Catalog;
  folder: string;
  /** The names of the tests in the folder. */
  names: string[];
}

/** Each target is a pack, a folder of runs, or one test's file. With none, the project's `tests` folder. */
export async function runTests(
  config: Interfaces.Config,
  flags: BookFlags & { update: boolean },
  targets: readonly string[],
): Promise<TestResult[]> {
  const suites = (targets.length > 0 ? targets : [join(flags.dir, "tests")]).map((target) =>
    suiteAt(config, flags, target),
  );
  const results: TestResult[] = [];
  for (const suite of suites) for (const name of suite.names) results.push(await runTest(suite, name, flags.update));
  return results;
}

function suiteAt(config: Interfaces.Config, flags: BookFlags, target: string): Suite {
  const suite = isPackFolder(target) ? packSuite(config, target) : projectSuite(config, flags, target);
  if (suite.names.length === 0) {
    throw new CommandError(`there are no tests in ${suite.folder}`, {
      suggestion: "Put a run there as NAME.ndjson, and run this with --update to write its verdicts beside it.",
    });
  }
  // A template that cannot be used gives no receipts, which would read as a difference and hide its cause.
  const [failure] = suite.catalog.loadAll().failures;
  const problem = suite.catalog.broken.map(({ pack, problem }) => `the pack ${pack} is broken: ${problem}`)[0];
  if (!problem && !failure) return suite;
  throw new CommandError(problem ?? String(failure?.error.message), { exit: ExitCode.refused });
}

function packSuite(config: Interfaces.Config, root: string): Suite {
  const { name, locations, catalog } = openPackFolder(config, root);
  const pack = catalog.packs.find((one) => one.name === name);
  if (pack && !pack.samplesDir) {
    throw new CommandError(`${name} has no samples to test`, { suggestion: "Name their folder in haiaTrace.samples." });
  }
  const folder = pack?.samplesDir ?? root;
  return { packs: locations, catalog, folder, names: pack ? testsIn(folder) : [name] };
}

function projectSuite(config: Interfaces.Config, flags: BookFlags, target: string): Suite {
  const [packs, templatesDir] = [installedPacks(config), templatesDirOf(flags)];
  const judges = { packs, templatesDir, catalog: new Catalog(packs, templatesDir) };
  if (!existsSync(target)) return { ...judges, folder: target, names: [] };
  if (isFolder(target)) return { ...judges, folder: target, names: testsIn(target) };
  const name = target.endsWith(EXPECTED_SUFFIX) ? basename(target, EXPECTED_SUFFIX) : runIdFromPath(target);
  return { ...judges, folder: dirname(target), names: [name] };
}

/** A run with no verdicts is a test too, and so are verdicts with no run: each fails rather than go unnoticed. */
function testsIn(folder: string): string[] {
  const expected = readdirSync(folder).filter((file) => file.endsWith(EXPECTED_SUFFIX) && !file.startsWith("."));
  const names = [
    ...listRunFiles(folder).map(runIdFromPath),
    ...expected.map((file) => basename(file, EXPECTED_SUFFIX)),
  ];
  return [...new Set(names)].sort();
}

async function runTest(suite: Suite, name: string, update: boolean): Promise<TestResult> {
  const path = join(suite.folder, name + EXPECTED_SUFFIX);
  const failed: TestResult = { path, status: "failed", receipts: 0, differences: [], problems: [], warnings: [] };
  const run = listRunFiles(suite.folder).find((file) => runIdFromPath(file) === name);
  if (!run) return { ...failed, problems: [`there is no run ${name}.ndjson beside it`] };
  const { expected, problems } = existsSync(path) ? readExpected(path) : { expected: undefined, problems: [] };
  if (problems.length > 0) return { ...failed, problems };
  if (!expected && !update) return { ...failed, problems: ["it does not exist; --update writes it"] };

  const { catalog } = suite;
  const template = expected?.template === undefined ? undefined : catalog.load(catalog.find(expected.template));
  const { receipts, warnings, isWhole } = await outcomesOf(run, { ...suite, template });
  if (!isWhole) return { ...failed, problems: warnings };
  const differences = expected ? differencesBetween(expected.receipts, receipts) : [];
  const result = { ...failed, receipts: receipts.length, differences, warnings };
  if (expected && differences.length === 0) return { ...result, status: "passed" };
  if (!update) return result;
  if (receipts.length === 0) {
    return { ...result, problems: ["no template applies to the run; name one in this file, as `template: NAME`"] };
  }
  writeExpected(path, { template: expected?.template, receipts });
  return { ...result, status: "updated" };
}
