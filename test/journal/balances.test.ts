import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { openBook } from "haia-trace/book";
import { month, trade, USDC, WALLET } from "../filters/month.js";
import { stopAll } from "../plugins/x402/support/cleanup.js";
import { startLedger } from "../plugins/x402/support/ledger.js";
import { cli } from "../support/cli.js";
import { hledgerBalances, itWith, runProgram } from "./programs.js";

const OURS = `Assets:Wallets:Base:${WALLET}`;
const TRADES = [
  trade("before-the-audit", { at: "2026-11-01T09:00:00Z", amount: "7000000" }),
  trade("november", { at: "2026-11-20T09:00:00Z", amount: "1000000" }),
  trade("top-up", { at: "2026-12-01T09:00:00Z", direction: "in", payer: "bank", payee: WALLET, amount: "20000000" }),
  trade("doubtful", { at: "2026-12-02T09:00:00Z", state: "unknown", amount: "500000" }),
  trade("just-before", { at: "2026-12-10T11:59:58Z", amount: "2000000" }),
  trade("same-day", { at: "2026-12-10T18:00:00Z", amount: "4000000" }),
  trade("later", { at: "2026-12-11T09:00:00Z", amount: "8000000" }),
];

/** The wallet held 100 USDC on 15 November, and `closing` at noon on 10 December. */
async function audited(closing: string, files = {}) {
  const books = month({ a: TRADES }, files);
  const audit = {
    wallet: WALLET,
    network: USDC.network,
    asset: USDC.asset.toLowerCase(),
    opening: { amount: "100000000", at: "2026-11-15T00:00:00.000Z" },
    closing: { amount: closing, at: "2026-12-10T12:00:00.000Z" },
  };
  const book = await openBook(join(books.cwd, ".trace"));
  await book.write((writer) => writer.remember("audited-balances", [audit]));
  await book.close();
  return books;
}

describe("journals of an audited wallet", () => {
  const programs = [
    ["hledger", "a.journal", (file) => runProgram("hledger", "-f", file, "--strict", "check")],
    ["bean-check", "a.beancount", (file) => runProgram("bean-check", file)],
  ] as const;
  for (const [program, file, check] of programs) {
    itWith(program, `${program} passes the chain's balance, and fails one unit more`, async () => {
      for (const [closing, status] of [
        ["117000000", 0],
        ["117000001", 1],
      ]) {
        const { cwd, run } = await audited(closing);
        const { stderr } = await run("report", "--out", file);
        const outcome = check(join(cwd, file));
        expect(outcome.status, outcome.output).to.equal(status);
        expect(stderr.includes("differs from the entries by 0.000001 USDC")).to.equal(status === 1);
      }
    });
  }

  itWith("hledger", "opens a later period at its own balance, and allows for a payment in flight", async () => {
    const { cwd, run } = await audited("119000000");
    await run("report", "--since", "2026-12-01", "--out", "a.journal");
    // Ledger checks an assertion at its place in the file.
    expect(readFileSync(join(cwd, "a.journal"), "utf8")).to.match(/ref-same-day[\s\S]* = 113\.0+ USDC[\s\S]*ref-later/);
    expect(hledgerBalances(join(cwd, "a.journal"))).to.include({
      [OURS]: "105 USDC",
      "Equity:Opening-Balances": "-99 USDC",
    });
  });

  it("asserts nothing over part of the wallet's movements, or a period with no audit", async () => {
    const { run } = await audited("117000000");
    const cases = [[], ["--direction", "out"], ["--until", "2026-12-09"], ["--no-balances"]];
    const outcomes = await Promise.all(cases.map((flags) => run("report", "--format", "journal", ...flags)));
    expect(outcomes.map(({ stdout }) => stdout.match(/Opening balance|Audited balance/g)?.length ?? 0)).to.eql([
      2, 0, 0, 0,
    ]);
  });
});

describe("a journal after `x402 audit`", () => {
  after(stopAll);

  itWith("hledger", "ends on the local chain's own balance, with the transfers that had no receipt", async () => {
    const ledger = await startLedger();
    // Blocks are dated to the second, so the wallet's funding must not share one with its first payment.
    await sleep(1010);
    await ledger.settle(await ledger.sign(2));
    await ledger.send(777n);
    await ledger.receive(5n);
    await ledger.chain.pass(15);
    await ledger.command("x402", "audit", "--wallet", ledger.wallet, "--rpc", ledger.chain.url);

    const file = join(ledger.dir, "a.journal");
    const { stderr } = await cli(["report", "--test", "--dir", ledger.dir, "--out", file]);
    expect(stderr).not.to.include("differs");
    expect(readFileSync(file, "utf8")).to.include('= 99.979228 "TEST-USDC"');
    expect(String(await ledger.balance())).to.equal("99979228");
    expect(hledgerBalances(file)).to.include({ "Expenses:Payments": "0.020777 TEST-USDC" });
  });
});
