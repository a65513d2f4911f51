import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, watch } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import fc from "fast-check";
import { assembleReceipts, decodeEventLines } from "haia-trace";
import { writeRun } from "../../bench/generate.js";
import { SEED } from "../support/arbitraries.js";
import { BIN, cleanEnv, cliJson, outcomeOf, spawnCli } from "../support/cli.js";
import { buyerPayment, ndjson } from "../support/events.js";
import { filesIn } from "../support/folders.js";
import { project } from "../support/projects.js";

const template = (name) =>
  `template: ${name}\nversion: 1\nstages: [{ id: s, required: true, match: [{ event: a.b }] }]`;

/** A project with one built receipt, whose run has since been replaced by one of 500 payments. */
async function outdatedProject() {
  const shop = project({ run: buyerPayment("old") }, { "one.yaml": template("one"), "two.yaml": template("two") });
  await shop.run("build");
  writeRun(shop.runPath("run"), 2000);
  return shop;
}

async function storedCount({ json }: ReturnType<typeof project>) {
  const { receipts, unreadable } = await json("receipt", "show");
  expect(unreadable).to.eql([]);
  return receipts.length;
}

describe("build under faults", () => {
  it("leaves the old store or the new one when killed, and the next build clears up", async () => {
    const shop = await outdatedProject();
    for (const delay of [0, ...fc.sample(fc.nat(150), { ...SEED, numRuns: 6, unbiased: true }).sort((a, b) => a - b)]) {
      const watcher = watch(shop.store);
      const child = spawnCli(["build"], { cwd: shop.cwd });
      const ended = once(child, "exit");
      await once(watcher, "change").then(() => setTimeout(delay));
      child.kill("SIGKILL");
      watcher.close();
      await ended;
      expect(await storedCount(shop)).to.be.oneOf([1, 500]);
    }
    await shop.run("build");
    expect([await storedCount(shop), readdirSync(shop.store).sort()]).to.eql([500, [".gitignore", "run"]]);
  });

  it("leaves the store as it was when the disk fills", async () => {
    const shop = await outdatedProject();
    const before = filesIn(shop.store);
    const cramped = ["-c", 'ulimit -f 100; exec "$@"', "sh", process.execPath, BIN, "build"];
    const { status, stderr } = await outcomeOf(spawn("sh", cramped, { cwd: shop.cwd, env: cleanEnv() }));
    expect([status, stderr.includes("EFBIG"), filesIn(shop.store)]).to.eql([1, true, before]);
  });

  it("builds, prints and lists a run that is larger than the heap", async () => {
    const shop = project();
    writeRun(shop.runPath("run"), 100_000, "shuffled");
    const capped = { cwd: shop.cwd, env: { NODE_OPTIONS: "--max-old-space-size=32" } };
    expect((await cliJson(["build", "--status", "partial"], capped)).runs[0].assembled).to.equal(25_000);
    expect((await cliJson(["receipt", "list"], capped)).receipts).to.have.length(25_000);
  });

  it("keeps the work of several builds at once, while a reader sees one whole store or another", async () => {
    const shop = await outdatedProject();
    const builds = [[], [], ["--template", "one.yaml"], ["--template", "two.yaml"]].map((flags) =>
      shop.run("build", ...flags),
    );
    for (let read = 0; read < 3; read++) expect(await storedCount(shop)).to.be.oneOf([1, 500, 1000, 1500]);
    expect((await Promise.all(builds)).map(({ status }) => status)).to.eql([0, 0, 0, 0]);
    expect(await storedCount(shop)).to.equal(1500);
  });

  it("gives the library's receipts for a run damaged in any way, or lists the bad line", async () => {
    const clean = ndjson([...buyerPayment("a"), ...buyerPayment("b", "failed")]);
    const junk = fc.string({ unit: fc.constantFrom(...'{}[]",:\\ \n\r\t0e-é\0'), maxLength: 3 });
    const splices = fc.sample(fc.tuple(fc.nat(clean.length), fc.constantFrom(0, 1, 7, 400), junk), {
      ...SEED,
      numRuns: 400,
      unbiased: true,
    });
    const runs = splices.map(([at, removed, added]) => clean.slice(0, at + 1) + added + clean.slice(at + 1 + removed));
    const { json } = project({ ...runs });
    const { template: buyer } = await json("template", "show", "x402-buyer");
    const built = (await json("build", "--all", "--skip-bad-lines", "--template", "x402-buyer")).runs;
    const accepted = built.filter(({ skipped_count }) => skipped_count === 0);
    expect(Math.min(accepted.length, runs.length - accepted.length)).to.be.above(50);
    for (const { run, receipts } of accepted) {
      expect(receipts).to.eql(assembleReceipts(decodeEventLines(runs[run], { onTorn() {} }), buyer).receipts);
    }
  });
});
