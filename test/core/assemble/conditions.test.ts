import { expect } from "chai";
import { assembleReceipt, nextStepOf } from "haia-trace";
import { event } from "../../support/events.js";

const templateWith = (parts: object) => ({
  template: "t",
  version: 1,
  stages: [{ id: "any", required: true, match: [{ event: "t.*" }] }],
  ...parts,
});
const receiptWith = (parts: object, events) => assembleReceipt(events, templateWith(parts), { operation_id: "op" });
const isFull = (parts: object, ...events) => receiptWith(parts, events).completeness === "full";

describe("required_if", () => {
  it("requires a stage while one of `when` was observed and none of `unless`", () => {
    const required_if = { when: [{ event: "t.paid" }], unless: [{ event: "t.waived" }] };
    const stages = [
      ...templateWith({}).stages,
      { id: "ship", required: false, required_if, match: [{ event: "t.shipped" }] },
    ];
    const stories = [["t.quoted"], ["t.paid"], ["t.paid", "t.shipped"], ["t.paid", "t.waived"]];
    expect(stories.map((types) => isFull({ stages }, ...types.map((type) => event(type))))).to.eql([
      true,
      false,
      true,
      true,
    ]);
  });
});

describe("an exception with `same`", () => {
  it("is resolved only by an event about the same thing", () => {
    const exceptions = [{ event: "t.failed", same: "tx", resolved_by: [{ event: "t.done" }] }];
    const ends = (fault, remedy) => isFull({ exceptions }, event("t.failed", fault), event("t.done", remedy));
    expect([ends({ tx: "0xAB" }, { tx: "0xab" }), ends({ tx: "a" }, { tx: "b" }), ends({}, {})]).to.eql([
      true,
      false,
      false,
    ]);
  });
});

describe("checks", () => {
  const numbered = (type: string, ...numbers) => numbers.map((n) => event(type, { n }));

  it("at_most holds a value to the highest limit with `max`", () => {
    const limit = { event: "t.limit", field: "n" };
    const holds = (limit, n) =>
      isFull(
        { checks: [{ id: "c", at_most: { value: { event: "t.charge", field: "n" }, limit } }] },
        ...numbered("t.limit", 5, 9),
        ...numbered("t.charge", n),
      );
    expect([holds(limit, 9), holds({ max: [limit] }, 9), holds({ max: [limit] }, 10)]).to.eql([false, true, false]);
  });

  it("consecutive starts at `from`", () => {
    const holds = (from, ...numbers) =>
      isFull(
        { checks: [{ id: "c", consecutive: { event: "t.a", field: "n", from } }] },
        ...numbered("t.a", ...numbers),
      );
    expect([holds(undefined, 1, 2), holds(0, 1, 2), holds(0, 1, 0)]).to.eql([true, false, true]);
  });
});

describe("copies", () => {
  function totalOf(rule: object, ...payloads) {
    const money = { amount: [{ sum: [{ event: "t.log", field: "n" }] }], states: [{ state: "paid" }] };
    const events = payloads.map((payload) => event("t.log", { n: 1, ...payload }));
    const receipt = receiptWith({ copies: [{ event: "t.log", same: ["tx"], ...rule }], money }, events);
    expect(receipt.events).to.have.length(events.length);
    return receipt.money.amount;
  }

  it("count once the reports that agree, and keep them all on the receipt", () => {
    expect(totalOf({}, { tx: "0xAB" }, { tx: "0xab" }, { tx: "0xcd" })).to.equal("2");
  });

  it("count as many like facts as any one way of reporting shows", () => {
    const rule = { apart_by: ["log", "delivery"] };
    expect(totalOf(rule, { delivery: "a" }, { delivery: "a" }, { log: 0 })).to.equal("1");
    expect(totalOf(rule, { delivery: "a" }, { log: 0 }, { log: 1 }, { delivery: "b" })).to.equal("2");
  });
});

describe("spelt_as", () => {
  it("changes how a fact is written, and never what it is", () => {
    const payee = [{ event: "t.proof", field: "to", spelt_as: [{ event: "t.quote", field: "to" }] }];
    const quotes = ["0xCD", "0xAb", "0xAB"].map((to) => event("t.quote", { to }));
    const payeeOf = (to) =>
      receiptWith({ money: { payee, states: [{ state: "paid" }] } }, [...quotes, event("t.proof", { to })]).money.payee;
    expect(["0xab", "0xef", undefined, {}].map(payeeOf)).to.eql(["0xAb", "0xef", undefined, undefined]);
  });
});

describe("direction", () => {
  it("is fixed, or the first that fits, or absent", () => {
    const sides = [
      { is: "in", when: [{ event: "t.got" }] },
      { is: "out", when: [{ event: "t.got" }, { event: "t.sent" }] },
    ];
    const sideOf = (direction, type) =>
      receiptWith({ money: { direction, states: [{ state: "paid" }] } }, [event(type)]).money.direction;
    expect([sideOf("relayed", "t.a"), ...["t.got", "t.sent", "t.a"].map((type) => sideOf(sides, type))]).to.eql([
      "relayed",
      "in",
      "out",
      undefined,
    ]);
  });
});

describe("a next step", () => {
  function stepFor(paid, ...events) {
    const parts = {
      money: { reference: [{ event: "t.*", field: "tx" }], states: [{ state: "paid" }], next_steps: { paid } },
    };
    return nextStepOf(receiptWith(parts, events), templateWith(parts));
  }

  it("has its placeholders filled in, as words that are safe in a shell", () => {
    expect(stepFor("look {operation} {reference} {other}", event("t.a", { tx: "a; rm b" }))).to.equal(
      "look op 'a; rm b' {other}",
    );
  });

  it("is the first of a list that fits and has all its values", () => {
    const steps = [{ when: [{ event: "t.late" }], text: "Wait." }, { text: "Find {reference}." }, { text: "Ask." }];
    const events = [event("t.late", { tx: "x" }), event("t.a", { tx: "x" }), event("t.a")];
    expect(events.map((one) => stepFor(steps, one))).to.eql(["Wait.", "Find x.", "Ask."]);
  });
});
