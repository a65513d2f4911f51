import { expect } from "chai";
import fc from "fast-check";
import { assembleProgressively, assembleReceipt, assembleReceipts, assembleReceiptsProgressively } from "haia-trace";
import { anyEvents, anyTemplate, SEED, shuffled } from "../../support/arbitraries.js";
import { event } from "../../support/events.js";

describe("for any template and events", () => {
  it("any order gives the same bytes", () => {
    const twoOrders = anyEvents.chain((events) => fc.tuple(fc.constant(events), shuffled(events)));
    const sameBytes = fc.property(anyTemplate, twoOrders, (template, [one, other]) => {
      expect(JSON.stringify(assembleReceipts(one, template))).to.equal(
        JSON.stringify(assembleReceipts(other, template)),
      );
    });
    fc.assert(sameBytes, SEED);
  });

  it("the last snapshot is the eager result", () => {
    const sameResult = fc.property(anyTemplate, anyEvents, (template, events) => {
      const { receipts, unassigned } = [...assembleReceiptsProgressively(events, template)].at(-1);
      expect(JSON.stringify({ receipts, unassigned })).to.equal(JSON.stringify(assembleReceipts(events, template)));
    });
    fc.assert(sameResult, SEED);
  });

  it("each snapshot is the eager result for the events so far, whether it is read at once or later", () => {
    const samePrefixes = fc.property(anyTemplate, anyEvents, (template, events) => {
      const ordered = assembleReceipt(events, template).events;
      const atOnce = Array.from(assembleProgressively(events, template), ({ receipt }) => receipt);
      for (const { processed, receipt } of [...assembleProgressively(events, template)].reverse()) {
        const eager = JSON.stringify(assembleReceipt(ordered.slice(0, processed), template));
        expect([JSON.stringify(receipt), JSON.stringify(atOnce[processed])]).to.deep.equal([eager, eager]);
      }
    });
    fc.assert(samePrefixes, { ...SEED, numRuns: 60 });
  });

  it("adding an unresolved fault never yields full", () => {
    let wereFull = 0;
    const neverFull = fc.property(anyTemplate, anyEvents, fc.nat(5), (base, events, second) => {
      const fault = { event: "z.failed", resolved_by: [{ event: "z.mended" }] };
      const template = { ...base, exceptions: [...(base.exceptions ?? []), fault] };
      if (assembleReceipt(events, template).completeness === "full") wereFull++;
      const failed = event("z.failed", {}, { occurred_at: `2026-12-01T09:00:0${second}.000Z` });
      expect(assembleReceipt([...events, failed], template).completeness).to.equal("partial");
    });
    fc.assert(neverFull, { ...SEED, numRuns: 600 });
    expect(wereFull).to.be.above(10);
  });
});
