import {
  ExitCode,
  eventsDir,
  hasReader,
  jsonFlag,
  print,
  printJsonPieces,
  type RunChoice,
  TraceCommand,
  warn,
  writeStderr,
} from "@haia-trace/kit";
import { Args, Flags, type Interfaces } from "@oclif/core";
import { type BuildRequest, build } from "../build/build.js";
import type { BuiltRun } from "../build/build-run.js";
import { checkFailures } from "../build/check.js";
import { buildJson } from "../build/json.js";
import { chooseRunsToBuild, type RunToBuild } from "../build/runs.js";
import { watchRuns } from "../build/watch.js";
import { listTemplateFiles } from "../packs/packs.js";
import { buildWarnings, renderBuild } from "../render/build.js";
import { showWatchState } from "../render/watch.js";
import { statusFlag } from "../store/flags.js";
import { catalogFlags, openCatalog, projectTemplatesDir } from "../templates/catalog.js";

type BuildFlags = Interfaces.InferredFlags<typeof Build.flags>;

export default class Build extends TraceCommand {
  static override summary = "Turn recorded runs into receipts, and store them.";
  static override description =
    "Builds the latest run unless you name files. Each operation gets a receipt from every template that applies to it.";
  static override strict = false;
  static override args = {
    file: Args.string({ description: "Run files, or the ids of runs in DIR/events.", ignoreStdin: true }),
  };
  static override flags = {
    all: Flags.boolean({ summary: "Build every run in DIR/events, one by one." }),
    join: Flags.boolean({
      summary: "Build the runs as one, for operations that cross runs. Alone, it joins them all.",
    }),
    template: Flags.string({ summary: "Use this template for every operation.", helpValue: "NAME|PATH" }),
    status: statusFlag,
    check: Flags.boolean({ summary: "Exit 3 unless there are receipts, all are full, and nothing was left out." }),
    "skip-bad-lines": Flags.boolean({ summary: "Go on past lines that are not valid events, and list them." }),
    watch: Flags.boolean({
      summary: "Keep running, and build again whenever a run grows or appears.",
      exclusive: ["check"],
    }),
    json: jsonFlag,
    ...catalogFlags,
  };
  static override examples = [
    "<%= config.bin %> build",
    "<%= config.bin %> build --all --check",
    "<%= config.bin %> build --watch",
    "<%= config.bin %> build buyer.ndjson seller.ndjson --join",
    "<%= config.bin %> build --template ./shop-order.yaml --status partial --json",
  ];

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(Build);
    const choice = { files: argv as string[], all: flags.all, dir: flags.dir };
    await (flags.watch ? this.#watch(choice, flags) : this.#buildOnce(choice, flags));
  }

  async #buildOnce(choice: RunChoice, flags: BuildFlags): Promise<void> {
    const request = this.#requestFor(chooseRunsToBuild(choice, flags.join), flags);
    const { dir, named, catalog } = request;
    const printAsJson = (staged: readonly BuiltRun[]): Promise<void> =>
      printJsonPieces(buildJson(staged, { dir, status: flags.status, named }));

    const built = await build(request, flags.json ? printAsJson : undefined);
    if (!flags.json) await print(...renderBuild(built, flags.status));
    for (const warning of buildWarnings(built)) warn(warning);

    const failures = flags.check ? checkFailures(built, named ? [] : catalog.broken) : [];
    if (failures.length === 0) return;
    writeStderr(`Check failed: ${failures.join(", ")}.`);
    process.exitCode = ExitCode.refused;
  }

  async #watch(choice: RunChoice, flags: BuildFlags): Promise<void> {
    const { named } = this.#requestFor([], flags);
    const states = watchRuns({
      choice,
      join: flags.join,
      templateFiles: () => (named ? [named.path] : listTemplateFiles(projectTemplatesDir(flags))),
      build: async (run) => build(this.#requestFor([run], flags)),
    });
    for await (const state of states) {
      await showWatchState(state, { ...flags, folder: eventsDir(flags.dir) });
      if (!hasReader()) return;
    }
  }

  #requestFor(runs: RunToBuild[], flags: BuildFlags): BuildRequest {
    const catalog = openCatalog(this.config, flags);
    const named = flags.template === undefined ? undefined : catalog.load(catalog.find(flags.template));
    return { dir: flags.dir, runs, catalog, named, skipBadLines: flags["skip-bad-lines"] };
  }
}
