import { alignColumns, bookFlags, jsonFlag, print, printJson, safeText, TraceCommand, withBook } from "@haia-trace/kit";
import { listKeys } from "../../keys/keys.js";

export default class KeyList extends TraceCommand {
  static override summary = "List the keys of `serve`, without their secrets.";
  static override flags = { json: jsonFlag, ...bookFlags };
  static override examples = ["<%= config.bin %> key list"];

  async run(): Promise<void> {
    const { flags } = await this.parse(KeyList);
    const keys = await withBook(this.config, flags, (book) => listKeys(book.database), { onlyReads: true });
    if (flags.json) return printJson({ keys });
    if (keys.length === 0) return print("No keys yet. `haia-trace key create --scope ingest` makes one.");
    const rows = keys.map(({ id, scope, witness, created_at, revoked_at, name }) => [
      id,
      witness ? `${scope}, witness` : scope,
      created_at.slice(0, 10),
      revoked_at?.slice(0, 10) ?? "-",
      safeText(name ?? ""),
    ]);
    await print(...alignColumns([["ID", "SCOPE", "CREATED", "REVOKED", "NAME"], ...rows]));
  }
}
