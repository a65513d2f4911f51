import { catalogFlags, ExitCode, jsonFlag, print, printJson, TraceCommand } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { openCatalog } from "../../templates/catalog.js";
import { renderValidations } from "../../templates/render.js";
import { validateTemplates } from "../../templates/validate.js";

export default class TemplateValidate extends TraceCommand {
  static override summary =
    "Check templates against the schema and the packs' vocabularies. Exits 3 if any is invalid.";
  static override strict = false;
  static override args = { name: Args.string({ description: "Names or paths. By default, all.", ignoreStdin: true }) };
  static override flags = { json: jsonFlag, ...catalogFlags };
  static override examples = [
    "<%= config.bin %> template validate",
    "<%= config.bin %> template validate shop-order ./drafts/refund.yaml",
  ];

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(TemplateValidate);
    const catalog = openCatalog(this.config, flags);
    const templates = validateTemplates(catalog, argv as string[]);
    const valid = templates.every((template) => template.valid) && (argv.length > 0 || catalog.broken.length === 0);
    if (!valid) process.exitCode = ExitCode.refused;
    if (flags.json) return printJson({ valid, templates, broken_packs: catalog.broken });
    await print(...renderValidations(templates));
  }
}
