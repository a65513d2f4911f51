import { appendFileSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { ndjson } from "../support/events.js";
import { brief, NOT_PAID, project, SIDES, seen, UNKNOWN, VERIFIED } from "./shop.js";

describe("report: operations", () => {
  it("counts an operation once across templates, but not across runs or assets", async () => {
    const { report } = await project({
      a: [seen("buyer", "one"), seen("seller", "one"), seen("buyer", "swap"), seen("bank", "swap", { asset: "USD" })],
      b: [seen("buyer", "one")],
    });
    expect(brief((await report()).totals)).to.eql(["paid 30 ×3", "paid 10 ×1"]);
  });

  it("leaves out a payment that is part of another, if the store holds the other", async () => {
    const { report } = await project({
      a: [seen("buyer", "escrow", { payment_id: "whole", state: "refunded" })],
      b: [seen("bank", "payout", { part_of: "whole" }), seen("bank", "other", { part_of: "unseen", amount: "3" })],
    });
    expect(brief((await report()).totals)).to.have.members(["refunded 10 ×1", "paid 3 ×1"]);
    expect(brief((await report("--run", "b")).totals)).to.eql(["paid 13 ×2"]);
  });

  it("links sides in separate runs by their operation only if they started together, and one way fits", async () => {
    const at = "2027-01-01T10:00:00Z";
    const side = (role: string, name: string, facts = {}) => seen(role, name, { at, payee: name, ...facts });
    const { report } = await project({
      a: ["together", "apart", "crowded"].map((name) => side("buyer", name, UNKNOWN)),
      b: [
        side("seller", "together"),
        side("seller", "apart", { at: "2027-01-01T10:02:00Z" }),
        side("seller", "crowded"),
      ],
      c: [side("buyer", "crowded")],
    });
    const { groups } = await report();
    expect(groups.map(({ key, state, count }) => `${key} ${state} ×${count}`)).to.have.members([
      "together paid ×1",
      "apart paid ×1",
      "apart unknown ×1",
      "crowded paid ×2",
      "crowded unknown ×1",
    ]);
  });

  it("follows a payment that went by its operation's id until it learned a better one", async () => {
    const { report } = await project({
      a: [seen("buyer", "transfer", { ...UNKNOWN, payment_id: "transfer" }), seen("buyer", "op", { payment_id: "p1" })],
      b: [seen("buyer", "transfer", { payment_id: "hash" }), seen("buyer", "op", { payment_id: "p2" })],
    });
    const { totals, findings } = await report();
    expect([findings, ...brief(totals)]).to.eql([[], "paid 30 ×3"]);
  });

  it("counts a copy of a run once", async () => {
    const { cwd, run, report } = await project({ a: [seen("buyer", "one"), seen("buyer", "two", UNKNOWN)] });
    copyFileSync(join(cwd, ".trace/events/a.ndjson"), join(cwd, "copy.ndjson"));
    await run("build", "copy.ndjson");
    const { totals, receipts } = await report();
    expect([receipts, ...brief(totals)]).to.eql([4, "paid 10 ×1", "unknown 10 ×1"]);
  });

  it("lets a joined build replace its parts, until one of them is built further", async () => {
    const [payment, delivery] = seen("buyer", "one");
    const { cwd, run, report } = await project({ a: [[payment]], b: [[delivery]] });
    await run("build", "--join");
    const joined = await report();
    expect([joined.receipts, joined.findings, ...brief(joined.totals)]).to.eql([1, [], "paid 10 ×1"]);

    appendFileSync(join(cwd, ".trace/events/a.ndjson"), ndjson(seen("buyer", "one", { ...NOT_PAID, ...VERIFIED })));
    appendFileSync(
      join(cwd, ".trace/events/a.ndjson"),
      ndjson(seen("buyer", "one", { delivered: false, ...VERIFIED })),
    );
    await run("build", "a");
    const { totals, receipts } = await report();
    expect([receipts, totals[0].verified, ...brief(totals)]).to.eql([2, 1, "paid 10 ×1"]);
  });

  it("ignores a named template that sees nothing of an operation", async () => {
    const { run, report } = await project({ a: [seen("buyer", "one"), seen("buyer", "two", NOT_PAID)] });
    await run("build", "--template", "seller");
    const { totals, findings, receipts } = await report();
    expect([receipts, findings, ...brief(totals)]).to.eql([4, [], "paid 10 ×1", "not_paid 10 ×1"]);
  });

  it("keeps sides that nothing links apart, and says that it did", async () => {
    const { report } = await project({
      a: [seen("buyer", "x", UNKNOWN)],
      b: [seen("seller", "y", { reference: "r" })],
    });
    const { totals, warnings } = await report();
    expect(brief(totals)).to.eql(["paid 10 ×1", "unknown 10 ×1"]);
    expect(warnings.join()).to.match(/^1 payment has no payment id or reference.*counted more than once/);
  });

  it("gives the true sum of thousands of payments, whichever sides saw each", async () => {
    const payment = fc.record({
      amount: fc.bigInt(1n, 10n ** 30n),
      sides: fc.subarray(SIDES, { minLength: 1 }),
      link: fc.constantFrom("payment_id", "reference"),
    });
    const payments = fc.sample(payment, { seed: 7, numRuns: 3000 });
    const runOf = (side: string) =>
      payments.flatMap(({ amount, sides, link }, number) => {
        const hex = `abc${number.toString(16)}`;
        const facts = { amount: String(amount), [link]: `0x${side === "bank" ? hex.toUpperCase() : hex}` };
        return sides.includes(side) ? [seen(side, `${side}-${number}`, { ...facts, payee: `0xAb${number}` })] : [];
      });
    const { report, run } = await project(Object.fromEntries(SIDES.map((side) => [side, runOf(side)])));
    await run("build", "--join");
    const { totals, groups } = await report();
    expect(brief(totals)).to.eql([`paid ${payments.reduce((sum, { amount }) => sum + amount, 0n)} ×3000`]);
    expect(Object.fromEntries(groups.map(({ key, amount }) => [key, amount]))).to.eql(
      Object.fromEntries(payments.map(({ amount }, number) => [`0xAb${number}`, String(amount)])),
    );
  });
});

describe("report: repeated purchases", () => {
  const tries = (purchase_id: string, ...outcomes: object[]) =>
    outcomes.map((facts, place) =>
      seen("buyer", `${purchase_id}-${place}`, { purchase_id, at: `2027-01-0${place + 1}T10:00:00Z`, ...facts }),
    );
  const repeats = ({ findings }) =>
    findings
      .filter(({ payments }) => payments)
      .map(({ kind, purchase_id, payments }) => [kind, purchase_id, payments.length]);

  it("finds them, in a period that holds any of the payments", async () => {
    const { report } = await project({
      a: [
        ...tries("twice", {}, NOT_PAID, { state: "promised" }),
        ...tries("perhaps", UNKNOWN, {}),
        ...tries("safe", NOT_PAID, { state: "refunded" }, {}),
      ],
      b: SIDES.map((side) => seen(side, side, { purchase_id: "once", payment_id: "p" })),
    });
    const twice = ["paid_more_than_once", "twice", 2];
    expect(repeats(await report())).to.eql([twice, ["maybe_paid_more_than_once", "perhaps", 2]]);
    expect(repeats(await report("--since", "2027-01-03"))).to.eql([twice]);
    expect(repeats(await report("--since", "2027-01-04"))).to.eql([]);
  });
});
