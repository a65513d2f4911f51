// biome-ignore-all lint/suspicious/noThenProperty: the template language names this key
import { expect } from "chai";
import { assembleReceipt, decodeEventLine, encodeEventLine } from "haia-trace";
import { event } from "../../support/events.js";

const U128 = "340282366920938463463374607431768211455";
const amountOf = (type: string) => ({ event: type, field: "amount" });
const paying = (type: string, amount: unknown) => event(type, { amount });

function receiptWith(parts: object, events) {
  const stages = [{ id: "any", required: true, match: [{ event: "t.*" }] }];
  return assembleReceipt(events, { template: "t", version: 1, stages, ...parts });
}

/** The figures of the broken check, or undefined if it holds. */
function figuresOf(check: object, ...events) {
  const { violations, completeness } = receiptWith({ checks: [{ id: "c", ...check }] }, [event("t.start"), ...events]);
  expect(completeness).to.equal(violations.length > 0 ? "partial" : "full");
  return violations[0]?.figures.map(({ value }) => value);
}

describe("where", () => {
  const fits = (where, payload) =>
    receiptWith({ stages: [{ id: "s", required: true, match: [{ event: "t.a", where }] }] }, [event("t.a", payload)])
      .completeness === "full";

  it("needs every path to have one of its values", () => {
    const where = { "a.b": ["x", "y"], final: true };
    expect(fits(where, { a: { b: "y" }, final: true })).to.equal(true);
    expect(fits(where, { a: { b: "z" }, final: true })).to.equal(false);
    expect(fits(where, { a: { b: "y" }, final: "true" })).to.equal(false);
    expect(fits(where, { a: null, final: true })).to.equal(false);
  });

  it("ignores case in hex and nowhere else", () => {
    expect(fits({ to: "0xAbC" }, { to: "0xaBc" })).to.equal(true);
    expect(fits({ to: "AbC" }, { to: "aBc" })).to.equal(false);
  });
});

describe("exceptions", () => {
  const parts = { exceptions: [{ event: "t.timed_out", role: "buyer", resolved_by: [{ event: "t.settled" }] }] };
  const timedOut = (role?: string) => event("t.timed_out", {}, { role });

  it("stay on the receipt once resolved, but no longer count", () => {
    const [fault, remedy] = [timedOut("buyer"), event("t.settled")];
    expect(receiptWith(parts, [fault, remedy])).to.deep.include({
      completeness: "full",
      exceptions: [{ event_type: "t.timed_out", event_id: fault.event_id, resolved_by: remedy.event_id }],
    });
  });

  it("are not resolved by an earlier event", () => {
    expect(receiptWith(parts, [event("t.settled"), timedOut("buyer")]).completeness).to.equal("partial");
  });

  it("pass over another side's fault, but not one that names no side", () => {
    expect(receiptWith(parts, [timedOut("seller")]).completeness).to.equal("full");
    expect(receiptWith(parts, [timedOut()]).completeness).to.equal("partial");
  });

  it("stand while any entry that they fit is unresolved", () => {
    const both = { exceptions: [...parts.exceptions, "t.timed_out"] };
    expect(receiptWith(both, [timedOut("buyer"), event("t.settled")]).completeness).to.equal("partial");
  });
});

