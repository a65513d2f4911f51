import { join } from "node:path";
import { expect } from "chai";
import { createLedgerClient } from "haia-trace/axorum";
import { appDir, codeBlocks, runExample, runShell } from "../../support/docs.js";
import { tempDir } from "../../support/folders.js";
import { closedAfterEach, commitThenDrop, startLedger } from "./support.js";

const PAGE = "docs/axorum.md";

describe(PAGE, () => {
  const closing = closedAfterEach();

  it("has commands that run", async () => {
    const ledger = await closing(startLedger());
    const cwd = appDir({ "invoice.yaml": codeBlocks(PAGE, "yaml")[0] });
    const { stdout } = await runShell(codeBlocks(PAGE, "sh").join("\n"), { cwd, env: ledger.env });
    expect(stdout).to.include("cleared to pay");
    expect(ledger.spent()).to.equal(26_500n);
  });

  it("has a library example that survives a lost answer", async () => {
    const ledger = await closing(startLedger());
    ledger.faults.push(commitThenDrop);
    const { stdout } = await runExample(codeBlocks(PAGE, "js")[0], { env: ledger.env });
    expect(stdout).to.include("Posted.");
    expect(ledger.spent()).to.equal(12_000n);
  });

  it("has a world that does what its comments say", async () => {
    const world = join(tempDir({ "world.yaml": codeBlocks(PAGE, "yaml")[1] }), "world.yaml");
    const { config, sandbox } = await closing(startLedger({ world }));
    const client = createLedgerClient(config);
    const judged = async (action: string, minor: string) => {
      const amount = { minor, currency: "EUR" };
      const entries = [
        { account: "acc_2n4kqx21g5bty927z2tj955css", side: "Debit", amount },
        { account: sandbox.ids.accounts.bank, side: "Credit", amount },
      ];
      const { verdict, code } = await client.submitIntent({ action, entries, justification: "why" });
      return verdict ?? code;
    };
    const answers = [await judged("buy", "20000"), await judged("buy", "20001"), await judged("wire", "1")];
    expect(answers).to.eql(["Permitted", "ForbiddenRecorded", "attestation"]);
  });
});
