import { expect } from "chai";
import { assembleReceipt } from "haia-trace";
import { event } from "../../support/events.js";

function fits(where: object, payload: object) {
  const stages = [{ id: "s", required: true, match: [{ event: "t.a", where }] }];
  return assembleReceipt([event("t.a", payload)], { template: "t", version: 1, stages }).completeness === "full";
}

describe("where, with not", () => {
  it("fits any other value, and an absent one", () => {
    const payloads = [{ to: "0xAB" }, { to: "" }, { to: "0xcd" }, { to: null }, {}];
    expect(payloads.map((payload) => fits({ to: { not: ["0xab", ""] } }, payload))).to.eql([
      false,
      false,
      true,
      true,
      true,
    ]);
  });

  it("refuses what is no value", () => {
    for (const barred of [{ not: [] }, { not: { not: 1 } }, { not: 1, is: 2 }]) {
      expect(() => fits({ to: barred }, {})).to.throw("invalid template");
    }
  });
});
