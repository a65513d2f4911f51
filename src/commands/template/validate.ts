import { catalogFlags, ExitCode, jsonFlag, print, printJson, TraceCommand } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { renderValidations } from "../../templates/render.js";
import { validateTargets } from "../../templates/validate.js";

export default class TemplateValidate extends TraceCommand {
  static override summary =
    "Check templates against the schema and the packs' vocabularies. Exits 3 if any is invalid.";
  static override strict = false;
  static override args = {
    name: Args.string({ description: "Names, files, or folders of packs. By default, all.", ignoreStdin: true }),
  };
  static override flags = { json: jsonFlag, ...catalogFlags };
  static override examples = [
    "<%= config.bin %> template validate",
    "<%= config.bin %> template validate shop-order ./drafts/refund.yaml",
    "<%= config.bin %> template validate ./shop-pack",
  ];

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(TemplateValidate);
    const { brokenTargets, ...answer } = validateTargets(this.config, flags, argv as string[]);
    if (!answer.valid) process.exitCode = ExitCode.refused;
    await (flags.json ? printJson(answer) : print(...renderValidations(answer.templates, brokenTargets)));
  }
}
