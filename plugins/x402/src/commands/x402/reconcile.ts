import {
  CommandError,
  chooseRunFiles,
  dirFlag,
  jsonFlag,
  print,
  printJson,
  TraceCommand,
  withProgress,
} from "@haia-trace/kit";
import { Args, Flags } from "@oclif/core";

const URL_IN_TEXT = /\b(?:https?|wss?):\/\/\S+/gi;

export default class Reconcile extends TraceCommand {
  static override summary = "Ask the chain whether each x402 payment moved, and add the answers to its run.";
  static override description =
    "Reads the latest run unless you name files. Build again afterwards: an unknown payment becomes a verified paid or not paid. It only reads the chain, and running it twice adds nothing new.";
  static override strict = false;
  static override args = {
    file: Args.string({ description: "Run files, or the ids of runs in DIR/events.", ignoreStdin: true }),
  };
  static override flags = {
    rpc: Flags.string({
      summary: "An Ethereum JSON-RPC endpoint. Repeat it for each network.",
      description:
        "With NETWORK, an endpoint that serves another chain is refused. To keep a key out of your shell's history, put the values in HAIA_TRACE_RPC, with spaces between them.",
      helpValue: "[NETWORK=]URL",
      multiple: true,
      multipleNonGreedy: true,
    }),
    confirmations: Flags.integer({
      summary: "Believe a block once the chain is this many blocks long from it, itself included.",
      default: 12,
      min: 0,
      helpValue: "BLOCKS",
    }),
    all: Flags.boolean({ summary: "Reconcile every run in DIR/events." }),
    dir: dirFlag,
    json: jsonFlag,
  };
  static override examples = [
    "<%= config.bin %> x402 reconcile --rpc https://mainnet.base.org",
    "<%= config.bin %> x402 reconcile --all --rpc eip155:8453=$BASE_RPC --rpc eip155:137=$POLYGON_RPC",
    "<%= config.bin %> x402 reconcile seller.ndjson --rpc http://127.0.0.1:8545 --confirmations 1 --json",
  ];

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(Reconcile);
    const paths = chooseRunFiles({ files: argv as string[], all: flags.all, dir: flags.dir });
    const endpoints = flags.rpc ?? process.env.HAIA_TRACE_RPC?.match(/\S+/g);
    if (!endpoints) {
      throw new CommandError("reconciling needs an endpoint", { suggestion: "Give --rpc URL, or set HAIA_TRACE_RPC." });
    }
    const { reconcile, reconciledJson, renderReconciled, shortfallOf } = await import("../../reconcile/index.js");

    const runs = await withProgress("Reconciling", (progress) =>
      reconcile(paths, endpoints, flags.confirmations, progress),
    );
    await (flags.json ? printJson(reconciledJson(runs)) : print(...renderReconciled(runs)));
    const shortfall = shortfallOf(runs);
    if (shortfall) throw shortfall;
  }

  /** A URL given to a misspelt flag, or in place of a file, would be quoted back with its key. */
  protected override async catch(error: Error): Promise<never> {
    error.message = error.message.replace(URL_IN_TEXT, "[URL]");
    error.stack = error.stack?.replace(URL_IN_TEXT, "[URL]");
    throw error;
  }
}
