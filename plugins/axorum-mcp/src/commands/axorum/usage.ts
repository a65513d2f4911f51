import { TraceCommand } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { printReading, readFlags } from "../../local/read-command.js";
import { readUsage } from "../../wording/reads.js";

export default class AxorumUsage extends TraceCommand {
  static override summary = "Show a metered resource's totals and headroom.";
  static override args = {
    usage: Args.string({ description: "The usage balance's id.", required: true, ignoreStdin: true }),
  };
  static override flags = readFlags;
  static override examples = ["<%= config.bin %> axorum usage usage_2n4kqx21g5bty927z2tj955css"];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AxorumUsage);
    await printReading(this.config, flags, (client) => readUsage(client, args.usage));
  }
}
