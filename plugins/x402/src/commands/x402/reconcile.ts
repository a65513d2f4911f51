import { CommandError, eventsDir, print, printJson, warnOfCaveats, withBook, withProgress } from "@haia-trace/kit";
import { Args, Flags } from "@oclif/core";
import { ChainCommand, chainFlags } from "../../chain/command.js";

export default class Reconcile extends ChainCommand {
  static override summary = "Ask the chain whether each open x402 payment moved, and add the answers to the book.";
  static override description =
    "Asks about every open payment in the book, unless you name runs. An unknown payment becomes a verified paid or not paid. It only reads the chain, and running it twice adds nothing new.";
  static override strict = false;
  static override args = {
    file: Args.string({ description: "Run files, or the ids of runs in DIR/events.", ignoreStdin: true }),
  };
  static override flags = {
    all: Flags.boolean({ summary: "Name every run in DIR/events, which also lists the payments already decided." }),
    ...chainFlags,
  };
  static override examples = [
    "<%= config.bin %> x402 reconcile --rpc https://mainnet.base.org",
    "<%= config.bin %> x402 reconcile --rpc eip155:8453=$BASE_RPC --rpc solana=$SOLANA_RPC",
    "<%= config.bin %> x402 reconcile seller.ndjson --rpc http://127.0.0.1:8545 --confirmations 1 --json",
  ];

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(Reconcile);
    const names = argv as string[];
    if (names.length > 0 && flags.all) {
      throw new CommandError("--all cannot be used with file names", { suggestion: "Give one or the other." });
    }
    const { runsInFolder, runsNamed } = await import("@haia-trace/book/upkeep");
    const runs = flags.all ? runsInFolder(flags.dir) : names.length > 0 ? runsNamed(flags.dir, names) : undefined;
    const rpc = this.endpoints(flags.rpc, "reconciling");
    const { connect } = await import("../../reconcile/connect.js");
    const { reconcileBook, reconcileRuns } = await import("../../reconcile/runs.js");
    const { ReconcileSummary } = await import("../../reconcile/summary.js");

    const summary = new ReconcileSummary(flags.json);
    const shortfall = await withBook(this.config, flags, async (book) => {
      if (names.length === 0 && (await book.latestRun()) === undefined) {
        throw new CommandError(`there are no runs in ${eventsDir(flags.dir)}`, {
          suggestion: "Name a run file, or set --dir.",
        });
      }
      const chains = await withProgress("Reconciling", async (progress) => {
        const chains = await connect({ rpc, confirmations: flags.confirmations, onWait: progress });
        const work = { book, chains, summary, progress };
        await (runs ? reconcileRuns(work, runs) : reconcileBook(work));
        return chains;
      });
      const caveats = await book.caveats();
      warnOfCaveats(caveats);
      return summary.shortfall(chains, caveats);
    });
    await (flags.json ? printJson(summary.json()) : print(...summary.lines(runs !== undefined)));
    if (shortfall) throw shortfall;
  }
}
