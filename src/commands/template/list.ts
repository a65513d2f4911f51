import { catalogFlags, jsonFlag, print, printJson, TraceCommand } from "@haia-trace/kit";
import { openCatalog } from "../../templates/catalog.js";
import { listTemplates } from "../../templates/listing.js";
import { renderTemplateList } from "../../templates/render.js";

export default class TemplateList extends TraceCommand {
  static override summary = "List the project's templates and the packs'.";
  static override flags = { json: jsonFlag, ...catalogFlags };
  static override examples = ["<%= config.bin %> template list", "<%= config.bin %> template list --json"];

  async run(): Promise<void> {
    const { flags } = await this.parse(TemplateList);
    const catalog = openCatalog(this.config, flags);
    const templates = listTemplates(catalog);
    await (flags.json
      ? printJson({ templates, broken_packs: catalog.broken })
      : print(...renderTemplateList(templates)));
  }
}
