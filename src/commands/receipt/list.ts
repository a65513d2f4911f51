import {
  bookFlags,
  jsonFlag,
  printJsonPieces,
  printPieces,
  TraceCommand,
  warnOfCaveats,
  withView,
} from "@haia-trace/kit";
import { assertKnown, filterFlags, parseFilter } from "../../filters/index.js";
import { statusFlag } from "../../receipts/flags.js";
import { listingJson } from "../../receipts/json.js";
import { renderListing } from "../../receipts/listing.js";

export default class ReceiptList extends TraceCommand {
  static override summary = "List the book's receipts, oldest first.";
  static override flags = { ...filterFlags, status: statusFlag, json: jsonFlag, ...bookFlags };
  static override examples = [
    "<%= config.bin %> receipt list",
    "<%= config.bin %> receipt list --money unknown --since 2027-01-01",
    "<%= config.bin %> receipt list --run 1798909183386 --status partial --json",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(ReceiptList);
    const filter = { ...parseFilter(flags), status: flags.status };
    await withView(this.config, flags, async (view, glossary) => {
      await assertKnown(view, filter);
      const caveats = await view.caveats(filter.run);
      if (flags.json) await printJsonPieces(listingJson(view, filter, caveats));
      else await printPieces(renderListing(view, filter, glossary));
      warnOfCaveats(caveats);
    });
  }
}
