import { bookFlags, jsonFlag, print, printJson, safeText, TraceCommand } from "@haia-trace/kit";
import { Flags } from "@oclif/core";

export default class GuardStop extends TraceCommand {
  static override summary = "Refuse every new guarded payment, in every process that shares the book.";
  static override description =
    "A payment that has already left may still settle. Agents that do not use the guard are not stopped.";
  static override flags = {
    reason: Flags.string({ summary: "Why. The agents' errors and `guard status` show it.", helpValue: "TEXT" }),
    ...bookFlags,
    json: jsonFlag,
  };
  static override examples = ['<%= config.bin %> guard stop --reason "the crawler is looping"'];

  async run(): Promise<void> {
    const { flags } = await this.parse(GuardStop);
    const { stop } = await import("../../guard/controls.js");
    const { changeControls } = await import("../../guard/control-command.js");
    const { stopLine } = await import("../../guard/status.js");
    const { result: stopped, label } = await changeControls(this.config, flags, (writer) => stop(writer, flags.reason));
    await (flags.json
      ? printJson({ stopped })
      : print(stopLine(stopped), `This holds for every guard that uses ${safeText(label)}.`));
  }
}
