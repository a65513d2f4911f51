import {
  bookFlags,
  ExitCode,
  jsonFlag,
  openProjectBook,
  reportFailure,
  TraceCommand,
  writeStderr,
} from "@haia-trace/kit";
import { Args, Flags } from "@oclif/core";
import { buildOnce } from "../build/once.js";
import { checkFailures } from "../build/outcome.js";
import { chooseRuns, requestFor, runsInBook } from "../build/request.js";
import { statusFlag } from "../receipts/flags.js";

export default class Build extends TraceCommand {
  static override summary = "Take recorded runs into the book, and show their receipts.";
  static override description =
    "Speaks of the latest run unless you name files. Each operation gets a receipt from every template that applies to it.";
  static override strict = false;
  static override args = {
    file: Args.string({ description: "Run files, or the ids of runs in DIR/events.", ignoreStdin: true }),
  };
  static override flags = {
    all: Flags.boolean({ summary: "Build every run in DIR/events, one by one." }),
    join: Flags.boolean({
      summary: "Let the runs share operation ids that are not global. Alone, it joins them all.",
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
    ...bookFlags,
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
    const files = argv as string[];
    const request = requestFor(this.config, flags, chooseRuns(files, flags), files.length > 0);
    const book = await openProjectBook(this.config, flags, request.runs.length === 0 && !flags.watch);
    try {
      if (flags.watch) {
        const { watchRuns } = await import("../build/watch.js");
        return await watchRuns({
          book,
          files,
          flags,
          requestFor: (runs) => requestFor(this.config, flags, runs, files.length > 0),
        });
      }
      const runs = request.runs.length > 0 ? request.runs : await runsInBook(book, flags);
      const outcome = await buildOnce(book, { ...request, runs }, flags);
      for (const failure of outcome.failures) process.exitCode = reportFailure(failure);
      const faults = flags.check && outcome.failures.length === 0 ? checkFailures(outcome, request.brokenPacks) : [];
      if (faults.length === 0) return;
      writeStderr(`Check failed: ${faults.join(", ")}.`);
      process.exitCode = ExitCode.refused;
    } finally {
      await book.close();
    }
  }
}
