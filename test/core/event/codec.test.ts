import { expect } from "chai";
import fc from "fast-check";
import { decodeEventLine, decodeEventLines, encodeEventLine, TraceError } from "haia-trace";
import { SEED } from "../../support/arbitraries.js";
import { event } from "../../support/events.js";

const anyPayload = fc.dictionary(
  fc.string(),
  fc.oneof(fc.string({ unit: "binary" }), fc.integer(), fc.array(fc.boolean())),
);

describe("the NDJSON codec", () => {
  it("reads back what it wrote, on one line", () => {
    const roundTrip = fc.property(anyPayload, fc.string({ unit: "binary", minLength: 1 }), (payload, context_id) => {
      const original = event("a.b", payload, { context_id });
      const line = encodeEventLine(original);
      expect(line.indexOf("\n")).to.equal(line.length - 1);
      expect(JSON.stringify(decodeEventLine(line))).to.equal(JSON.stringify(original));
    });
    fc.assert(roundTrip, SEED);
  });

  it("never hands over a rounded number", () => {
    const numbers = fc.tuple(fc.bigInt(), fc.stringMatching(/^(\.\d{0,24}[1-9])?$/));
    const exact = fc.property(numbers, ([whole, fraction]) => {
      const digits = `${whole}${fraction}`;
      const { amount } = decodeEventLine(encodeEventLine(event("a.b", { amount: "N" })).replace('"N"', digits)).payload;
      if (typeof amount === "string" || !String(amount).includes("e")) expect(String(amount)).to.equal(digits);
    });
    fc.assert(exact, {
      ...SEED,
      numRuns: 1000,
      examples: [[[1n, ".00000000000000000001"]], [[9007199254740993n, ""]]],
    });
  });

  it("keeps a number that is not finite unusable, where JSON would make it absent", () => {
    const readBack = (payload) => decodeEventLine(encodeEventLine({ ...event("a.b"), payload })).payload;
    expect(readBack({ amount: Number.NaN })).to.eql({ amount: "NaN" });
    expect(readBack({ parts: [-Infinity, null, 1n] })).to.eql({ parts: ["-Infinity", null, "1"] });
  });

  it("takes a line cut at any point as torn, and keeps the event glued to the stump", () => {
    const [cut, whole] = [event("a.b", { text: 'é "}\\', list: [1.5, true, null, { n: -2 }] }), event("a.c")];
    const line = encodeEventLine(cut).trim();
    for (let length = 1; length < line.length; length++) {
      for (const glue of ["\n", ""]) {
        const torn = [];
        const events = decodeEventLines(line.slice(0, length) + glue + encodeEventLine(whole), {
          onTorn: (error) => torn.push(error.message),
        });
        expect([events, torn.length], line.slice(0, length)).to.eql([[whole], 1]);
      }
    }
  });

  it("gives events or a clear error for any damage to a line", () => {
    const line = encodeEventLine(event("a.b", { amount: 12, to: ["x"] }));
    const clear = fc.property(fc.nat(line.length), fc.nat(4), fc.string({ maxLength: 4 }), (at, removed, added) => {
      try {
        const events = decodeEventLines(line.slice(0, at) + added + line.slice(at + removed), { onTorn() {} });
        for (const decoded of events) expect(decodeEventLine(encodeEventLine(decoded))).to.eql(decoded);
      } catch (error) {
        expect(error).to.be.instanceOf(TraceError);
      }
    });
    fc.assert(clear, { ...SEED, numRuns: 2000 });
  });
});
