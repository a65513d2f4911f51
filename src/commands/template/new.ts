import { existsSync } from "node:fs";
import { catalogFlags, jsonFlag, print, printJson, safeText, TraceCommand, templatesDirOf } from "@haia-trace/kit";
import { Args, Flags } from "@oclif/core";
import { openCatalog } from "../../templates/catalog.js";
import { writeScaffold } from "../../templates/scaffold.js";

export default class TemplateNew extends TraceCommand {
  static override summary = "Start a template in the project.";
  static override args = {
    name: Args.string({ description: "The new template's name.", required: true, ignoreStdin: true }),
  };
  static override flags = {
    from: Flags.string({ summary: "Copy this template instead of the commented scaffold.", helpValue: "NAME" }),
    force: Flags.boolean({ summary: "Replace the file if it exists." }),
    json: jsonFlag,
    ...catalogFlags,
  };
  static override examples = [
    "<%= config.bin %> template new shop-order",
    "<%= config.bin %> template new strict-buyer --from x402-buyer",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TemplateNew);
    const { name } = args;
    const dir = flags["templates-dir"] ?? templatesDirOf(flags);
    const catalog = openCatalog(this.config, existsSync(dir) ? flags : undefined);
    const from = flags.from === undefined ? undefined : catalog.load(catalog.find(flags.from)).text;
    const path = writeScaffold({ name, dir, from, force: flags.force });
    if (flags.json) return printJson({ name, path });
    await print(`Wrote ${safeText(path, Infinity)}`, `Edit it, then run: haia-trace template validate ${name}`);
  }
}
