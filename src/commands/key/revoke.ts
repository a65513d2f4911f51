import { bookFlags, jsonFlag, print, printJson, TraceCommand, withBook } from "@haia-trace/kit";
import { Args } from "@oclif/core";
import { revokeKey } from "../../keys/keys.js";

export default class KeyRevoke extends TraceCommand {
  static override summary = "End a key at once, on every replica of `serve`.";
  static override description = "Browsers that signed in with it are signed out. The events that it sent stay.";
  static override args = { id: Args.string({ description: "The key's id, or the key itself.", required: true }) };
  static override flags = { json: jsonFlag, ...bookFlags };
  static override examples = ["<%= config.bin %> key revoke 3f9a1c20b7de"];

  async run(): Promise<void> {
    const { args, flags } = await this.parse(KeyRevoke);
    const key = await withBook(this.config, flags, (book) => revokeKey(book.database, args.id.trim()));
    await (flags.json ? printJson(key) : print(`Revoked the ${key.scope} key ${key.id}.`));
  }
}
