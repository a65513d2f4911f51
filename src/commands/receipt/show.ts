import { dirFlag, jsonFlag, print, printJsonPieces, TraceCommand } from "@haia-trace/kit";
import { renderSelection } from "../../render/stored.js";
import { warnOfSelection } from "../../store/caveats.js";
import { operationArg, runFlag } from "../../store/flags.js";
import { selectionJson } from "../../store/json.js";
import { selectReceipts } from "../../store/select.js";
import { Store } from "../../store/store.js";

export default class ReceiptShow extends TraceCommand {
  static override summary = "Show one operation's receipts, or those of the latest run.";
  static override args = { operation: operationArg };
  static override flags = { run: runFlag, json: jsonFlag, dir: dirFlag };
  static override examples = [
    "<%= config.bin %> receipt show",
    "<%= config.bin %> receipt show 29be98",
    "<%= config.bin %> receipt show --run seller --json",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ReceiptShow);
    const store = new Store(flags.dir);
    const selection = selectReceipts(store, args.operation, flags.run);
    if (flags.json) await printJsonPieces(selectionJson(store, selection));
    else await print(...renderSelection(store, selection));
    warnOfSelection(store, selection, args.operation === undefined && flags.run === undefined);
  }
}
