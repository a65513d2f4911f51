import { createGlossary } from "@haia-trace/book/packs";
import { runIdFromPath } from "@haia-trace/core/file";
import { catalogFlags, jsonFlag, paint, print, printJson, safeText, TraceCommand } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { renderReceipt, separated } from "../receipts/terminal.js";
import { openCatalog } from "../templates/catalog.js";
import { assembleSample } from "../templates/samples.js";

export default class Sample extends TraceCommand {
  static override summary = "Show the receipts for a pack's example run. Writes nothing.";
  static override args = {
    template: Args.string({
      description: "The template whose sample to show.",
      default: "x402-buyer",
      ignoreStdin: true,
    }),
  };
  static override flags = { json: jsonFlag, ...catalogFlags };
  static override examples = ["<%= config.bin %> sample", "<%= config.bin %> sample x402-seller --json"];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Sample);
    const catalog = openCatalog(this.config, flags);
    const { path, loaded, receipts, unassigned } = assembleSample(catalog, args.template);
    if (flags.json) {
      const run = { run: runIdFromPath(path), path, assembled: receipts.length, receipts, unassigned };
      return printJson({ runs: [run], template: { name: loaded.name, path: loaded.path, origin: loaded.origin } });
    }
    const context = { template: loaded.template, glossary: createGlossary(catalog.vocabularies) };
    const footer = paint(
      "dim",
      `A sample run, from ${safeText(path, Infinity)}. \`haia-trace build\` does this for yours.`,
    );
    await print(...separated([...receipts.map((receipt) => renderReceipt(receipt, context)), [footer]]));
  }
}
