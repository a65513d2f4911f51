import { counted, dirFlag, jsonFlag, print, printJson, safeText, TraceCommand } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { chooseFormat, exportReceipts, FORMATS } from "../../export/export.js";
import { ExportSource, templateFlag } from "../../export/source.js";
import { operationArg, runFlag } from "../../store/flags.js";

export default class ReceiptExport extends TraceCommand {
  static override summary = "Export one operation's receipts, or those of the latest run.";
  static override description = [
    "json: a folder with one indented file for each receipt.",
    "csv: a row for each receipt, safe to open in a spreadsheet.",
    "markdown: each receipt with its events, to paste into a dispute.",
    "bundle: evidence that anyone can check with `receipt verify`.",
    "otlp: a trace for each operation, sent to an OpenTelemetry receiver.",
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
    run: runFlag,
    template: templateFlag,
    json: jsonFlag,
    dir: dirFlag,
  };
  static override examples = [
    "<%= config.bin %> receipt export --format json --out receipts",
    "<%= config.bin %> receipt export --format csv --out payments.csv",
    "<%= config.bin %> receipt export 29be98 --format markdown",
    "<%= config.bin %> receipt export 29be98 --format bundle --sign key.pem --out evidence.json",
    "<%= config.bin %> receipt export --format otlp --endpoint http://localhost:4318",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ReceiptExport);
    const format = chooseFormat(flags);
    const source = new ExportSource(args.operation, flags);
    const destination = await exportReceipts(source, format, flags, this.config.version);
    if (destination && flags.json) {
      const { run, count: exported, store } = source;
      await printJson({ run: run.manifest.run, format, ...destination, exported, unreadable: store.unreadable });
    } else if (destination) {
      const place =
        "out" in destination ? destination.out : `${destination.endpoint} as ${counted(destination.spans, "span")}`;
      await print(`Exported ${counted(source.count, "receipt")} to ${safeText(place, Infinity)}`);
    }
    source.warnOfCaveats();
  }
}