describe("checks", () => {
  const same = { same: [amountOf("t.quoted"), amountOf("t.settled")] };
  const atMost = { at_most: { value: amountOf("t.settled"), limit: amountOf("t.quoted") } };
  const balance = { balance: { in: [amountOf("t.quoted")], out: [amountOf("t.settled"), amountOf("t.refunded")] } };

  it("report the check, the reason, the events and the figures", () => {
    const events = [paying("t.quoted", "10"), paying("t.settled", "11")];
    expect(receiptWith({ checks: [{ id: "price", ...same, explanation: "overcharged" }] }, events).violations).to.eql([
      {
        check: "price",
        why: "overcharged",
        events: events.map(({ event_id }) => event_id),
        figures: [
          { label: "t.quoted", value: "10", field: "amount" },
          { label: "t.settled", value: "11", field: "amount" },
        ],
      },
    ]);
  });

  it("same compares amounts by their worth, to the last digit", () => {
    expect(figuresOf(same, paying("t.quoted", "10.50"), paying("t.settled", 10.5))).to.equal(undefined);
    expect(
      figuresOf(same, paying("t.quoted", U128), paying("t.settled", `${U128}.0000000000000000001`)),
    ).to.have.length(2);
  });

  it("at_most holds every value to the tightest limit", () => {
    expect(figuresOf(atMost, paying("t.quoted", "9"), paying("t.settled", "9.0"))).to.equal(undefined);
    expect(figuresOf(atMost, paying("t.quoted", "9"), paying("t.quoted", "50"), paying("t.settled", "10"))).to.eql([
      "10",
      "9",
    ]);
  });

  it("at_most takes a sum and a constant", () => {
    const cap = { at_most: { value: { sum: [amountOf("t.settled")] }, limit: "0.3" } };
    const tenths = [paying("t.settled", "0.1"), paying("t.settled", "0.2")];
    expect(figuresOf(cap, ...tenths)).to.equal(undefined);
    expect(figuresOf(cap, ...tenths, paying("t.settled", "0.000001"))).to.eql(["0.300001", "0.3"]);
  });

  it("balance sums both sides exactly", () => {
    const locked = paying("t.quoted", U128);
    const released = paying("t.settled", String(BigInt(U128) - 1n));
    expect(figuresOf(balance, locked, released, paying("t.refunded", "1"))).to.equal(undefined);
    expect(figuresOf(balance, locked, released)).to.eql([U128, String(BigInt(U128) - 1n)]);
  });

  it("covered holds each group to what went into it, though the totals balance", () => {
    const covered = { covered: { ...balance.balance, per: ["payee", "charge"] } };
    const deposits = ["x", "y"].map((payee, charge) => event("t.quoted", { amount: "5", payee, charge }));
    const withdrawn = event("t.settled", { amount: "5", payee: "x" });
    const refund = (charge) => event("t.refunded", { amount: "5", charge });
    expect(figuresOf(covered, ...deposits, withdrawn, refund(1))).to.equal(undefined);
    expect(figuresOf(covered, ...deposits, withdrawn, refund(0))).to.eql(["5", "10"]);
  });

  it("consecutive names the first number that is skipped", () => {
    const seen = (...numbers) =>
      figuresOf({ consecutive: amountOf("t.part") }, ...numbers.map((number) => paying("t.part", number)));
    expect([seen("8", 7, "9", 9), seen(7, 10, 8), seen("1.5")]).to.eql([undefined, ["9"], ["1.5"]]);
  });

  it("once counts events, or distinct values of a field", () => {
    const twice = [paying("t.settled", "0xAB"), paying("t.settled", "0xab")];
    expect(figuresOf({ once: { event: "t.settled" } }, ...twice)).to.eql(["2"]);
    expect(figuresOf({ once: amountOf("t.settled") }, ...twice)).to.equal(undefined);
    expect(figuresOf({ once: amountOf("t.settled") }, ...twice, paying("t.settled", "0xac"))).to.eql(["0xAB", "0xac"]);
  });

  it("before needs an earlier first, in time", () => {
    const before = { first: { event: "t.quoted" }, then: { event: "t.settled" }, within_seconds: 1 };
    expect(figuresOf({ before }, event("t.quoted"), event("t.settled"))).to.equal(undefined);
    expect(figuresOf({ before }, event("t.quoted"), event("t.wait"), event("t.settled"))).to.eql(["2", "1"]);
    expect(figuresOf({ before }, event("t.settled"), event("t.quoted"))).to.have.length(1);
  });

  for (const [name, check] of Object.entries({ same, atMost, balance })) {
    it(`${name} holds with nothing to compare`, () => {
      expect(figuresOf(check, paying("t.settled", "5"), paying("t.quoted", null))).to.equal(undefined);
    });

    it(`${name} is broken by a value that is rounded or is no number`, () => {
      for (const amount of [2 ** 60, 0.1 + 0.2, { units: 5 }]) {
        expect(figuresOf(check, paying("t.quoted", amount), paying("t.settled", amount))).not.to.equal(undefined);
      }
      expect(figuresOf(check, paying("t.quoted", "5"), paying("t.settled", "five"))).to.include("five");
    });
  }

  it("tell apart two long integers that a double would round to one", () => {
    const read = (type, digits) => decodeEventLine(encodeEventLine(paying(type, "N")).replace('"N"', digits));
    const [quoted, settled] = [read("t.quoted", "9007199254740993"), read("t.settled", "9007199254740992")];
    expect(figuresOf(same, quoted, settled)).to.eql(["9007199254740993", "9007199254740992"]);
  });
});

