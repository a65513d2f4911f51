import type { BookView, Glossary } from "@haia-trace/book";
import {
  bookFlags,
  counted,
  jsonFlag,
  print,
  printJson,
  safeText,
  TraceCommand,
  warnOfCaveats,
  withBook,
} from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { chooseFormat, exportReceipts, FORMATS } from "../../export/export.js";
import { openSource, templateFlag } from "../../export/source.js";
import { filterFlags, parseFilter } from "../../filters/index.js";
import { operationArg } from "../../receipts/flags.js";

export default class ReceiptExport extends TraceCommand {
  static override summary = "Export the receipts of an operation, a filter or the latest run.";
  static override description = [
    "json: a folder with one indented file for each receipt.",
    "csv: a row for each receipt, safe to open in a spreadsheet.",
    "markdown: each receipt with its events, to paste into a dispute.",
    "bundle: evidence that anyone can check with `receipt verify`.",
    "otlp: a trace for each operation, sent to an OpenTelemetry receiver.",
    "With --finding, markdown, csv and bundle make a refund claim, with a total and each reference.",
  ].join("\n");
  static override args = { operation: operationArg };
  static override flags = {
    format: Flags.option({ summary: "By default json, unless --out ends in .csv or .md.", options: FORMATS })(),
    out: Flags.string({ summary: "The file to write in place of stdout. For json, the folder.", helpValue: "PATH" }),
    sign: Flags.string({ summary: "Sign the bundle with the Ed25519 private key in this file.", helpValue: "PEM" }),
    endpoint: Flags.string({
      summary: "The OTLP/HTTP receiver. Its credentials go in OTEL_EXPORTER_OTLP_HEADERS.",
      helpValue: "URL",
    }),
    template: templateFlag,
    json: jsonFlag,
    ...filterFlags,
    ...bookFlags,
  };
  static override examples = [
    "<%= config.bin %> receipt export --format json --out receipts",
    "<%= config.bin %> receipt export --format csv --out payments.csv",
    "<%= config.bin %> receipt export 29be98 --format markdown",
    "<%= config.bin %> receipt export --finding paid_not_delivered --resource-host gpu.example.com --out claim.md",
    "<%= config.bin %> receipt export 29be98 --format bundle --sign key.pem --out evidence.json",
    "<%= config.bin %> receipt export --format otlp --endpoint http://localhost:4318",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ReceiptExport);
    const format = chooseFormat(flags);
    const choice = { operation: args.operation, filter: parseFilter(flags), template: flags.template };
    const work = async (view: BookView, glossary: Glossary): Promise<void> => {
      const source = await openSource(view, glossary, choice);
      const destination = await exportReceipts(source, format, flags, this.config.version);
      const { run = null, count: exported, caveats } = source;
      if (destination && flags.json) {
        await printJson({ run, format, ...destination, exported, unreadable: caveats.unreadable });
      } else if (destination) {
        const place =
          "out" in destination ? destination.out : `${destination.endpoint} as ${counted(destination.spans, "span")}`;
        const noun = format === "csv" && choice.filter.finding !== undefined ? "payment" : "receipt";
        await print(`Exported ${counted(exported, noun)} to ${safeText(place, Infinity)}`);
      }
      warnOfCaveats(caveats);
    };
    await withBook(this.config, flags, (book) => book.read((view) => work(view, book.glossary)), { onlyReads: true });
  }
}
