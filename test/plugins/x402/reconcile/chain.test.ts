import { expect } from "chai";
import fc from "fast-check";
import { Chain } from "../../../../plugins/x402/src/reconcile/chain.js";

describe("finding a block by its time", () => {
  it("lands shortly before it in a few dozen calls, on a long chain whose pace changed", async () => {
    const HEAD = 40_000_000;
    const property = fc.asyncProperty(
      fc.nat(HEAD),
      fc.constantFrom(0.25, 2, 12),
      fc.nat(HEAD),
      async (turn, pace, wanted) => {
        const timeOf = (number: number) =>
          Math.floor(1.6e9 + Math.min(number, turn) * 15 + Math.max(number - turn, 0) * pace);
        let calls = 0;
        const call = async (_method: string, number: string) =>
          ++calls && { number, timestamp: `0x${timeOf(Number(number)).toString(16)}` };
        const found = await new Chain({ call }, 1, 12).blockBefore(timeOf(wanted), {
          number: HEAD,
          time: timeOf(HEAD),
        });
        expect(timeOf(wanted) - timeOf(found)).to.be.within(found === 0 ? 0 : 1, 120);
        expect(calls).to.be.below(60);
      },
    );
    await fc.assert(property, { seed: 402, numRuns: 300 });
  });
});
