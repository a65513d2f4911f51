import { pruneRuns } from "@haia-trace/book/upkeep";
import { bookFlags, counted, jsonFlag, print, printJson, safeText, TraceCommand, withBook } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { parseMoment } from "../../filters/parse.js";

export default class BookPrune extends TraceCommand {
  static override summary = "Delete old run files that the book holds whole.";
  static override description =
    "The book keeps their events, and is then the only copy. A file that is being written is never deleted.";
  static override flags = {
    before: Flags.string({
      summary: "Delete a file if all its events occurred before this UTC day or time.",
      helpValue: "DATE",
      required: true,
    }),
    "dry-run": Flags.boolean({ summary: "Say what would be deleted, and delete nothing." }),
    json: jsonFlag,
    ...bookFlags,
  };
  static override examples = ["<%= config.bin %> book prune --before 2027-01-01"];

  async run(): Promise<void> {
    const { flags } = await this.parse(BookPrune);
    const before = parseMoment("--before", flags.before) ?? 0;
    const { deleted, kept } = await withBook(this.config, flags, (book) => pruneRuns(book, before, flags["dry-run"]));
    if (flags.json) return printJson({ deleted, kept });
    const megabytes = (deleted.reduce((total, { bytes }) => total + bytes, 0) / 1e6).toFixed(1);
    await print(
      `${flags["dry-run"] ? "Would delete" : "Deleted"} ${counted(deleted.length, "run file")} (${megabytes} MB).`,
      ...kept.map(({ path, reason }) => `Kept ${safeText(path, Infinity)}: ${reason}.`),
    );
  }
}
