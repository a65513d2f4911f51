import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { SEED } from "../support/arbitraries.js";
import { buyerPayment, ndjson } from "../support/events.js";
import { filesIn, ROOT } from "../support/folders.js";
import { project, verdictsOf } from "../support/projects.js";

const MINE = "template: mine\nversion: 1\nstages: [{ id: s, required: true, match: [{ event: app.done }] }]";
const listed = ({ receipts }) => receipts.map(({ run, template, operation }) => `${run} ${template} ${operation}`);

describe("the store", () => {
  it("holds the same bytes for the same input", async () => {
    const run = [...buyerPayment("a"), ...buyerPayment("b", "lost")];
    const [one, other] = [project({ run }), project({ run })];
    await Promise.all([one.run("build"), other.run("build")]);
    await other.run("build");
    expect(filesIn(one.store)).to.eql(filesIn(other.store));
  });

  it("keeps a second template beside the first, and leaves nothing stale after a rebuild", async () => {
    const { run, json, runPath, store } = project({ run: buyerPayment("before") }, { "mine.yaml": MINE });
    await run("build", "--template", "mine.yaml");
    writeFileSync(runPath("run"), ndjson(buyerPayment("after")));
    await run("build");
    expect(listed(await json("receipt", "list"))).to.eql(["run mine after", "run x402-buyer after"]);
    expect(Object.values(filesIn(store)).join()).not.to.contain('"operation_id":"before"');
  });

  it("is left as it was by a build that fails in its last run", async () => {
    const { run, runPath, store } = project({ 1: buyerPayment("a"), 2: buyerPayment("b") });
    await run("build", "--all");
    const before = filesIn(store);
    appendFileSync(runPath("1"), ndjson(buyerPayment("c")));
    appendFileSync(runPath("2"), "oops\n");
    expect((await run("build", "--all")).status).to.equal(1);
    expect(filesIn(store)).to.eql(before);
  });

  it("says when a run has grown, or a later one has not been built", async () => {
    const { run, runPath } = project({ 1: buyerPayment("a") });
    await run("build");
    appendFileSync(runPath("1"), ndjson(buyerPayment("b")));
    writeFileSync(runPath("2"), "");
    expect((await run("receipt", "show")).stderr).to.match(
      /1\.ndjson has grown[\s\S]*the latest run, 2, has not been built/,
    );
  });

  // Every later release must open this store, so it is never written again.
  it("opens a store of format 1", async () => {
    const { run } = project();
    const dir = join(ROOT, "test/store/fixtures/format-1");
    const { stdout, stderr } = await run("receipt", "show", "order-2", "--dir", dir);
    expect(stderr).to.equal("");
    expect(stdout).to.match(/PARTIAL {2}order-2[\s\S]*settled: 4000/);
    const { totals } = JSON.parse((await run("report", "--json", "--dir", dir)).stdout);
    expect(totals.map(({ state, amount }) => `${state} ${amount}`)).to.eql(["paid 5250", "unknown 900"]);
  });

  it("refuses a newer format by name", async () => {
    const { run, store } = project({ run: buyerPayment("a") });
    await run("build");
    const manifest = join(store, "run/manifest.json");
    writeFileSync(manifest, readFileSync(manifest, "utf8").replace('"format":1', '"format":99'));
    expect(await run("receipt", "show"))
      .to.include({ status: 1 })
      .and.to.have.property("stderr")
      .that.contains("format 99");
  });

  it("reports damage to any of its files rather than give a wrong answer, and a build repairs it", async () => {
    const original = project({ run: [...buyerPayment("a"), ...buyerPayment("b", "lost")] });
    await original.run("build");
    const ask = ({ run }) =>
      Promise.all([["list"], ["show"], ["show", "b"]].map((args) => run("receipt", ...args, "--json")));
    const right = (await ask(original)).map(({ stdout }) => stdout);
    const names = Object.keys(filesIn(original.store)).filter((name) => name.startsWith("run/"));
    const places = fc.sample(fc.nat(), { ...SEED, numRuns: 2 * names.length, unbiased: true });

    for (const [at, place] of places.entries()) {
      const copy = project();
      cpSync(original.cwd, copy.cwd, { recursive: true });
      const path = join(copy.store, names[at % names.length]);
      const bytes = readFileSync(path);
      bytes[place % (bytes.length - 1)] ^= 1;
      writeFileSync(path, at < names.length ? bytes : bytes.subarray(0, place % (bytes.length - 1)));
      const outcomes = await ask(copy);
      const reported = outcomes.map(({ stderr }) => /unreadable|damaged/.test(stderr));
      expect(reported, path).to.include(true);
      for (const [asked, { stdout }] of outcomes.entries()) if (!reported[asked]) expect(stdout).to.equal(right[asked]);
      if (at >= names.length) continue;
      await copy.run("build");
      expect(filesIn(copy.store)).to.eql(filesIn(original.store));
    }
  });
});

describe("receipt list and show", () => {
  const { run, json } = project({
    999: [...buyerPayment("pay"), ...buyerPayment("payroll", "lost")],
    1000: [...buyerPayment("order-1"), ...buyerPayment("order-2", "failed")],
  });
  before(() => run("build", "--all"));

  it("lists the oldest run first, with amount and state", async () => {
    const answer = await json("receipt", "list");
    expect(answer.receipts.map(({ run, operation }) => `${run} ${operation}`)).to.eql([
      "999 pay",
      "999 payroll",
      "1000 order-1",
      "1000 order-2",
    ]);
    expect(answer.receipts[0]).to.include.keys("path", "completeness", "template");
    expect(answer.unreadable).to.eql([]);
    expect((await run("receipt", "list")).stdout).to.match(/999 .* full\s+0\.01 USDC\s+paid\s+x402-buyer\s+pay\n/);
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
      /^0\.01 USDC {2}UNKNOWN\n\s+To\s+0x1{40}\n[\s\S]*Retry\s+Not safe[\s\S]*PARTIAL {2}payroll[\s\S]*✘ {2}settlement\s+missing/,
    );
  });

  it("exits 1 for an ambiguous prefix or nothing to show", async () => {
    for (const [args, message] of [
      [["order"], /ambiguous[\s\S]*order-2/],
      [["zzz"], /no stored operation/],
      [["--run", "7"], /no run "7"/],
    ]) {
      const { status, stderr } = await run("receipt", "show", ...args);
      expect(status).to.equal(1);
      expect(stderr).to.match(message);
    }
  });

  it("takes an empty store as an answer to list, but not to show", async () => {
    expect(await project().json("receipt", "list")).to.deep.include({ receipts: [], unreadable: [] });
    expect((await project().run("receipt", "show")).status).to.equal(1);
  });
});
