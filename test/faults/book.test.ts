import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chmodSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import fc from "fast-check";
import { assembleReceipts, decodeEventLines } from "haia-trace";
import { generateEvents, writeRun } from "../../bench/generate.js";
import { SEED } from "../support/arbitraries.js";
import { BIN, cleanEnv, cliJson, outcomeOf, spawnCli } from "../support/cli.js";
import { buyerPayment, ndjson } from "../support/events.js";
import { ROOT } from "../support/folders.js";
import { onBothDatabases, type Project, project } from "../support/projects.js";

const EVENTS = 6000;

/** What the generated payments come to, added up from their events. */
function truthOf(events: number) {
  const sums = { paid: 0n, unknown: 0n };
  for (const { event_type, payload } of generateEvents(events)) {
    const state = { "x402.payment.responded": "paid", "x402.settle.failed": "unknown" }[event_type];
    if (state) sums[state] += BigInt(payload.requirements.amount);
  }
  return [`paid ${sums.paid}`, `unknown ${sums.unknown}`, `${events} events`];
}

function held({ ask }: Project) {
  return ask(async (book) => [
    ...(await book.totals()).map(({ state, amount }) => `${state} ${amount}`),
    `${await book.eventCount()} events`,
  ]);
}

onBothDatabases("the book under faults", (make) => {
  it("is whole after kill -9 at any point, and counts no event twice", async () => {
    const shop = await make();
    writeRun(shop.runPath("run"), EVENTS);
    for (const delay of fc
      .sample(fc.integer({ min: 120, max: 700 }), { ...SEED, numRuns: 5, unbiased: true })
      .sort((a, b) => a - b)) {
      const child = spawnCli(["build"], shop);
      await Promise.all([once(child, "exit"), setTimeout(delay).then(() => child.kill("SIGKILL"))]);
    }
    expect(await held(shop)).to.eql(truthOf(EVENTS));
  });

  it("serves several commands at once from their very first use, while the run grows", async () => {
    const events = [...generateEvents(EVENTS)];
    const shop = await make({ run: events.slice(0, 2001) });
    const commands = [["build"], ["report"], ["receipt", "list"], ["build", "--template", "x402-buyer"]].map((args) =>
      shop.run(...args),
    );
    for (let at = 2001; at < EVENTS; at += 1000)
      await setTimeout(150).then(() => appendFileSync(shop.runPath("run"), ndjson(events.slice(at, at + 1000))));
    for (const { status, stderr } of await Promise.all(commands)) expect(status, stderr).to.equal(0);
    expect(await held(shop)).to.eql(truthOf(EVENTS));
  });
});

