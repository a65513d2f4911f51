import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { TOKEN_SOURCE, USDC } from "../../../../examples/x402-agent/chain.js";
import { compile } from "../../../../examples/x402-agent/solidity.js";
import serveJobs from "../../../../plugins/x402/src/hooks/serve-jobs.js";
import { cli } from "../../../support/cli.js";
import { appDir, codeBlocks, runShell } from "../../../support/docs.js";
import { tempDir } from "../../../support/folders.js";
import { inBook } from "../support/books.js";
import { stopAll } from "../support/cleanup.js";
import { PERMIT2, startLedger } from "../support/ledger.js";
import { provider } from "../support/providers.js";
import { startSolanaLedger } from "../support/solana-world.js";
import { PAYER } from "../support/stubs.js";

/** Blocks are dated to the second, so the wallet's funding must not share one with its first payment. */
async function started(start) {
  const ledger = await start();
  await sleep(1000 - (Date.now() % 1000) + 10);
  const audit = async (url = ledger.chain.url, ...flags: string[]) => {
    const { wallets, ...outcome } = await ledger.command(
      "x402",
      "audit",
      "--wallet",
      ledger.wallet,
      "--rpc",
      url,
      ...flags,
    );
    return { ...outcome, ...wallets?.[0] };
  };
  const totals = () =>
    inBook(ledger.dir, async (book) =>
      (await book.totals()).map((total) => `${total.direction} ${total.state} ${total.amount}`),
    );
  return { ...ledger, audit, totals };
}

for (const [name, start, mechanisms] of [
  ["an EVM chain", startLedger, [{}, PERMIT2]],
  ["Solana", startSolanaLedger, [{}, {}]],
] as const) {
  describe(`x402 audit on ${name}`, () => {
    afterEach(stopAll);

    it("accounts for every transfer, and goes on from where it ended", async () => {
      const ledger = await started(start);
      await ledger.settle(await ledger.sign(2));
      const [leak, gift] = [await ledger.send(777n), await ledger.receive(5n)];
      await ledger.send(0n);
      await ledger.chain.pass(15);
      const first = await ledger.audit();
      expect(first).to.include({ status: 3, opening: "100000000", in: "5", out: "20777", difference: "0" });
      expect(first.closing).to.equal(String(await ledger.balance()));
      expect(first.unrecorded.map(({ direction, amount, reference }) => [direction, amount, reference])).to.eql([
        ["out", "777", leak],
        ["in", "5", gift],
      ]);
      expect(await ledger.findings()).to.eql(["unrecorded_transfer"]);

      await ledger.settle(await ledger.sign(1));
      await ledger.chain.pass(15);
      await ledger.send(1n);
      expect(await ledger.audit()).to.deep.include({ status: 0, opening: first.closing, out: "10000", unrecorded: [] });
      const again = await ledger.audit(
        undefined,
        "--since",
        new Date(Date.parse(first.opened_at) + 1000).toISOString(),
      );
      expect(again).to.deep.include({ status: 3, out: "30777", unrecorded: first.unrecorded });
      expect(await ledger.totals()).to.have.members(["out paid 30777", "in paid 5"]);
      const [balances] = await inBook(ledger.dir, (book) => book.recall("audited-balances"));
      expect(balances.closing).to.eql({ amount: first.closing, at: first.closed_at });
    });

    it("drops the finding, and counts once, when a receipt turns up", async () => {
      const ledger = await started(start);
      for (const option of mechanisms) await ledger.settle(await ledger.sign(1, option));
      await ledger.chain.pass(15);
      const aside = join(tempDir(), "run.ndjson");
      renameSync(ledger.path, aside);
      const since = new Date(Date.now() - 60_000).toISOString();
      expect((await ledger.audit(undefined, "--asset", "USDC", "--since", since)).status).to.equal(3);
      expect(await ledger.findings()).to.eql(["unrecorded_transfer", "unrecorded_transfer"]);

      renameSync(aside, ledger.path);
      await ledger.reconcile();
      expect(await ledger.states()).to.eql(["paid verified", "paid verified"]);
      expect(await ledger.findings()).to.eql([]);
      expect((await ledger.totals()).filter((total) => total.startsWith("out"))).to.eql(["out paid 20000"]);
    });
  });
}

