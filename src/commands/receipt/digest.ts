import { dirFlag, jsonFlag, print, printJson, safeText, TraceCommand, warn } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { digestOf } from "../../bundle/canonical.js";
import { ExportSource, templateFlag } from "../../export/source.js";
import { operationArg, runFlag } from "../../store/flags.js";
import { summaryOf } from "../../store/set-reader.js";

export default class ReceiptDigest extends TraceCommand {
  static override summary = "Print a receipt's SHA-256, in the form that an intent takes as evidence.";
  static override description = "A bundle of the receipt has the same digest, and `receipt verify` shows it.";
  static override args = {
    operation: Args.string({ description: operationArg.description, required: true, ignoreStdin: true }),
  };
  static override flags = { run: runFlag, template: templateFlag, json: jsonFlag, dir: dirFlag };
  static override examples = [
    "<%= config.bin %> receipt digest 29be98",
    "<%= config.bin %> receipt digest 29be98 --template x402-buyer --json",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ReceiptDigest);
    const source = new ExportSource(args.operation, flags);
    const receipts = [
      ...source.read((entry) => {
        const { operation, template } = summaryOf(entry);
        return { operation, template, sha256: digestOf(entry.reader.text(entry)) };
      }),
    ];
    if (flags.json) await printJson({ run: source.run.manifest.run, receipts });
    else await print(...receipts.map(({ sha256 }) => sha256));
    if (!flags.json && receipts.length > 1) {
      const templates = safeText(receipts.map(({ template }) => template).join(", "));
      warn(`there is a line for each of this operation's receipts: ${templates}. Choose one with --template.`);
    }
    source.warnOfCaveats();
  }
}
