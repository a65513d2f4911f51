import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { cli, spawnCli } from "../support/cli.js";
import { buyerPayment, event, ndjson } from "../support/events.js";
import { ROOT } from "../support/folders.js";
import { project, verdictsOf } from "../support/projects.js";

const SIGNED =
  "template: signed\nversion: 1\nstages: [{ id: s, required: true, match: [{ event: x402.payment.submitted }] }]\n";
const mixed = () => [...buyerPayment("paid-1"), ...buyerPayment("paid-2"), ...buyerPayment("lost", "lost")];

describe("build", () => {
  it("builds the latest run, and prints counts, what needs attention and the money", async () => {
    const { stdout, stderr, status } = await project({ 999: buyerPayment("old"), 1000: mixed() }).run("build");
    expect([status, stderr]).to.eql([0, ""]);
    expect(stdout).to.match(/Built run 1000: 3 receipts from 8 events\n\s+x402-buyer\s+2 full\s+1 partial/);
    expect(stdout).to.match(/Needs attention\n\s+partial\s+0\.01 test USDC\s+unknown\s+x402-buyer\s+lost/);
    expect(stdout).to.match(
      /paid\s+0\.02 test USDC.*Base Sepolia.*2 payments, 0 verified\n\s+unknown\s+0\.01 test USDC/,
    );
  });

  it("stays within two screens however much is wrong", async () => {
    const run = Array.from({ length: 500 }, (_, at) => [
      ...buyerPayment(`op-${at}`, "failed"),
      event(`app.t${at}`, {}, { context_id: `u${at}` }),
    ]);
    expect((await project({ run: run.flat() }).run("build")).stdout.split("\n").length).to.be.below(50);
  });

  it("builds runs one by one, or with --join as one", async () => {
    const [creating, submitted, responded] = buyerPayment("op");
    const { json } = project({ 1: [creating, submitted], 2: [responded] });
    const answer = async (...flags) =>
      (await json("build", ...flags)).runs.map(({ run, receipts }) => [run, ...verdictsOf(receipts)]);
    expect(await answer("--all")).to.eql([
      ["1", "op partial"],
      ["2", "op partial"],
    ]);
    expect(await answer("--all", "--join")).to.eql([["1+2", "op full"]]);
  });

  it("refuses two files with one name", async () => {
    const { status, stderr } = await project({}, { "a/run.ndjson": "", "b/run.ndjson": "" }).run(
      "build",
      "a/run.ndjson",
      "b/run.ndjson",
    );
    expect(status).to.equal(1);
    expect(stderr).to.contain("have the same name");
  });

  it("uses every template that applies, and counts the operations that none claims", async () => {
    const stray = event("app.order.placed", {}, { context_id: "stray" });
    const files = { ".trace/templates/signed.yml": `${SIGNED}applies_to: [{ event: "x402.*" }]` };
    const shop = project({ run: [...buyerPayment("op"), stray] }, files);
    const [run] = (await shop.json("build")).runs;
    expect((await shop.run("receipt", "list")).stderr).to.contain("1 operation that no template claims");
    expect(run.receipts.map(({ operation }) => operation.template)).to.eql(["signed", "x402-buyer"]);
    expect(run.unclaimed).to.eql({ operations: 1, event_types: { "app.order.placed": 1 } });
  });

  it("shows a template the whole operation, though only a later event makes it apply", async () => {
    const files = { ".trace/templates/signed.yml": `${SIGNED}applies_to: [{ event: x402.payment.responded }]` };
    const [run] = (await project({ run: buyerPayment("op") }, files).json("build")).runs;
    expect(run.receipts[0]).to.nested.include({ "operation.template": "signed", completeness: "full" });
  });

  it("looks for a name in the project first, then in the packs, and takes a path", async () => {
    const { json } = project({ run: mixed() }, { ".trace/templates/x402-seller.yaml": SIGNED, "mine.yaml": SIGNED });
    const origins = ["x402-seller", "x402-buyer", "./mine.yaml"].map(
      async (name) => (await json("build", "--template", name)).template.origin,
    );
    expect(await Promise.all(origins)).to.eql(["local", "builtin", "file"]);
  });

  it("fails on an invalid project template rather than fall back to the pack's", async () => {
    const { run } = project(
      { run: mixed() },
      { ".trace/templates/x402-buyer.yaml": `${SIGNED}exception: [x402.settle.failed]` },
    );
    for (const { status, stderr } of [await run("build"), await run("build", "--template", "x402-buyer")]) {
      expect(status).to.equal(1);
      expect(stderr).to.match(/x402-buyer\.yaml:4:1: .*did you mean "exceptions"/);
    }
  });

  it("narrows with --status what is shown, not what is stored", async () => {
    const { json } = project({ run: mixed() });
    const [{ assembled, receipts }] = (await json("build", "--status", "partial")).runs;
    expect([assembled, verdictsOf(receipts)]).to.eql([3, ["lost partial"]]);
    expect((await json("receipt", "list")).receipts).to.have.length(3);
  });

  const checks = {
    "": buyerPayment("op"),
    "no receipts": [],
    "1 partial receipt": mixed(),
    "1 torn line": `${ndjson(buyerPayment("op"))}{"event_id":"cut`,
    "1 unclaimed operation": [...buyerPayment("paid"), event("app.order.placed")],
  };
  for (const [failure, run] of Object.entries(checks)) {
    it(`--check ${failure ? `exits 3 for ${failure}` : "passes a run of full receipts"}`, async () => {
      const { status, stderr } = await project({ run }).run("build", "--check");
      expect(status).to.equal(failure ? 3 : 0);
      expect(stderr).to.contain(failure);
    });
  }

  it("takes its folder from HAIA_TRACE_DIR", async () => {
    const { cwd, bookPath } = project({ run: mixed() });
    await cli(["build"], { env: { HAIA_TRACE_DIR: join(cwd, ".trace") } });
    expect(statSync(bookPath).mode & 0o777).to.equal(0o600);
    expect(readFileSync(join(bookPath, "../.gitignore"), "utf8")).to.equal("*\n");
  });

  it("takes a run's id for the run, though a folder or a script has that name too", async () => {
    const { json } = project({ agent: mixed(), seller: mixed() }, { "agent/index.js": "", seller: "#!/bin/sh" });
    expect((await json("build", "agent", "seller")).runs.map(({ assembled }) => assembled)).to.eql([3, 3]);
  });

  it("keeps apart the totals of a template and of a copy that was not renamed", async () => {
    const copy = readFileSync(join(ROOT, "plugins/x402/templates/x402-buyer.yaml"), "utf8");
    const { runs } = await project({ run: buyerPayment("op") }, { ".trace/templates/mine.yaml": copy }).json("build");
    expect(runs[0].totals.map(({ template, amount }) => `${template} ${amount}`)).to.eql([
      "mine 10000",
      "x402-buyer 10000",
    ]);
  });

  it("says when other runs hold open findings, and goes on past one that cannot be read", async () => {
    const { run } = project({ 1: buyerPayment("lost", "lost"), 2: "oops\n", 3: buyerPayment("paid") });
    const latest = await run("build");
    expect(latest).to.include({ status: 0 });
    expect(latest.stdout).to.contain("Other runs hold 1 open finding");
    expect(latest.stderr).to.contain("2.ndjson:1: the line is not JSON");
    const all = await run("build", "--all");
    expect([all.status, all.stdout.split("\n")[0]]).to.eql([1, "Built 2 runs: 2 receipts from 5 events"]);
  });

  it("speaks of the book's latest run when there is no run file", async () => {
    const { ask, run } = project();
    await ask((book) => book.append("collected", mixed()));
    expect((await run("build")).stdout).to.contain("Built run collected: 3 receipts");
  });

  it("counts a copy of a run once in the totals of --all", async () => {
    const run = mixed();
    expect((await project({ one: run, copy: run }).run("build", "--all")).stdout).to.match(
      /3 receipts[\s\S]*paid\s+0\.02 test USDC/,
    );
  });

  const mistakes = {
    "no runs": [["build"], /there are no runs in \.trace\/events\n.*sample/],
    "a missing file": [["build", "gone.ndjson"], /no file gone\.ndjson/],
    "a bad flag": [["build", "--status", "done"], /full, partial/],
    "a misspelt template": [["build", "empty.ndjson", "--template", "x402-byer"], /did you mean "x402-buyer"/],
  };
  for (const [mistake, [args, message]] of Object.entries(mistakes)) {
    it(`exits 1 for ${mistake}`, async () => {
      const { status, stdout, stderr } = await project({}, { "empty.ndjson": "" }).run(...args);
      expect([status, stdout]).to.eql([1, ""]);
      expect(stderr).to.match(message);
    });
  }

  it("ends quietly when the pipe closes, and still stores the receipts", async () => {
    const { cwd, json } = project({ run: Array.from({ length: 2000 }, (_, at) => buyerPayment(`op-${at}`)).flat() });
    const child = spawnCli(["build", "--json"], { cwd });
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await Promise.all([text(child.stderr), once(child, "close")])).to.eql(["", [0, null]]);
    expect((await json("receipt", "list")).receipts).to.have.length(2000);
  });
});
