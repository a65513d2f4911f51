import { TraceCommand } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { printReading, readFlags } from "../../local/read-command.js";
import { readTransaction } from "../../wording/reads.js";

export default class AxorumTransaction extends TraceCommand {
  static override summary = "Show whether a transaction posted.";
  static override description = "If the answer to that intent was lost, this settles its receipt.";
  static override args = {
    transaction: Args.string({ description: "The transaction's id.", required: true, ignoreStdin: true }),
  };
  static override flags = readFlags;
  static override examples = ["<%= config.bin %> axorum transaction txn_7w5b4trnc7b2ja027jyyb64395"];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AxorumTransaction);
    await printReading(this.config, flags, (client, session) =>
      readTransaction(client, args.transaction, () => session.intent(args.transaction)),
    );
  }
}
