import { Blocks, LogScanner, noHistory, RpcFault } from "@haia-trace/kit/rpc";
import { expect } from "chai";
import fc from "fast-check";

const HEAD = 40_000_000;

describe("finding a block by its time", () => {
  it("takes a few dozen calls on a long chain whose pace changed, and whose old blocks may be gone", async () => {
    const property = fc.asyncProperty(
      fc.record({ turn: fc.nat(HEAD), pace: fc.constantFrom(0.25, 2, 12), wanted: fc.nat(HEAD), kept: fc.nat(HEAD) }),
      async ({ turn, pace, wanted, kept }) => {
        const timeOf = (number: number) =>
          Math.floor(1.6e9 + Math.min(number, turn) * 15 + Math.max(number - turn, 0) * pace);
        let calls = 0;
        async function call(_method: string, number: string) {
          calls++;
          if (Number(number) < kept) throw noHistory();
          return { number, timestamp: `0x${timeOf(Number(number)).toString(16)}` };
        }
        const time = timeOf(wanted);
        const found = await new Blocks({ call })
          .before(time, { number: HEAD, time: timeOf(HEAD) })
          .catch((fault) => fault);
        if (timeOf(kept) < time) expect([found.time < time, timeOf(found.number + 1) >= time]).to.eql([true, true]);
        else if (kept > 0) expect(found).to.include({ code: "no_history" });
        expect(calls).to.be.below(80);
      },
    );
    await fc.assert(property, { seed: 402, numRuns: 300 });
  });
});

describe("scanning logs", () => {
  it("asks for every block once, and soon as widely as the provider allows", async () => {
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 20_000 }), async (cap) => {
      let [calls, next] = [0, 7];
      async function call(_method: string, { fromBlock, toBlock }) {
        calls++;
        if (toBlock - fromBlock >= cap) throw new RpcFault("refused", "answered with error -32600");
        expect(Number(fromBlock)).to.equal(next);
        next = Number(toBlock) + 1;
        return [];
      }
      const last = 6 + Math.min(cap, 10_000) * 300;
      for await (const { to } of new LogScanner({ call }).scan({ address: "0x" }, 7, last))
        expect(to).to.equal(next - 1);
      expect(next).to.equal(last + 1);
      expect(calls).to.be.below(360);
    });
    await fc.assert(property, { seed: 402, numRuns: 100, examples: [[1], [5], [10]] });
  });
});
