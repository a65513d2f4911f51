import { expect } from "chai";
import { spendingsIn, type TokenLog } from "../../../../plugins/x402/src/evm/token-logs.js";

/** For logs such as "U T" (a use, then a transfer), the index of the transfer given to each use. */
function pairs(kinds: string) {
  const logs = kinds
    .split(" ")
    .map((kind, index) => ({ kind: kind === "U" ? "used" : "transfer", index, payer: "p", transaction: "t" }));
  return spendingsIn(logs as TokenLog[]).map(({ transfer }) => transfer?.index);
}

describe("pairing authorizations with transfers", () => {
  it("follows the token's own order of logs", () => {
    expect(pairs("U T U T")).to.eql([1, 3]);
    expect(pairs("T U T U")).to.eql([0, 2]);
    expect(pairs("T U T T U T")).to.eql([2, 5]);
  });

  it("gives none where no order fits", () => {
    expect(pairs("U T U")).to.eql([undefined, undefined]);
  });
});
