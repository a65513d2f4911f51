import { bookFlags, jsonFlag, print, printJsonPieces, TraceCommand, warnOfCaveats, withView } from "@haia-trace/kit";
import { operationArg, runFlag } from "../../receipts/flags.js";
import { selectionJson } from "../../receipts/json.js";
import { renderSelection } from "../../receipts/listing.js";
import { selectReceipts } from "../../receipts/select.js";

export default class ReceiptShow extends TraceCommand {
  static override summary = "Show one operation's receipts, or those of the latest run.";
  static override args = { operation: operationArg };
  static override flags = { run: runFlag, json: jsonFlag, ...bookFlags };
  static override examples = [
    "<%= config.bin %> receipt show",
    "<%= config.bin %> receipt show 29be98",
    "<%= config.bin %> receipt show --run seller --json",
  ];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ReceiptShow);
    await withView(this.config, flags, async (view, glossary) => {
      const selection = await selectReceipts(view, args.operation, flags.run);
      if (flags.json) await printJsonPieces(selectionJson(view, selection));
      else await print(...(await renderSelection(view, selection, glossary)));
      warnOfCaveats(selection.caveats);
    });
  }
}
