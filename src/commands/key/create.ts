import {
  bookFlags,
  CommandError,
  jsonFlag,
  print,
  printJson,
  TraceCommand,
  withBook,
  writeStderr,
} from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import { createKey } from "../../keys/keys.js";
import { SCOPES } from "../../keys/scopes.js";

export default class KeyCreate extends TraceCommand {
  static override summary = "Make a key for `serve`, and print it once.";
  static override description =
    "An ingest key sends events, a read key reads the page, the API and the metrics, " +
    "and an admin key does both and closes findings. Only the key's hash is kept.";
  static override flags = {
    scope: Flags.option({ summary: "What the key may do.", options: SCOPES, required: true })(),
    witness: Flags.boolean({ summary: "Let it send the events that make money verified. Never give it to an agent." }),
    name: Flags.string({ summary: "A label for `key list`.", helpValue: "NAME" }),
    json: jsonFlag,
    ...bookFlags,
  };
  static override examples = [
    "<%= config.bin %> key create --scope ingest --name agents",
    "<%= config.bin %> key create --scope ingest --witness --name circle-webhooks",
    "<%= config.bin %> key create --scope read --name prometheus --json",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(KeyCreate);
    const { scope, witness = false, name } = flags;
    if (witness && scope === "read") {
      throw new CommandError("a read key sends no events, so it cannot be a witness", {
        suggestion: "Use --scope ingest, or leave --witness out.",
      });
    }
    const made = await withBook(this.config, flags, (book) => createKey(book.database, { scope, witness, name }));
    if (flags.json) return printJson(made);
    await print(made.key);
    writeStderr(`Keep this ${scope} key now: it is not shown again. \`haia-trace key revoke ${made.id}\` ends it.`);
  }
}
