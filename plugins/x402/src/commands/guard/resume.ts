import { bookFlags, jsonFlag, print, printJson, TraceCommand } from "@haia-trace/kit";

export default class GuardResume extends TraceCommand {
  static override summary = "Allow guarded payments again after `guard stop`.";
  static override flags = { ...bookFlags, json: jsonFlag };
  static override examples = ["<%= config.bin %> guard resume"];

  async run(): Promise<void> {
    const { flags } = await this.parse(GuardResume);
    const { resume } = await import("../../guard/controls.js");
    const { changeControls } = await import("../../guard/control-command.js");
    const { result: ended } = await changeControls(this.config, flags, resume);
    await (flags.json
      ? printJson({ stopped: null })
      : print(ended ? "Payments are allowed again." : "Payments were not stopped."));
  }
}
