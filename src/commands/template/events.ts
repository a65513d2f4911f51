import { catalogFlags, jsonFlag, print, printJson, TraceCommand } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { openCatalog } from "../../templates/catalog.js";
import { renderVocabularies } from "../../templates/render.js";

export default class TemplateEvents extends TraceCommand {
  static override summary = "List the event types that the installed packs record, with their roles.";
  static override flags = {
    fields: Flags.boolean({ summary: "Also list each event's payload fields." }),
    json: jsonFlag,
    ...catalogFlags,
  };
  static override examples = ["<%= config.bin %> template events", "<%= config.bin %> template events --fields"];

  async run(): Promise<void> {
    const { flags } = await this.parse(TemplateEvents);
    const { vocabularies } = openCatalog(this.config);
    await (flags.json ? printJson({ vocabularies }) : print(...renderVocabularies(vocabularies, flags.fields)));
  }
}
