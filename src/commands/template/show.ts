import { catalogFlags, jsonFlag, print, printJson, safeLines, TraceCommand } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { openCatalog } from "../../templates/catalog.js";

export default class TemplateShow extends TraceCommand {
  static override summary = "Print a template.";
  static override args = {
    name: Args.string({ description: "A template's name or path.", required: true, ignoreStdin: true }),
  };
  static override flags = { json: jsonFlag, ...catalogFlags };
  static override examples = ["<%= config.bin %> template show x402-buyer"];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TemplateShow);
    const catalog = openCatalog(this.config, flags);
    const { text, ...loaded } = catalog.load(catalog.find(args.name));
    await (flags.json ? printJson(loaded) : print(safeLines(text.replace(/\r\n?/g, "\n").trimEnd())));
  }
}
