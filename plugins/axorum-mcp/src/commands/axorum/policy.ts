import { TraceCommand } from "@haia-trace/kit";
import { printReading, readFlags } from "../../local/read-command.js";
import { readPolicy } from "../../wording/reads.js";

export default class AxorumPolicy extends TraceCommand {
  static override summary = "Show the id of the policy in force.";
  static override flags = readFlags;
  static override examples = ["<%= config.bin %> axorum policy"];

  async run(): Promise<void> {
    const { flags } = await this.parse(AxorumPolicy);
    await printReading(this.config, flags, readPolicy);
  }
}
