import { bookFlags, counted, safeText, TraceCommand, warnOfCaveats, withBook, writeStderr } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { exportBook } from "../../export/book.js";

export default class BookExport extends TraceCommand {
  static override summary = "Write the book's events back out as NDJSON.";
  static override description = "`haia-trace build` takes them into another book, on SQLite or PostgreSQL.";
  static override flags = {
    out: Flags.string({
      summary: "A folder, which gets a file for each run, or one .ndjson file. By default, stdout.",
      helpValue: "PATH",
    }),
    ...bookFlags,
  };
  static override examples = [
    "<%= config.bin %> book export > events.ndjson",
    "<%= config.bin %> book export --out other/.trace/events",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(BookExport);
    await withBook(
      this.config,
      flags,
      async (book) => {
        const files = await exportBook(book, flags.out);
        if (flags.out !== undefined) writeStderr(`Wrote ${counted(files, "file")} to ${safeText(flags.out, Infinity)}`);
        warnOfCaveats(await book.caveats());
      },
      { onlyReads: true },
    );
  }
}
