import { catalogFlags, ExitCode, jsonFlag, print, printJson, TraceCommand } from "@haia-trace/kit";
import { Args, Flags } from "@oclif/core";
import { renderTests } from "../../templates/render-tests.js";
import { runTests } from "../../templates/tests.js";

export default class TemplateTest extends TraceCommand {
  static override summary = "Check that runs give the verdicts written beside them. Exits 3 if any differs.";
  static override description = "A test is a run, NAME.ndjson, with its verdicts in NAME.expected.yaml.";
  static override strict = false;
  static override args = {
    path: Args.string({ description: "Packs, folders of tests, or tests. By default, DIR/tests.", ignoreStdin: true }),
  };
  static override flags = {
    update: Flags.boolean({ summary: "Write the verdicts that are missing or that differ." }),
    json: jsonFlag,
    ...catalogFlags,
  };
  static override examples = [
    "<%= config.bin %> template test",
    "<%= config.bin %> template test ./shop-pack",
    "<%= config.bin %> template test --update",
  ];

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(TemplateTest);
    const tests = await runTests(this.config, flags, argv as string[]);
    const passed = tests.every(({ status }) => status !== "failed");
    if (!passed) process.exitCode = ExitCode.refused;
    await (flags.json ? printJson({ passed, tests }) : print(...renderTests(tests)));
  }
}