describe("money", () => {
  const moneyOf = (money, ...events) =>
    receiptWith({ checks: [{ id: "once", once: { event: "t.settled" } }], money }, events).money;
  const states = [
    { state: "unknown", broken: ["once"] },
    { state: "refunded", when_all: [{ event: "t.settled" }, { event: "t.refunded" }] },
    { state: "paid", verified: true, when: [{ event: "t.settled" }], holds: ["once"] },
    { state: "not_paid", when: [{ event: "t.refused" }], unless: [{ event: "t.sent" }] },
  ];

  it("takes each fact from the first value observed, and names the events that decided", () => {
    const money = { amount: [amountOf("t.settled"), amountOf("t.quoted")], asset: [{ constant: "EUR" }], states };
    const [quoted, settled] = [paying("t.quoted", "10"), paying("t.settled", "9.50")];
    expect(moneyOf(money, quoted).amount).to.equal("10");
    expect(JSON.stringify(moneyOf(money, quoted, settled))).to.equal(
      JSON.stringify({ state: "paid", verified: true, amount: "9.50", asset: "EUR", events: [settled.event_id] }),
    );
  });

  it("does not show the quote in place of an unusable charge", () => {
    const money = { amount: [amountOf("t.settled"), amountOf("t.quoted")], states };
    expect(moneyOf(money, paying("t.quoted", "10"), paying("t.settled", 2 ** 60))).not.to.have.property("amount");
  });

  it("sums", () => {
    const money = { amount: [{ sum: [amountOf("t.part")] }], states };
    expect(moneyOf(money, paying("t.part", "0.1"), paying("t.part", "0.2")).amount).to.equal("0.3");
  });

  it("gives an `only` fact while every observation agrees, and then none at all", () => {
    const money = { payee: [{ only: [amountOf("t.part")] }, { constant: "nobody" }], states };
    const events = ["0xAB", "0xab", "0xcd"].map((party) => paying("t.part", party));
    const payees = [0, 1, 2, 3].map((count) => moneyOf(money, event("t.sent"), ...events.slice(0, count)).payee);
    expect(payees).to.eql(["nobody", "0xAB", "0xAB", undefined]);
  });

  it("lets a rule give the amount that is in its state", () => {
    const held = { sum: [amountOf("t.locked")], minus: [amountOf("t.released")] };
    const money = {
      amount: [amountOf("t.quoted")],
      states: [{ state: "held", when: [{ event: "t.locked" }], amount: [held] }],
    };
    const events = [
      paying("t.quoted", "7"),
      paying("t.locked", "100"),
      paying("t.released", "99.5"),
      paying("t.released", "?"),
    ];
    expect([1, 2, 3, 4].map((count) => moneyOf(money, ...events.slice(0, count)).amount)).to.eql([
      "7",
      "100",
      "0.5",
      undefined,
    ]);
  });

  const stories = {
    paid: ["t.settled"],
    refunded: ["t.settled", "t.refunded"],
    not_paid: ["t.refused"],
    "unknown when a check breaks": ["t.settled", "t.settled"],
    "unknown when a rule is barred": ["t.sent", "t.refused"],
    "unknown when no rule fits": ["t.refunded"],
  };
  for (const [outcome, types] of Object.entries(stories)) {
    it(`is ${outcome}`, () => {
      const { state, verified } = moneyOf({ states }, ...types.map((type) => event(type)));
      expect([state, verified]).to.eql([outcome.split(" ")[0], outcome === "paid"]);
    });
  }
});