describe("x402 audit", () => {
  afterEach(stopAll);

  it("sees a Solana account that was emptied and closed", async () => {
    const ledger = await started(startSolanaLedger);
    await ledger.settle(await ledger.sign(1));
    await ledger.send(await ledger.balance());
    await ledger.chain.closeAccount(ledger.payer);
    await ledger.chain.pass(15);
    const audit = await ledger.audit();
    expect(audit).to.include({ status: 3, opening: "100000000", closing: "0", difference: "0" });
    expect(audit.unrecorded.map(({ amount }) => amount)).to.eql(["99990000"]);
  });

  it("is not fooled by a look-alike token, a payment's nonce on other terms, or its transaction", async () => {
    const ledger = await started(startLedger);
    const { abi, code } = compile(TOKEN_SOURCE, "Token");
    await ledger.chain.client.setCode({ address: PAYER, bytecode: code });
    await ledger.call(PAYER, abi, "mint", [ledger.wallet, 9n]);
    await ledger.call(PAYER, abi, "transfer", [USDC, 9n]);
    const [diverted, covering] = await ledger.sign(2);
    const authorization = { ...diverted.payload.authorization, to: PAYER };
    await ledger.settle([{ payload: { authorization, signature: await ledger.signAuthorization(authorization) } }]);
    await ledger.settle([covering, ...(await ledger.signUntraced(1))]);
    await ledger.chain.pass(1);
    const { unrecorded, out } = await ledger.audit();
    expect([out, unrecorded.length]).to.eql(["30000", 2]);
    expect((await ledger.findings()).filter((kind) => kind === "unrecorded_transfer")).to.have.length(2);
  });

  it("keeps equal Permit2 transfers of one transaction apart, until the second one's receipt turns up", async () => {
    const ledger = await started(startLedger);
    const [first] = await ledger.sign(1, PERMIT2);
    const early = readFileSync(ledger.path);
    await ledger.settle([first, ...(await ledger.sign(1, PERMIT2))]);
    const whole = readFileSync(ledger.path);
    writeFileSync(ledger.path, early);
    await ledger.chain.pass(1);
    await ledger.audit();
    expect([await ledger.totals(), await ledger.findings()]).to.eql([["out paid 20000"], ["unrecorded_transfer"]]);
    writeFileSync(ledger.path, whole);
    await ledger.reconcile();
    expect([await ledger.totals(), await ledger.findings()]).to.eql([["out paid 20000"], []]);
  });

  it("says when the sum is off or cannot be checked, and reads that stretch again", async () => {
    const ledger = await started(startLedger);
    await ledger.settle(await ledger.sign(1));
    await ledger.chain.pass(1);
    const through = async (quirks) => ledger.audit((await provider(ledger.chain.url, quirks)).url);
    const withoutLogs = ({ method }, result) => (method === "eth_getLogs" ? [] : result);
    expect(await through({ edit: withoutLogs })).to.include({ status: 3, difference: "-10000" });
    expect(await through({ firstBlock: 20 })).to.include({ status: 1, closing: null });

    await ledger.receive(1n);
    const shallow = await through({ firstState: Number(await ledger.chain.client.getBlockNumber()) - 5 });
    expect(shallow).to.include({ status: 0, opening: null, out: "10000", closing: "99990000", difference: null });
    expect(shallow.not_checked).to.include("does not keep a balance");
  });

  it("says what it needs", async () => {
    const ledger = await startLedger();
    const cases: [string[], string][] = [
      [["--wallet", ledger.wallet], "--asset and --since"],
      [["--wallet", ledger.wallet, "--asset", "USDC"], "Give --since DATE"],
      [["--wallet", ledger.wallet, "--asset", "USCD"], "neither an address nor a symbol"],
      [["--wallet", ledger.wallet, "--since", "2026-02-30"], "is not a date"],
      [["--wallet", `${ledger.wallet}secret`], "is not an address"],
    ];
    for (const [args, message] of cases) {
      const { status, stderr } = await cli(["x402", "audit", "--dir", ledger.dir, "--rpc", ledger.chain.url, ...args]);
      expect(status).to.equal(1);
      expect(stderr).to.include(message).and.not.include("secret");
    }
  });

  it("runs as docs/chain.md shows, and then as the jobs of serve", async () => {
    const ledger = await started(startLedger);
    await ledger.settle(await ledger.sign(1));
    await ledger.chain.pass(1);
    const env = { RPC_URL: ledger.chain.url, WALLET: ledger.wallet, HAIA_TRACE_DIR: ledger.dir };
    const { stdout } = await runShell(codeBlocks("docs/chain.md", "sh").join(""), { cwd: appDir(), env });
    expect(stdout).to.match(
      /1 +paid +the transfer is on the chain[\s\S]*Out, with receipts +0\.01 test USDC[\s\S]*agrees/,
    );

    await ledger.settle(await ledger.sign(1));
    await ledger.send(3n);
    await ledger.chain.pass(1);
    expect(await serveJobs()).to.eql([]);
    process.env.HAIA_TRACE_RPC = ledger.chain.url;
    const jobs = await serveJobs();
    delete process.env.HAIA_TRACE_RPC;
    for (const job of jobs) await inBook(ledger.dir, (book) => job.run(book, new AbortController().signal));
    expect([await ledger.states(), await ledger.findings()]).to.eql([
      Array(2).fill("paid verified"),
      ["unrecorded_transfer"],
    ]);
  });
});
