import { expect } from "chai";
import fc from "fast-check";
import { parseAddress, queryWith } from "../../src/page/model/address.js";
import { dayIn, keysBetween } from "../../src/page/model/days.js";
import { Sums } from "../../src/page/model/sums.js";

describe("the page's model", () => {
  it("carries any text through an address", () => {
    const roundTrip = fc.property(
      fc.oneof(fc.string({ unit: "grapheme" }), fc.webUrl({ withQueryParameters: true })),
      (resource) => {
        const { hash } = new URL(`file:///page.html#${queryWith(new URLSearchParams("by=host"), { resource })}`);
        expect(parseAddress(hash.slice(1)).narrowing).to.eql({ resource });
      },
    );
    fc.assert(roundTrip, { seed: 1 });
  });

  it("reads a day in a search, and nothing else as one", () => {
    const days = ["Nov 18", "18 november", "Nov. 18th, 2026", "2026-11-18", "may 5"].map((text) => dayIn(text)?.ending);
    expect(days).to.eql(["-11-18", "-11-18", "2026-11-18", "2026-11-18", "-05-05"]);
    expect(["job 18", "0x18", "2026-13-01", "nov"].map(dayIn)).to.eql(Array(4).fill(undefined));
  });

  it("steps through months, days and hours", () => {
    expect(keysBetween("2026-12", "2027-02")).to.eql(["2026-12", "2027-01", "2027-02"]);
    expect(keysBetween("2028-02-28", "2028-03-01")).to.eql(["2028-02-28", "2028-02-29", "2028-03-01"]);
    expect(keysBetween("2026-11-18T23", "2026-11-19T00")).to.eql(["2026-11-18T23", "2026-11-19T00"]);
  });

  it("adds 128-bit amounts exactly, and never across directions", () => {
    const unit = { asset: "a", network: null, test: false, key: "a", name: "a" };
    const sums = new Sums();
    const movements = [
      ["out", String(2n ** 128n - 1n)],
      ["out", "0.1"],
      ["out", "0.2"],
      ["out", undefined],
      ["in", "5"],
    ] as const;
    for (const [direction, amount] of movements)
      sums.addMovement({ unit, direction }, { state: "paid", verified: false, amount, at: "" });
    expect(sums.list().map(({ amount, count, without_amount }) => [amount, count, without_amount])).to.eql([
      [`${2n ** 128n - 1n}.3`, 4, 1],
      ["5", 1, 0],
    ]);
  });
});
