import { expect } from "chai";
import { assembleProgressively, assembleReceipt, assembleReceipts, assembleReceiptsProgressively } from "haia-trace";
import { event } from "../../support/events.js";

const template = {
  template: "order",
  version: 1,
  stages: [
    { id: "quote", required: false, match: [{ event: "shop.quoted" }] },
    {
      id: "payment",
      required: true,
      match: [{ event: "shop.paid", role: "buyer" }, { event: "bank.*" }, { event: "bank.cleared" }],
      missing_explanation: "nobody paid",
    },
  ],
  exceptions: ["shop.canceled"],
};

describe("assembleReceipt", () => {
  it("gives the receipt's keys in the contract's order", () => {
    const [quoted, canceled] = [event("shop.quoted"), event("shop.canceled")];
    const receipt = assembleReceipt([canceled, quoted], template, { operation_id: "7", title: "Checkout" });
    expect(JSON.stringify(receipt)).to.equal(
      JSON.stringify({
        operation: { template: "order", version: 1, title: "Checkout", operation_id: "7" },
        completeness: "partial",
        stages: [
          { id: "quote", required: false, state: "confirmed", events: [quoted.event_id] },
          { id: "payment", required: true, state: "not_confirmed", events: [] },
        ],
        missing: [{ stage: "payment", expected_events: ["shop.paid", "bank.*", "bank.cleared"], why: "nobody paid" }],
        exceptions: [{ event_type: "shop.canceled", event_id: canceled.event_id }],
        events: [quoted, canceled],
      }),
    );
  });

  it("is full without an optional stage, and counts an event once however many witnesses it fits", () => {
    const cleared = event("bank.cleared");
    const { completeness, stages } = assembleReceipt([cleared], template);
    expect(completeness).to.equal("full");
    expect(stages[1].events).to.deep.equal([cleared.event_id]);
  });

  it("takes a witness only from the role that it names", () => {
    const verdictFrom = (role) => assembleReceipt([event("shop.paid", {}, { role })], template).completeness;
    expect(["buyer", "seller", undefined].map(verdictFrom)).to.deep.equal(["full", "partial", "partial"]);
  });

  it("matches a wildcard on whole segments", () => {
    expect(assembleReceipt([event("banker.cleared"), event("bank")], template).completeness).to.equal("partial");
  });

  it("is never full with no stage confirmed", () => {
    const optional = { ...template, stages: [template.stages[0]] };
    expect(assembleReceipt([], optional).completeness).to.equal("partial");
  });

  it("refuses a malformed template rather than give a wrong receipt", () => {
    const { exceptions, ...rest } = template;
    expect(() => assembleReceipt([], { ...rest, exception: exceptions })).to.throw(/"exception".*"exceptions"/);
  });

  it("orders by time, then seq, then id, and leaves its input alone", () => {
    const at = (occurred_at, seq, event_id) => event("shop.quoted", {}, { occurred_at, seq, event_id });
    const [early, late] = ["2026-01-01T00:00:00.000Z", "2026-01-01T00:00:00.001Z"];
    const events = Object.freeze([at(late, 0, "d"), at(early, 10, "c"), at(early, 9, "b"), at(early, 9, "B")]);
    expect(assembleReceipt(events, template).events.map(({ event_id }) => event_id)).to.deep.equal([
      "B",
      "b",
      "c",
      "d",
    ]);
  });

  it("does not dedupe", () => {
    const cleared = event("bank.cleared");
    expect(assembleReceipt([cleared, cleared], template).stages[1].events).to.have.length(2);
  });
});

describe("assembleReceipts", () => {
  it("orders receipts by first event, and hands back events with no operation", () => {
    const ids = ["late", "", "__proto__", undefined, "late"];
    const events = ids.map((context_id) => event("bank.cleared", {}, { context_id }));
    const { receipts, unassigned } = assembleReceipts(events.toReversed(), template);
    expect(receipts.map(({ operation }) => operation.operation_id)).to.deep.equal(["late", "__proto__"]);
    expect(unassigned).to.deep.equal([events[1], events[3]]);
  });
});

describe("the progressive assemblers", () => {
  it("yield a baseline and then a snapshot for each event", () => {
    const snapshots = [...assembleProgressively([event("bank.cleared"), event("shop.canceled")], template)];
    expect(snapshots.map(({ processed, total, receipt }) => [processed, total, receipt.completeness])).to.deep.equal([
      [0, 2, "partial"],
      [1, 2, "full"],
      [2, 2, "partial"],
    ]);
  });

  it("never change a snapshot that was kept", () => {
    const events = [event("bank.cleared"), event("bank.cleared"), event("shop.quoted", {}, { context_id: undefined })];
    const kept = Array.from(assembleReceiptsProgressively(events, template), (snapshot) => ({
      snapshot,
      text: JSON.stringify(snapshot),
    }));
    for (const { snapshot, text } of kept) expect(JSON.stringify(snapshot)).to.equal(text);
  });

  it("look at each payload a fixed number of times, however long the run", () => {
    const watching = { ...template, stages: [{ id: "s", required: true, match: [{ event: "a.b", where: { n: 1 } }] }] };
    let looks = 0;
    const payload = Object.defineProperty({}, "n", { get: () => ++looks });
    const events = Array.from({ length: 2000 }, (_, at) => ({ ...event("a.b"), context_id: `op${at % 7}`, payload }));
    for (const snapshot of assembleReceiptsProgressively(events, watching)) expect(snapshot.receipts).to.be.an("array");
    expect(looks).to.equal(events.length);
  });
});
