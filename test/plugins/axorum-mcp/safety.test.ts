import { expect } from "chai";
import fc from "fast-check";
import { createLedgerClient, type Submission } from "haia-trace/axorum";
import {
  answering,
  COMPUTE,
  closedAfterEach,
  commitThenDrop,
  type Exchange,
  passOn,
  payment,
  receiptsOf,
  recordingClient,
  startLedger,
  usd,
} from "./support.js";

describe("Axorum intents under random input", () => {
  const closing = closedAfterEach();

  it("never says not paid of money that moved, whatever befalls the attempts and wherever the record stops", async () => {
    const ledger = await closing(startLedger());
    const delayed: Exchange["forward"][] = [];
    const faults = {
      answered: passOn,
      lost: commitThenDrop,
      dropped: ({ drop }: Exchange) => drop(),
      delayed: ({ forward, reply }: Exchange) => delayed.push(forward) && reply(504, ""),
      expired: answering(403, "attestation"),
      unlawful: answering(422, "substrate_rejected"),
    };
    const step = fc.record({
      fault: fc.constantFrom(...Object.keys(faults)),
      hasHistory: fc.boolean(),
      readsBack: fc.boolean(),
    });
    const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 4 }), async (steps) => {
      const [before, runs] = [ledger.spent(), []];
      let last: Submission | undefined;
      for (const { fault, hasHistory, readsBack } of steps) {
        const { client, events } = recordingClient({
          ...ledger.config,
          history: () => (hasHistory ? runs.flat() : []),
        });
        ledger.faults.push(faults[fault]);
        last = await client.submitIntent(payment("1", { transaction: last?.transaction }));
        if (readsBack) await client.transaction(last.transaction).catch(() => {});
        runs.push(events);
      }
      for (const forward of delayed.splice(0)) await forward();

      const moved = ledger.spent() - before;
      const wrong = moved === 1n ? "not_paid" : "paid";
      const killedMidway = [...runs.slice(0, -1).flat(), runs.at(-1)[0]];
      expect(moved).to.be.oneOf([0n, 1n]);
      expect(last.posted).to.be.oneOf([null, moved === 1n]);
      for (const events of [runs.flat(), runs.at(-1), killedMidway]) {
        expect(receiptsOf(events)[0].money.state).not.to.equal(wrong);
      }
    });
    await fc.assert(property, { seed: 5, numRuns: 100 });
  });

  it("posts an amount exactly as written or refuses it by name", async () => {
    const ledger = await closing(startLedger());
    const client = createLedgerClient(ledger.config);
    const edges = [2n ** 127n - 1n, 2n ** 127n, 2n ** 53n + 1n, 0n, -1n].map(String);
    const typed = ["10.00", "1e3", "1_000", "1,000", " 5", "5\n", "+5", "05", "0x10", "５", ""];
    const minor = fc.oneof(fc.bigInt(-9n, 2n ** 128n).map(String), fc.double(), fc.nat(), fc.string());
    const property = fc.asyncProperty(minor, async (given) => {
      const isValid = typeof given === "string" && /^[1-9]\d*$/.test(given) && BigInt(given) < 2n ** 127n;
      ledger.posts.length = 0;
      const result = await client.submitIntent(payment(given as string, { action: "wire" })).catch((error) => error);
      if (isValid) return void expect(ledger.posts[0]).to.include(`{"minor":${given},`);
      expect(result.message).to.match(/^entries\[0]\.amount\.minor: must be a positive whole number/);
      expect(ledger.posts).to.eql([]);
    });
    await fc.assert(property, { seed: 5, numRuns: 150, examples: [...edges, ...typed].map((text) => [text]) });
  });

  it("gives a verdict or a clear error for any change to any part of an intent", async () => {
    const ledger = await closing(startLedger());
    const client = createLedgerClient(ledger.config);
    const whole = payment("1", {
      bindings: { a: { Int: "1" }, b: { Amount: usd("-1") }, c: { Text: "x" } },
      evidence: ["a".repeat(64)],
      consume_usage: { usage: COMPUTE, amount: usd("1") },
      fulfills: [],
      rail: "ach",
    });
    const pathsIn = (value: unknown): string[][] =>
      Object.entries(typeof value === "object" ? value : {}).flatMap(([key, part]) => [
        [key],
        ...pathsIn(part).map((path) => [key, ...path]),
      ]);
    const key = fc.option(fc.oneof(fc.string(), fc.constantFrom("__proto__", "constructor", "toJSON", "agent")));
    const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom({ Int: 1 }, { Bool: false }, "\ud800"));
    const property = fc.asyncProperty(fc.constantFrom(...pathsIn(whole)), key, value, async (path, newKey, part) => {
      const intent = structuredClone(whole);
      const parent = path.slice(0, -1).reduce((node, step) => node[step], intent);
      Object.defineProperty(parent, newKey ?? path.at(-1), { value: part, enumerable: true, configurable: true });
      ledger.posts.length = 0;
      const result = await client.submitIntent(JSON.parse(JSON.stringify(intent))).catch((error) => error);
      if (result instanceof Error) expect([result.code, ledger.posts]).to.eql(["invalid_arguments", []]);
      else expect(result.verdict ?? result.code).to.be.oneOf(["Permitted", "ForbiddenRejected", "substrate_rejected"]);
      expect(result.message ?? "").not.to.match(/undefined|must match pattern/);
    });
    await fc.assert(property, { seed: 5, numRuns: 500 });
  });
});
