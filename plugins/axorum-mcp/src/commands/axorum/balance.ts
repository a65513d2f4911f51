import { TraceCommand } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { printReading, readFlags } from "../../local/read-command.js";
import { readBalance } from "../../wording/reads.js";

export default class AxorumBalance extends TraceCommand {
  static override summary = "Show an account's net balance, in minor units.";
  static override args = {
    account: Args.string({ description: "The account's id.", required: true, ignoreStdin: true }),
  };
  static override flags = readFlags;
  static override examples = ["<%= config.bin %> axorum balance acc_2n4kqx21g5bty927z2tj955css"];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AxorumBalance);
    await printReading(this.config, flags, (client) => readBalance(client, args.account));
  }
}
