import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AxorumClient } from "@axorum/client";
import { expect } from "chai";
import { createLedgerClient, mintTransactionId } from "haia-trace/axorum";
import { agentUriOf } from "../../../plugins/axorum-mcp/dist/sandbox/issuer.js";
import { startSandbox } from "../../../plugins/axorum-mcp/dist/sandbox/sandbox.js";
import { cli, cliJson, spawnCli } from "../../support/cli.js";
import { tempDir } from "../../support/folders.js";
import { CASH, closedAfterEach, idFromName, payment, REAL_AGENT, SUPPLIES } from "./support.js";

describe("the Axorum sandbox", () => {
  const closing = closedAfterEach();
  const leg = (account: string, side: string, minor: unknown) => ({
    account,
    side,
    amount: { minor, currency: "USD" },
  });

  it("checks in order, as Axorum's own client sees it", async () => {
    const { config, ledger } = await closing(startSandbox());
    const sdk = new AxorumClient(config);
    const envelope = {
      agent: REAL_AGENT,
      attestation: "v4.public.AAAA",
      transaction: mintTransactionId(),
      policy: idFromName("pol", "old"),
      action: { action: "post", bindings: {} },
      entries: [leg(SUPPLIES, "Debit", "7"), leg(CASH, "Credit", 8n)],
      evidence: [],
      justification: "why",
    };
    const steps = [
      ["400 invalid_envelope", { entries: [leg(SUPPLIES, "Debit", 7n), leg(CASH, "Credit", 8n)] }],
      ["401 unknown_agent", { agent: config.agentUri }],
      ["403 attestation", { attestation: config.attestation }],
      ["409 stale_policy", { policy: ledger.policy }],
      ["422 substrate_rejected", { entries: [leg(SUPPLIES, "Debit", 7n), leg(CASH, "Credit", 7n)] }],
      ["Permitted", { policy: idFromName("pol", "old") }],
      ["Permitted", { justification: "another" }],
      ["409 transaction_reused", {}],
    ];
    for (const [expected, change] of steps) {
      const seen = await sdk.submitIntent(envelope).then(
        ({ verdict }) => verdict,
        ({ status, code }) => `${status} ${code}`,
      );
      expect(seen).to.equal(expected);
      Object.assign(envelope, change);
    }
    expect((await sdk.balance(SUPPLIES)).balance).to.equal(7n);
  });

  it("needs a capability for the action, or a whole-segment prefix of it", async () => {
    const { config, issuer } = await closing(startSandbox());
    const cases = { acme: "refused", "acme/pay-later": "refused", "acme/pay": "rejected", globex: "rejected" };
    for (const [capability, outcome] of Object.entries(cases)) {
      const attestation = await issuer.issue({ agent_uri: config.agentUri, capabilities: [capability] });
      const result = await createLedgerClient({ ...config, attestation }).submitIntent(
        payment("1", { action: "pay_later" }),
      );
      expect(result.outcome, capability).to.equal(outcome);
    }
  });

  it("hides one party's records and obligations from another", async () => {
    const { config, issuer } = await closing(startSandbox());
    const { transaction } = await createLedgerClient(config).submitIntent(payment("1", { action: "advance" }));
    const agentUri = agentUriOf("globex");
    const attestation = await issuer.issue({ agent_uri: agentUri, capabilities: ["globex"] });
    const rival = createLedgerClient({ ...config, agentUri, attestation });
    expect((await rival.transaction(transaction).catch((error) => error)).code).to.equal("unknown_transaction");
    expect((await rival.obligations()).pending).to.eql([]);
  });

  it("prints a working environment, and removes the token when stopped", async () => {
    const child = spawnCli(["axorum", "sandbox", "--json"]);
    await closing(Promise.resolve({ close: () => child.kill() }));
    const { env, accounts } = JSON.parse(String((await once(child.stdout, "data"))[0]));
    expect((await cliJson(["axorum", "balance", accounts.cash], { env })).balance).to.equal("1000000");
    child.kill("SIGINT");
    expect((await once(child, "exit"))[0]).to.equal(0);
    expect(existsSync(env.AXORUM_ATTESTATION_FILE)).to.equal(false);
  });

  it("places every problem in a world file", async () => {
    const world = [
      "parties: { acme: {} }",
      "accounts: { cash: { owner: acne, currency: USD, balance: 10.50 } }",
      "rules: [{ action: post, effect: oblige, up_to: 5 }]",
    ].join("\n");
    const { status, stderr } = await cli([
      "axorum",
      "sandbox",
      "--world",
      join(tempDir({ "w.yaml": world }), "w.yaml"),
    ]);
    expect(status).to.equal(1);
    expect(stderr)
      .to.match(/w\.yaml:2:\d+: .*did you mean "acme"/)
      .and.include("balance: must be a whole number");
    expect(stderr).to.include('"currency" is missing').and.include('"duty" is missing');
  });

  it("is the source of the pack's sample", async () => {
    const [{ receipts }] = (await cliJson(["sample", "axorum-intent"])).runs;
    const verdicts = receipts.map(({ completeness, money }) => `${completeness} ${money.state} ${money.network}`);
    const expected = ["full paid", "partial not_paid", "partial paid", "full paid", "partial unknown"];
    expect(verdicts).to.eql(expected.map((verdict) => `${verdict} axorum-sandbox`));
  });
});
