import { Args, bookFlags, counted, print, TraceCommand, withBook } from "haia-trace/kit";
import { importNotices } from "../../import.js";

export default class CardImport extends TraceCommand {
  static override summary = "Take the card processor's notices into the book.";
  static override args = { file: Args.file({ description: "A JSON list of notices.", required: true, exists: true }) };
  static override flags = bookFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(CardImport);
    const added = await withBook(this.config, flags, (book) => importNotices(book, args.file));
    await print(`Imported ${counted(added, "new notice")}.`);
  }
}
