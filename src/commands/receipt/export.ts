import { counted, dirFlag, jsonFlag, print, printJson, safeText, TraceCommand } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { exportJsonFiles } from "../../export/json-files.js";
import { warnOfSelection } from "../../store/caveats.js";
import { operationArg, runFlag } from "../../store/flags.js";
import { nothingToShow, selectReceipts } from "../../store/select.js";
import { Store } from "../../store/store.js";

export default class ReceiptExport extends TraceCommand {
  static override summary = "Write one operation's receipts, or those of the latest run, as files.";
  static override args = { operation: operationArg };
  static override flags = {
    format: Flags.option({
      summary: "One indented file for each receipt.",
      options: ["json"] as const,
      default: "json",
    })(),
    out: Flags.string({ summary: "The folder to write to.", helpValue: "DIR", required: true }),
    run: runFlag,
    json: jsonFlag,
    dir: dirFlag,
  };
  static override examples = ["<%= config.bin %> receipt export --format json --out receipts"];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ReceiptExport);
    const store = new Store(flags.dir);
    const selection = selectReceipts(store, args.operation, flags.run);
    const exported = exportJsonFiles(store, selection, flags.out);
    if (exported === 0) throw nothingToShow(store, "there is nothing to export");
    const { unreadable } = store;
    if (flags.json) await printJson({ run: selection.run.manifest.run, out: flags.out, exported, unreadable });
    else await print(`Exported ${counted(exported, "receipt")} to ${safeText(flags.out, Infinity)}`);
    warnOfSelection(store, selection, args.operation === undefined && flags.run === undefined);
  }
}
