import { MONEY_STATES } from "@haia-trace/core";
import { dirFlag, jsonFlag, printJsonPieces, printPieces, TraceCommand } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { renderListing } from "../../render/stored.js";
import { warnOfCaveats } from "../../store/caveats.js";
import { runFlag, statusFlag } from "../../store/flags.js";
import { listingJson } from "../../store/json.js";
import { Store } from "../../store/store.js";

export default class ReceiptList extends TraceCommand {
  static override summary = "List stored receipts, oldest run first.";
  static override flags = {
    run: runFlag,
    status: statusFlag,
    money: Flags.option({ summary: "Show only receipts whose money is in this state.", options: MONEY_STATES })(),
    json: jsonFlag,
    dir: dirFlag,
  };
  static override examples = [
    "<%= config.bin %> receipt list",
    "<%= config.bin %> receipt list --money unknown",
    "<%= config.bin %> receipt list --run 1798909183386 --status partial --json",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(ReceiptList);
    const store = new Store(flags.dir);
    const runs = store.runs(flags.run);
    if (flags.json) await printJsonPieces(listingJson(store, runs, flags));
    else await printPieces(renderListing(store, runs, flags));
    warnOfCaveats(store, runs);
  }
}
