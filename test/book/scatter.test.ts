import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import fc from "fast-check";
import type { Book } from "haia-trace/book";
import { event, ndjson, TERMS } from "../support/events.js";
import { listed, onBothDatabases, type Project } from "../support/projects.js";

const ROUNDS = process.env.HAIA_TRACE_SOAK ? 40 : 10;
const RUNS = ["a", "b", "c"];

const anyPayment = fc.record({
  amount: fc.bigInt(1n, 10n ** 24n),
  fate: fc.constantFrom("served", "lost", "lost, then confirmed", "lost, then expired"),
  others: fc.subarray(["server", "facilitator"]),
  network: fc.constantFrom(TERMS.network, "base-sepolia"),
});
const anyChore = fc.record({
  chore: fc.constantFrom(
    "write",
    "write",
    "write",
    "write twice",
    "tear",
    "send",
    "rotate",
    "copy and truncate",
    "gzip",
    "copy",
    "build",
    "build",
  ),
  run: fc.constantFrom(...RUNS),
  count: fc.integer({ min: 1, max: 9 }),
});

/** What each side records of a payment, and what is true of it. */
function storyOf({ amount, fate, others, network }, number: number) {
  const id = number.toString(16).padStart(32, "0");
  const transaction = `0x${id}${id}`;
  const terms = { requirements: { ...TERMS, amount: String(amount), network }, payment: { id, valid_before: "100" } };
  const settled = { ...terms, settle: { success: true, transaction, network } };
  const seen = (type: string, role: string | undefined, payload: object) =>
    event(type, payload, { context_id: id, role });
  const events = [seen("x402.payment.creating", "client", terms), seen("x402.payment.submitted", "client", terms)];
  const hasSettled = fate === "served" || fate === "lost, then confirmed";
  for (const role of others)
    events.push(
      seen("x402.verify.started", role, terms),
      ...(hasSettled ? [seen("x402.settle.ok", role, settled)] : []),
    );
  if (fate === "served") events.push(seen("x402.payment.responded", "client", settled));
  if (fate === "lost, then confirmed")
    events.push(seen("chain.transfer.confirmed", undefined, { transaction, amount: String(amount) }));
  if (fate === "lost, then expired")
    events.push(seen("chain.authorization.expired", undefined, { valid_before: "100" }));
  const state = hasSettled ? "paid" : fate === "lost" ? "unknown" : "not_paid";
  return { events, amount, kind: `${others.includes("server") ? "internal" : "out"} ${state}` };
}

/** Writes the events out as a careless operator's machine would, asking the book now and then. */
async function scatter(events: unknown[], chores, { runPath }: Project, book: Book) {
  mkdirSync(dirname(runPath("a")), { recursive: true });
  let number = 0;
  for (const { chore, run, count } of [...chores, { chore: "write", run: "a", count: events.length }]) {
    const path = runPath(run);
    const rotated = `${path}.${++number}`;
    if (chore.startsWith("write"))
      appendFileSync(path, ndjson(events.splice(0, count)).repeat(chore === "write" ? 1 : 2));
    if (chore === "send") await book.append("collected", events.splice(0, count) as never[]);
    if (chore === "build") await book.refresh();
    if (chore === "tear") {
      const text = ndjson(events.splice(0, 1));
      appendFileSync(path, text.slice(0, count * 20));
      await book.refresh();
      appendFileSync(path, text.slice(count * 20));
    }
    if (!existsSync(path)) continue;
    if (chore === "rotate") renameSync(path, rotated);
    if (chore === "copy") copyFileSync(path, runPath(`copy-${number}`));
    if (chore === "copy and truncate") copyFileSync(path, rotated) ?? writeFileSync(path, "");
    if (chore === "gzip") writeFileSync(`${rotated}.gz`, gzipSync(readFileSync(path))) ?? rmSync(path);
  }
}

onBothDatabases(
  "payments with a known truth, scattered over sides, runs, copies, rotations and partial builds",
  (make) => {
    it("give the true totals and findings, in any order", async () => {
      const scenario = fc
        .array(anyPayment, { minLength: 1, maxLength: 14, size: "max" })
        .map((payments) => payments.map(storyOf))
        .chain((stories) => {
          const events = stories.flatMap((story) => story.events);
          return fc.tuple(
            fc.constant(stories),
            fc.shuffledSubarray(events, { minLength: events.length }),
            fc.array(anyChore, { minLength: 10, maxLength: 30 }),
          );
        });
      const property = fc.asyncProperty(scenario, async ([stories, events, chores]) => {
        const truth = {};
        for (const { kind, amount } of stories) truth[kind] = String(BigInt(truth[kind] ?? 0) + amount);
        const shop = await make();
        await shop.ask(async (book) => {
          await scatter([...events], chores, shop, book);
          const sums = async (filter) =>
            Object.fromEntries(
              (await book.totals(filter)).map(({ direction, state, amount }) => [`${direction} ${state}`, amount]),
            );
          expect(await sums({}), "by the hour").to.eql(truth);
          // With the files gone, and from the movements themselves.
          for (const name of readdirSync(dirname(shop.runPath("a")))) rmSync(shop.runPath(name));
          expect(await sums({ since: 1 }), "by movement").to.eql(truth);
          expect(await book.extent()).to.include({ payments: stories.length });
          expect(await listed(book.findings({ finding: "unknown" }))).to.have.length(
            stories.filter(({ kind }) => kind.endsWith("unknown")).length,
          );
          expect((await book.caveats()).warnings).to.eql([]);
        });
      });
      await fc.assert(property, { seed: 402, numRuns: ROUNDS, endOnFailure: true });
    });
  },
);
