import { createHash } from "node:crypto";
import { expect } from "chai";
import fc from "fast-check";
import { digest } from "../../../../plugins/x402/src/wire/digest.js";

const expectSha256 = (text: string) =>
  void expect(digest(text)).to.equal(createHash("sha256").update(text).digest("hex").slice(0, 32));

describe("x402 digest", () => {
  it("is SHA-256 of any text", () => {
    fc.assert(fc.property(fc.string({ unit: "binary", maxLength: 600, size: "max" }), expectSha256), { seed: 402 });
  });
});
