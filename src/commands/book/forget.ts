import { forgetRun } from "@haia-trace/book/upkeep";
import { bookFlags, counted, jsonFlag, print, printJson, safeText, TraceCommand, withBook } from "@haia-trace/kit";
import { Args } from "@oclif/core";

export default class BookForget extends TraceCommand {
  static override summary = "Drop from the book what came only from one run.";
  static override description = "The run's files are not deleted. Building the run by name takes it in again.";
  static override args = { run: Args.string({ description: "The run's id.", required: true, ignoreStdin: true }) };
  static override flags = { json: jsonFlag, ...bookFlags };
  static override examples = ["<%= config.bin %> book forget 1798909183386"];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(BookForget);
    const { events, files } = await withBook(this.config, flags, (book) => forgetRun(book, args.run));
    if (flags.json) return printJson({ run: args.run, events, files });
    await print(
      `Forgot the run ${safeText(args.run)} and its ${counted(events, "event")}.`,
      ...files.map(
        (path) =>
          `${safeText(path, Infinity)} is still there. It is read again only if it changes, or is built by name.`,
      ),
    );
  }
}
