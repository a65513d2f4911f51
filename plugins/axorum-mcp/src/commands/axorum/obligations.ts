import { TraceCommand } from "@haia-trace/kit";
import { printReading, readFlags } from "../../local/read-command.js";
import { readObligations } from "../../wording/reads.js";

export default class AxorumObligations extends TraceCommand {
  static override summary = "List the open obligations of this agent's party.";
  static override flags = readFlags;
  static override examples = ["<%= config.bin %> axorum obligations --json"];

  async run(): Promise<void> {
    const { flags } = await this.parse(AxorumObligations);
    await printReading(this.config, flags, readObligations);
  }
}
