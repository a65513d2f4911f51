import {
  bookFlags,
  CommandError,
  jsonFlag,
  print,
  printJson,
  TraceCommand,
  withBook,
  withProgress,
} from "@haia-trace/kit";
import { parseEndpoints, rpcFromEnvironment, withoutUrls } from "@haia-trace/kit/rpc";
import { Args, Flags } from "@oclif/core";
import { CIRCLE_API_URL } from "../../api-access.js";
import { backfillLines, shortfallOf } from "../../backfill/lines.js";
import { namedTarget } from "../../backfill/operations.js";
import { TransactionsApi } from "../../backfill/transactions-api.js";
import { timeOf } from "../../normalize/fields.js";

export default class Backfill extends TraceCommand {
  static override summary = "Ask Circle and the chain about what no webhook told you.";
  static override description =
    "Asks Circle's API about each transfer that has no final state, with the key in CIRCLE_API_KEY, and reads the " +
    "finalized logs of each unresolved escrow through --rpc. A fact that also comes by webhook counts once.";
  static override strict = false;
  static override args = {
    operation: Args.string({
      description: "Only these: transaction ids, or escrows as BLOCKCHAIN:ADDRESS. They need not be in the book yet.",
      ignoreStdin: true,
    }),
  };
  static override flags = {
    rpc: Flags.string({
      summary: "A JSON-RPC endpoint for an escrow's chain. Repeat it for each chain.",
      description: "To keep a key out of your shell's history, put the values in HAIA_TRACE_RPC, with spaces between.",
      helpValue: "[BLOCKCHAIN=]URL",
      multiple: true,
      multipleNonGreedy: true,
    }),
    since: Flags.string({
      summary: "Also list Circle's transfers created since then, to find those that no webhook named.",
      helpValue: "DATE",
    }),
    all: Flags.boolean({ summary: "Also read the escrows that are resolved, which may have had deposits since." }),
    confirmations: Flags.integer({
      summary: "For a chain with no finalized block: believe a block once it is this deep, itself included.",
      min: 1,
      helpValue: "BLOCKS",
    }),
    "api-url": Flags.string({ summary: "Where Circle's API is.", default: CIRCLE_API_URL, helpValue: "URL" }),
    ...bookFlags,
    json: jsonFlag,
  };
  static override examples = [
    "CIRCLE_API_KEY=... <%= config.bin %> circle backfill --since 2027-01-01",
    "<%= config.bin %> circle backfill --rpc $ARC_RPC",
    "<%= config.bin %> circle backfill ARC-TESTNET:0x5fbdb2315678afecb367f032d93f642f64180aa3 --rpc $ARC_RPC --json",
  ];

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(Backfill);
    const apiKey = process.env.CIRCLE_API_KEY;
    const options = {
      named: (argv as string[]).map(namedTarget),
      all: flags.all,
      since: flags.since === undefined ? undefined : sinceTime(flags.since),
      api: apiKey ? new TransactionsApi(flags["api-url"], apiKey) : undefined,
      endpoints: parseEndpoints(flags.rpc ?? rpcFromEnvironment()),
      confirmations: flags.confirmations,
    };
    const { backfill } = await import("../../backfill/backfill.js");
    const result = await withBook(this.config, flags, (book) =>
      withProgress("Backfilling", (progress) => backfill(book, options, progress)),
    );
    await (flags.json ? printJson(result) : print(...backfillLines(result)));
    const shortfall = shortfallOf(result);
    if (shortfall) throw shortfall;
  }

  protected override async catch(error: Error): Promise<never> {
    throw withoutUrls(error);
  }
}

function sinceTime(text: string): string {
  const time = timeOf(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00:00Z` : text);
  if (time) return time;
  throw new CommandError("--since is not a date", { suggestion: "Write it as 2027-01-31 or 2027-01-31T09:00:00Z." });
}