describe("the book's file under faults", () => {
  it("is as it was when the disk fills, and goes on once there is room", async () => {
    const shop = project({ empty: "" });
    await shop.run("build");
    writeRun(shop.runPath("run"), EVENTS);
    const cramped = ["-c", 'ulimit -f 1200; exec "$@"', "sh", process.execPath, BIN, "build"];
    const { status, stderr } = await outcomeOf(spawn("sh", cramped, { cwd: shop.cwd, env: cleanEnv() }));
    expect([status, stderr]).to.satisfy(() => status === 1 && /cannot be written[\s\S]*disk space/.test(stderr));
    expect(await held(shop)).to.eql(truthOf(EVENTS));
  });

  const damages = {
    "its header overwritten": (bytes) => bytes.fill(7, 0, 100),
    "cut short": (bytes) => bytes.subarray(0, bytes.length / 2),
    "a changed byte among its events": (bytes, block) =>
      bytes.fill(~bytes[bytes.indexOf(block) + 9], bytes.indexOf(block) + 9, bytes.indexOf(block) + 10),
  };
  for (const [damage, change] of Object.entries(damages)) {
    it(`says that it is damaged, and what can be recovered, with ${damage}`, async () => {
      const { ask, run, bookPath } = project({ run: buyerPayment("op") });
      const [{ events }] = await ask((book) => book.read(({ sql }) => sql.all("SELECT events FROM blocks")));
      writeFileSync(bookPath, change(readFileSync(bookPath), events));
      const { status, stderr } = await run("receipt", "show");
      expect(status).to.equal(1);
      expect(stderr).to.match(/is damaged[\s\S]*run file that still exists/);
    });
  }

  it("can be read in a folder that cannot be written, with what is new, and is left as it is", async () => {
    const shop = project({ run: buyerPayment("old") });
    await shop.run("build");
    appendFileSync(shop.runPath("run"), ndjson(buyerPayment("new")));
    const before = statSync(shop.bookPath).mtimeMs;
    const paths = [shop.bookPath, dirname(shop.bookPath), join(shop.cwd, ".trace")];
    for (const path of [...paths, shop.cwd, dirname(shop.cwd)]) chmodSync(path, paths.includes(path) ? 0o555 : 0o755);
    // Root may write anywhere, and the checkout may be closed to anyone else, so the driver is loaded first.
    const script = `import { openBook } from ${JSON.stringify(join(ROOT, "dist/library/book.js"))};
      await (await openBook(${JSON.stringify(join(project().cwd, ".trace"))})).close();
      if (process.getuid() === 0) process.setuid(65534);
      const book = await openBook(".trace");
      console.log((await book.totals())[0].count, await book.append("app", []).catch(({ code }) => code));`;
    const outcome = await outcomeOf(
      spawn(process.execPath, ["--input-type=module", "--eval", script], { cwd: shop.cwd }),
    );
    for (const path of paths) chmodSync(path, 0o755);
    expect(outcome).to.eql({ status: 0, stdout: "2 book_unwritable\n", stderr: "" });
    expect([statSync(shop.bookPath).mtimeMs, existsSync(`${shop.bookPath}-wal`)]).to.eql([before, false]);
  });

  it("builds and lists a run that is larger than the heap", async function () {
    if (!process.env.HAIA_TRACE_SOAK) this.skip();
    const shop = project();
    writeRun(shop.runPath("run"), 250_000);
    const capped = { cwd: shop.cwd, env: { NODE_OPTIONS: "--max-old-space-size=96" } };
    expect((await cliJson(["build", "--status", "partial"], capped)).runs[0].assembled).to.equal(62_500);
    expect((await cliJson(["receipt", "list"], capped)).receipts).to.have.length(62_500);
  });

  it("gives the library's receipts for a run damaged in any way, or lists the bad line", async () => {
    const clean = ndjson([...buyerPayment("a"), ...buyerPayment("b", "failed")]);
    const junk = fc.string({ unit: fc.constantFrom(...'{}[]",:\\ \n\r\t0e-é\0'), maxLength: 3 });
    const splices = fc.sample(fc.tuple(fc.nat(clean.length), fc.constantFrom(0, 1, 7, 400), junk), {
      ...SEED,
      numRuns: 250,
      unbiased: true,
    });
    // Each run gets events of its own, or the runs would be taken for copies.
    const runs = splices.map(([at, removed, added], run) => {
      const text = clean.replaceAll('"adapter":"test"', `"adapter":"${String(run).padStart(4, "0")}"`);
      return text.slice(0, at + 1) + added + text.slice(at + 1 + removed);
    });
    const { json } = project({ ...runs });
    const { template: buyer } = await json("template", "show", "x402-buyer");
    const built = (await json("build", "--all", "--skip-bad-lines", "--template", "x402-buyer")).runs;
    const accepted = built.filter(({ skipped_count }) => skipped_count === 0);
    expect(Math.min(accepted.length, runs.length - accepted.length)).to.be.above(30);
    for (const { run, receipts } of accepted) {
      expect(receipts).to.eql(assembleReceipts(decodeEventLines(runs[run], { onTorn() {} }), buyer).receipts);
    }
  });
});
