import { expect } from "chai";
import fc from "fast-check";
import { assembleReceipt, movementsOf } from "haia-trace";
import { SEED } from "../../support/arbitraries.js";
import { event } from "../../support/events.js";

const deposit = { event: "t.deposit", field: "amount", state: "held", payer: "from", payee: "to", reference: "tx" };
const payout = { event: "t.payout", field: "amount", state: "paid", from: "held" };
const refund = { event: "t.refund", field: "amount", state: "refunded", from: "held" };
const moving = (type: string, amount: unknown, more = {}) => event(`t.${type}`, { amount, ...more });

function receiptWith(movements, events) {
  const stages = [{ id: "any", required: true, match: [{ event: "t.*" }] }];
  const states = [
    { state: "unknown", broken: movements === "one" ? undefined : ["movements-covered"] },
    { state: "paid" },
  ];
  const money = {
    amount: [{ event: "t.*", field: "amount" }],
    movements,
    states: movements === "one" ? states.slice(1) : states,
  };
  return assembleReceipt(events, { template: "t", version: 1, stages, money });
}

const amountsOf = (receipt) => movementsOf(receipt).map(({ state, amount }) => `${state} ${amount}`);
const shortfallsOf = (receipt) => receipt.violations.flatMap(({ figures }) => figures.map(({ value }) => value));

describe("movements", () => {
  it("are the money as a whole with `one`, and until an event fits a rule", () => {
    for (const movements of ["one", [deposit]]) {
      const quote = moving("quote", "7");
      expect(receiptWith(movements, [quote]).money.movements).to.eql([
        { state: "paid", verified: false, amount: "7", at: quote.occurred_at },
      ]);
    }
  });

  it("take from the oldest first, keep their own dates, and inherit the parties", () => {
    const parties = { from: "ann", to: "bo" };
    const events = [
      moving("deposit", "10", parties),
      moving("deposit", "5.5", { ...parties, tx: "b" }),
      moving("payout", "12"),
    ];
    const common = { verified: false, payer: "ann", payee: "bo" };
    expect(receiptWith([deposit, payout], events).money.movements).to.eql([
      { ...common, state: "held", amount: "3.5", at: events[1].occurred_at, reference: "b" },
      { ...common, state: "paid", amount: "12", at: events[2].occurred_at },
    ]);
  });

  it("name no party where their sources differ", () => {
    const events = [moving("deposit", "1", { to: "bo" }), moving("deposit", "1", { to: "cy" }), moving("payout", "2")];
    expect(receiptWith([deposit, payout], events).money.movements[0]).not.to.have.property("payee");
  });

  it("with `same`, take only from those that agree, and from none if the path is absent", () => {
    const rules = [deposit, { ...refund, same: "tx" }];
    const deposits = [moving("deposit", "10", { tx: "0xAB" }), moving("deposit", "4", { tx: "0xCD" })];
    expect(amountsOf(receiptWith(rules, [...deposits, moving("refund", "4", { tx: "0xcd" })]))).to.eql([
      "held 10",
      "refunded 4",
    ]);
    expect(shortfallsOf(receiptWith(rules, [...deposits, moving("refund", "4")]))).to.eql(["4"]);
  });

  it("break movements-covered when more comes out than went in before, unless `or_later` was observed", () => {
    const rules = [deposit, { ...payout, or_later: [{ event: "t.repaid" }] }];
    const events = [moving("payout", "3"), moving("deposit", "5")];
    const short = receiptWith(rules, events);
    expect([short.completeness, short.money.state, shortfallsOf(short)]).to.eql(["partial", "unknown", ["3"]]);
    const repaid = receiptWith(rules, [...events, event("t.repaid")]);
    expect([repaid.completeness, amountsOf(repaid)]).to.eql(["full", ["paid 3", "held 2"]]);
  });

  it("have no amount, and break the check, where it is negative, absent or no number", () => {
    for (const amount of ["-1", undefined, "lots"]) {
      const receipt = receiptWith([deposit], [moving("deposit", amount)]);
      expect([amountsOf(receipt), shortfallsOf(receipt)]).to.eql([["held undefined"], ["unusable"]]);
    }
  });

  it("are verified always, or by their own payload", () => {
    const events = [moving("deposit", "1", { signed: true }), moving("deposit", "1", { signed: false })];
    const verdicts = (verified) =>
      receiptWith([{ ...deposit, verified }], events).money.movements.map((one) => one.verified);
    expect([true, false, { signed: true }].map(verdicts)).to.eql([
      [true, true],
      [false, false],
      [true, false],
    ]);
  });

  it("conserve money: what is left in all states is what went in, plus what was taken without cover", () => {
    const step = fc.tuple(
      fc.constantFrom("deposit", "deposit", "payout", "refund", "clawback"),
      fc.oneof(fc.bigInt(0n, 9n), fc.bigInt(0n, 2n ** 128n)),
      fc.constantFrom("x", "y"),
    );
    const choices = fc.record({
      same: fc.constantFrom(undefined, "to"),
      or_later: fc.constantFrom(undefined, [{ event: "t.deposit" }]),
    });
    const sum = (amounts) => amounts.reduce((total, amount) => total + BigInt(amount), 0n);
    const seen = { full: 0, partial: 0 };
    // A violation shows ten figures at most.
    const conserved = fc.property(
      fc.array(step, { minLength: 1, maxLength: 10 }),
      choices,
      choices,
      (steps, first, second) => {
        const clawback = { ...refund, event: "t.clawback", from: "paid" };
        const rules = [deposit, { ...refund, ...first }, { ...payout, ...second }, clawback];
        const receipt = receiptWith(
          rules,
          steps.map(([type, amount, to]) => moving(type, String(amount), { to })),
        );
        const left = receipt.money.movements.map(({ amount }) => BigInt(amount));
        const wentIn = sum(steps.filter(([type]) => type === "deposit").map(([, amount]) => amount));
        expect(left.every((amount) => amount > 0n)).to.equal(true);
        expect(sum(left)).to.equal(wentIn + sum(shortfallsOf(receipt)));
        seen[receipt.completeness]++;
      },
    );
    fc.assert(conserved, { ...SEED, numRuns: 1000 });
    expect(Math.min(seen.full, seen.partial)).to.be.above(100);
  });
});
