import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { buyerPayment } from "../support/events.js";
import { project, verdictsOf } from "../support/projects.js";

const listed = ({ receipts }) => receipts.map(({ run, template, operation }) => `${run} ${template} ${operation}`);

describe("receipt list and show", () => {
  const { run, json } = project({
    999: [...buyerPayment("pay"), ...buyerPayment("payroll", "lost")],
    1000: [...buyerPayment("order-1"), ...buyerPayment("order-2", "failed")],
  });

  it("lists the oldest run first, with amount and state", async () => {
    const answer = await json("receipt", "list");
    expect(answer.receipts.map(({ run, operation }) => `${run} ${operation}`)).to.eql([
      "999 pay",
      "999 payroll",
      "1000 order-1",
      "1000 order-2",
    ]);
    expect(answer.receipts[0]).to.include.keys("runs", "completeness", "template");
    expect(answer.unreadable).to.eql([]);
    expect((await run("receipt", "list")).stdout).to.match(/999 .* full\s+0\.01 test USDC\s+paid\s+x402-buyer\s+pay\n/);
  });

  it("filters by run, status and money", async () => {
    expect(listed(await json("receipt", "list", "--run", "1000", "--status", "full"))).to.eql([
      "1000 x402-buyer order-1",
    ]);
    expect(listed(await json("receipt", "list", "--run", "999", "--money", "unknown"))).to.eql([
      "999 x402-buyer payroll",
    ]);
  });

  it("shows the latest run by default", async () => {
    const answer = await json("receipt", "show");
    expect([answer.run, verdictsOf(answer.receipts)]).to.eql(["1000", ["order-1 full", "order-2 partial"]]);
  });

  it("finds an operation in any run, by its whole id or a prefix", async () => {
    expect(verdictsOf((await json("receipt", "show", "pay")).receipts)).to.eql(["pay full"]);
    expect(verdictsOf((await json("receipt", "show", "payr")).receipts)).to.eql(["payroll partial"]);
  });

  it("leads with the money, and says whether a retry is safe", async () => {
    const { stdout } = await run("receipt", "show", "payroll");
    expect(stdout).to.match(
      /^0\.01 test USDC {2}UNKNOWN\n\s+To\s+0x1{40}\n[\s\S]*Retry\s+Not safe[\s\S]*PARTIAL {2}payroll[\s\S]*✘ {2}settlement\s+missing/,
    );
  });

  it("exits 1 for an ambiguous prefix or nothing to show", async () => {
    for (const [args, message] of [
      [["order"], /ambiguous[\s\S]*order-2/],
      [["zzz"], /no stored operation/],
      [["--run", "7"], /run "7"/],
    ]) {
      const { status, stderr } = await run("receipt", "show", ...args);
      expect(status).to.equal(1);
      expect(stderr).to.match(message);
    }
  });

  it("takes an empty book as an answer to list, but not to show", async () => {
    expect(await project().json("receipt", "list")).to.deep.include({ receipts: [], unreadable: [] });
    const empty = project();
    expect((await empty.run("receipt", "show")).status).to.equal(1);
    expect(existsSync(join(empty.cwd, ".trace"))).to.equal(false);
  });

  it("shows the latest of the operations that several runs call by one id, and names the others", async () => {
    const { run } = project({ 1: buyerPayment("op-1"), 2: buyerPayment("op-1", "lost") });
    const { stdout, stderr } = await run("receipt", "show", "op-1", "--json");
    expect(verdictsOf(JSON.parse(stdout).receipts)).to.eql(["op-1 partial"]);
    expect(stderr).to.contain("also in 1");
  });
});
