import {
  bookFlags,
  jsonFlag,
  print,
  printJson,
  safeText,
  TraceCommand,
  warn,
  warnOfCaveats,
  withBook,
} from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { digestOf } from "../../bundle/canonical.js";
import { type ExportSource, openSource, templateFlag } from "../../export/source.js";
import { operationArg, runFlag } from "../../receipts/flags.js";

export default class ReceiptDigest extends TraceCommand {
  static override summary = "Print a receipt's SHA-256, in the form that an intent takes as evidence.";
  static override description = "A bundle of the receipt has the same digest, and `receipt verify` shows it.";
  static override args = {
    operation: Args.string({ description: operationArg.description, required: true, ignoreStdin: true }),
  };
  static override flags = { run: runFlag, template: templateFlag, json: jsonFlag, ...bookFlags };
  static override examples = [
    "<%= config.bin %> receipt digest 29be98",
    "<%= config.bin %> receipt digest 29be98 --template x402-buyer --json",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ReceiptDigest);
    const choice = { operation: args.operation, filter: { run: flags.run }, template: flags.template };
    const { run, caveats, receipts } = await withBook(
      this.config,
      flags,
      (book) => book.read(async (view) => digestsOf(await openSource(view, book.glossary, choice))),
      { onlyReads: true },
    );
    if (flags.json) await printJson({ run, receipts });
    else await print(...receipts.map(({ sha256 }) => sha256));
    if (!flags.json && receipts.length > 1) {
      const templates = safeText(receipts.map(({ template }) => template).join(", "));
      warn(`there is a line for each of this operation's receipts: ${templates}. Choose one with --template.`);
    }
    warnOfCaveats(caveats);
  }
}

interface Digests extends Pick<ExportSource, "run" | "caveats"> {
  receipts: { operation: string; template: string; sha256: string }[];
}

async function digestsOf(source: ExportSource): Promise<Digests> {
  const receipts: Digests["receipts"] = [];
  for await (const { summary, json } of source.receipts()) {
    receipts.push({ operation: summary.operation, template: summary.template, sha256: digestOf(json()) });
  }
  return { run: source.run, caveats: source.caveats, receipts };
}
