import { spawn } from "node:child_process";
import { expect } from "chai";
import { cleanEnv, cliJson, outcomeOf } from "../../support/cli.js";
import { ROOT } from "../../support/folders.js";
import { SIDES, verdictOf } from "./support/receipts.js";

describe("the x402 demo and samples", () => {
  it("shows a plain agent pay twice and a guarded one once, finds a leak, and ends by itself", async () => {
    const demo = spawn(process.execPath, ["--import=tsx", "examples/x402-agent/run.ts"], {
      cwd: ROOT,
      env: cleanEnv(),
    });
    const { status, stdout, stderr } = await outcomeOf(demo);
    expect(status, stderr).to.equal(0);
    expect(stdout).to.match(/try 2: 200 [\s\S]*try 2: already_paid[\s\S]*plain +0\.98 USDC\n +guarded +0\.99 USDC/);
    expect(stdout).to.match(/3 payments, 3 verified[\s\S]*Paid more than once[\s\S]*2 charges for \S+\/plain/);
    expect(stdout).to.match(/Out, with receipts +0\.02 .*\n +Out, with none +0\.25 .*\n +Closing balance +0\.73 /);
  });

  it("has a sample for each side, of the same three payments", async () => {
    const samples = await Promise.all(
      SIDES.map(async (side) => (await cliJson(["sample", `x402-${side}`])).runs[0].receipts),
    );
    expect(samples[0].map(verdictOf)).to.eql(["full paid verified", "partial not_paid verified", "partial unknown"]);
    const [buyer, ...others] = samples.map((receipts) => receipts.map(({ money }) => money.payment_id));
    expect(others).to.eql([buyer, buyer]);
  });
});
