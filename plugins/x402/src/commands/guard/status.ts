import { bookFlags, jsonFlag, print, printJson, TraceCommand, warnOfCaveats, withView } from "@haia-trace/kit";

export default class GuardStatus extends TraceCommand {
  static override summary = "Show whether guarded payments are allowed, and how much of each budget is used.";
  static override description =
    "Budgets are set in the program that calls guardFetch. This shows those that have been used with this book.";
  static override flags = { ...bookFlags, json: jsonFlag };
  static override examples = ["<%= config.bin %> guard status"];

  async run(): Promise<void> {
    const { flags } = await this.parse(GuardStatus);
    const { statusLines, statusOf } = await import("../../guard/status.js");
    const status = await withView(this.config, flags, async (view) => {
      warnOfCaveats(await view.caveats());
      return statusOf(view);
    });
    await (flags.json ? printJson(status) : print(...statusLines(status)));
  }
}
