import { appendFileSync } from "node:fs";
import { expect } from "chai";
import fc from "fast-check";
import { ndjson } from "../support/events.js";
import { listed, onBothDatabases } from "../support/projects.js";
import { brief, NOT_PAID, SIDES, seen, standing, TEMPLATES, template, UNKNOWN } from "./shop.js";

onBothDatabases("payments", (make) => {
  const shop = (runs: Record<string, unknown[][]>, files = {}) =>
    make(Object.fromEntries(Object.entries(runs).map(([run, parts]) => [run, parts.flat()])), {
      ...TEMPLATES,
      ...files,
    });

  it("counts an operation once across templates, but not across runs or assets", async () => {
    const { ask } = await shop({
      a: [seen("buyer", "one"), seen("seller", "one"), seen("buyer", "swap"), seen("bank", "swap", { asset: "USD" })],
      b: [seen("buyer", "one")],
    });
    expect((await ask(standing)).totals).to.eql(["paid 30 ×3", "paid 10 ×1"]);
  });

  it("counts one operation's transfer once, though a side claims another id for it", async () => {
    const { ask } = await shop({ a: SIDES.map((side) => seen(side, "one", { reference: "tx", payment_id: side })) });
    expect((await ask(standing)).totals).to.eql(["paid 10 ×1"]);
  });

  it("lists a part with its whole and does not count it, whichever comes first", async () => {
    const { ask, runPath } = await shop({
      b: [seen("bank", "payout", { part_of: "whole" }), seen("bank", "other", { part_of: "unseen", amount: "3" })],
    });
    expect((await ask(standing)).totals).to.eql(["paid 13 ×2"]);
    appendFileSync(runPath("a"), ndjson(seen("buyer", "escrow", { payment_id: "whole", state: "refunded" })));
    expect((await ask(standing)).totals).to.eql(["paid 3 ×1", "refunded 10 ×1"]);
    const [{ receipts }] = await ask((book) => listed(book.payments({ operation: "payout" })));
    expect(receipts.map(({ operation }) => operation)).to.eql(["escrow", "payout"]);
  });

  it("keeps apart sides that nothing links, however close in time, and says that it did", async () => {
    const at = "2027-01-01T10:00:00Z";
    const { ask } = await shop({
      a: [seen("buyer", "x", { ...UNKNOWN, at })],
      b: [seen("seller", "x", { reference: "r", at })],
    });
    const { totals, warnings } = await ask(standing);
    expect(totals).to.eql(["paid 10 ×1", "unknown 10 ×1"]);
    expect(warnings.join()).to.match(/^1 payment has no payment id or reference.*counted more than once/);
  });

  it("takes the direction from the sides, and lets a relay yield", async () => {
    const directions = { buyer: "out", seller: "in", bank: "relayed" };
    const files = Object.entries(directions).map(([side, direction]) => [
      `.trace/templates/${side}.yaml`,
      JSON.stringify(template(side, { direction })),
    ]);
    const stories = { out: ["buyer", "bank"], in: ["seller"], internal: SIDES, relayed: ["bank"] };
    const events = Object.entries(stories).flatMap(([name, sides]) =>
      sides.map((side) => seen(side, `global-${name}`, { payee: name })),
    );
    const { ask } = await shop({ a: events }, Object.fromEntries(files));
    const groups = await ask((book) => book.totals({}, "payee"));
    expect(groups.map(({ key, direction, count }) => [key, direction, count])).to.eql(
      Object.keys(stories).map((name) => [name, name, 1]),
    );
  });

  it("filters and groups by tag, party, host and time, with any text", async () => {
    const odd = "a\\b\0\ud800'";
    const { ask } = await shop({
      a: [
        seen("buyer", "1", {
          tags: { team: "ops", n: 1 },
          payee: "0xAB",
          resource: "https://API.example.com/x",
          at: "2027-01-01T10:30:00Z",
        }),
        seen("buyer", "2", { tags: { team: odd }, payee: "0xab", amount: "0.25", at: "2027-02-01T10:00:00Z" }),
        seen("buyer", "3", { amount: null, payee: odd, at: "2027-02-01T11:00:00Z" }),
      ],
    });
    await ask(async (book) => {
      const keyed = async (filter, by) => (await book.totals(filter, by)).map(({ key, amount }) => [key, amount]);
      expect(await keyed({}, "tag:team")).to.eql([
        ["ops", "10"],
        [odd, "0.25"],
        [null, "0"],
      ]);
      expect(await keyed({ payee: "0xaB" }, "month")).to.eql([
        ["2027-01", "10"],
        ["2027-02", "0.25"],
      ]);
      expect(await keyed({ tags: { team: odd } }, "day")).to.eql([["2027-02-01", "0.25"]]);
      expect(await keyed({ resourceHost: "api.example.com" }, "host")).to.eql([["api.example.com", "10"]]);
      expect(await book.totals({ payee: odd })).to.have.nested.property("[0].without_amount", 1);
      expect(brief(await book.totals({ since: "2027-01-01T10:30:00Z", until: "2027-02-01T10:00:00Z" }))).to.eql([
        "paid 10.25 ×2",
      ]);
      expect(await book.extent({ since: "2027-01-01T10:30:00.001Z" })).to.include({
        payments: 2,
        receipts: 2,
        runs: 1,
      });
    });
  });

  it("gives the true sum of thousands of 100-bit payments, whichever sides saw each", async () => {
    const payment = fc.record({
      amount: fc.bigInt(1n, 10n ** 30n),
      sides: fc.subarray(SIDES, { minLength: 1 }),
      link: fc.constantFrom("payment_id", "reference"),
    });
    const payments = fc.sample(payment, { seed: 7, numRuns: 1500 });
    const runOf = (side: string) =>
      payments.flatMap(({ amount, sides, link }, number) => {
        const hex = `abc${number.toString(16)}`;
        const facts = { amount: String(amount), [link]: `0x${side === "bank" ? hex.toUpperCase() : hex}` };
        return sides.includes(side) ? [seen(side, `${side}-${number}`, { ...facts, payee: `0xAb${number}` })] : [];
      });
    const { ask } = await shop(Object.fromEntries(SIDES.map((side) => [side, runOf(side)])));
    const [totals, exact, groups] = await ask((book) =>
      Promise.all([book.totals(), book.totals({ since: 1 }), book.totals({}, "payee")]),
    );
    expect(brief(totals))
      .to.eql([`paid ${payments.reduce((sum, { amount }) => sum + amount, 0n)} ×1500`])
      .and.to.eql(brief(exact));
    expect(Object.fromEntries(groups.map(({ key, amount }) => [key, amount]))).to.eql(
      Object.fromEntries(payments.map(({ amount }, number) => [`0xAb${number}`, String(amount)])),
    );
  });

  it("finds a named purchase that was paid again, in a period that holds any of its payments", async () => {
    const tries = (purchase_id: string, ...outcomes: object[]) =>
      outcomes.map((facts, place) =>
        seen("buyer", `${purchase_id}-${place}`, { purchase_id, at: `2027-01-0${place + 1}T10:00:00Z`, ...facts }),
      );
    const { ask } = await shop({
      a: [
        ...tries("twice", {}, NOT_PAID, { state: "promised" }),
        ...tries("perhaps", UNKNOWN, {}),
        ...tries("safe", NOT_PAID, { state: "refunded" }, {}),
      ],
      b: SIDES.map((side) => seen(side, side, { purchase_id: "once", payment_id: "p" })),
    });
    const repeats = async (since?: string) =>
      (await ask((book) => listed(book.findings({ since }))))
        .filter(({ payments }) => payments)
        .map(({ kind, payment, count }) => [kind, payment.purchase_id, count]);
    const twice = ["paid_more_than_once", "twice", 2];
    expect(await repeats()).to.eql([twice, ["maybe_paid_more_than_once", "perhaps", 2]]);
    expect(await repeats("2027-01-03T00:00Z")).to.eql([twice]);
    expect(await repeats("2027-01-04T00:00Z")).to.eql([]);
  });

  it("finds an unnamed repeat within its window, and drops it once the first try is proved unpaid", async () => {
    const repeats = {
      same: [{ event: "shop.seen", field: "resource" }],
      within_seconds: 600,
      served: [{ event: "shop.delivered" }],
    };
    const states = [{ state: "not_paid", when: [{ event: "shop.expired" }] }, ...template("buyer").money.states];
    const files = { ".trace/templates/buyer.yaml": JSON.stringify(template("buyer", { repeats, states })) };
    const buy = (resource: string, minute: number, facts = {}) =>
      seen("buyer", `global-${resource}-${minute}`, { resource, at: `2027-01-01T10:${minute}:00Z`, ...facts });
    const { ask, runPath } = await shop(
      {
        b: [buy("lost", 11), buy("lost", 12), buy("served", 11), buy("late", 21), buy("doubt", 11)],
        a: [
          buy("lost", 10, { delivered: false }),
          buy("served", 10),
          buy("late", 10, { delivered: false }),
          buy("doubt", 10, UNKNOWN),
        ],
      },
      files,
    );
    const found = async () =>
      (await ask((book) => listed(book.findings()))).map(({ kind, payment }) => `${kind} ${payment.resource}`);
    expect(await found()).to.eql(["paid_more_than_once lost", "maybe_paid_more_than_once doubt", "unknown doubt"]);
    const [proof] = buy("doubt", 10);
    appendFileSync(runPath("c"), ndjson([{ ...proof, event_type: "shop.expired" }]));
    expect(await found()).to.eql(["paid_more_than_once lost"]);
  });
});
