import { CommandError, counted, print, printJson, warnOfCaveats, withBook, withProgress } from "@haia-trace/kit";
import { Flags } from "@oclif/core";
import type { Audit as WalletAudit } from "../../audit/audit.js";
import { ChainCommand, chainFlags } from "../../chain/command.js";

export default class Audit extends ChainCommand {
  static override summary = "Match every transfer of a wallet to a receipt, and check the sum against the chain.";
  static override description =
    "A transfer with no receipt is added to the book, and an outgoing one is a finding. Exits 3 if money left with no receipt, or the sum is off. A later audit goes on from where the last one ended.";
  static override flags = {
    wallet: Flags.string({ summary: "The wallets to audit.", helpValue: "ADDRESS", multiple: true, required: true }),
    asset: Flags.string({
      summary: "A token's address or symbol. By default, those that the wallet has paid or been paid in.",
      helpValue: "ASSET",
      multiple: true,
    }),
    since: Flags.string({
      summary: "Start here, and not at the wallet's first receipt or the end of the last audit.",
      helpValue: "DATE",
    }),
    ...chainFlags,
  };
  static override examples = [
    "<%= config.bin %> x402 audit --wallet $WALLET --rpc https://mainnet.base.org",
    "<%= config.bin %> x402 audit --wallet $WALLET --rpc $SOLANA_RPC --asset USDC --since 2026-12-01 --json",
  ];

  async run(): Promise<void> {
    const { flags } = await this.parse(Audit);
    const rpc = this.endpoints(flags.rpc, "an audit");
    const { connect } = await import("../../reconcile/connect.js");
    const { parseSince, planAudits } = await import("../../audit/plan.js");
    const { auditHolding } = await import("../../audit/audit.js");
    const { auditLines, auditsJson, doubtIn, leakIn } = await import("../../audit/render.js");
    const since = flags.since === undefined ? undefined : parseSince(flags.since);
    const request = { wallets: flags.wallet, assets: flags.asset, since };

    await withBook(this.config, flags, async (book) => {
      const audits: WalletAudit[] = [];
      const [unusable] = await withProgress("Auditing", async (progress) => {
        const chains = await connect({ rpc, confirmations: flags.confirmations, onWait: progress });
        const report = ({ holding, moved }: WalletAudit): void =>
          progress(`Auditing ${holding.wallet}: ${counted(moved.in.count + moved.out.count, "transfer")}`);
        for (const plan of await book.read((view) => planAudits(view, book.glossary, chains, request))) {
          audits.push(await auditHolding(book, chains, plan, report));
        }
        return chains.unusable;
      });
      warnOfCaveats(await book.caveats());
      if (flags.json) await printJson(auditsJson(audits));
      else await print(audits.map((audit) => auditLines(audit, book.glossary).join("\n")).join("\n\n"));
      const failure = leakIn(audits) ?? doubtIn(audits) ?? (unusable && new CommandError(unusable.reason));
      if (failure) throw failure;
    });
  }
}
