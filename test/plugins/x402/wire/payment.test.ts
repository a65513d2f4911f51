import { expect } from "chai";
import { paymentIdOf } from "../../../../plugins/x402/src/wire/payment.js";
import { eip3009Payload, hex, PAYER } from "../support/stubs.js";

const idOf = (payload: object) => paymentIdOf({ payload });

describe("an x402 payment's id", () => {
  it("ignores the signature and what a server adds", () => {
    const payload = eip3009Payload();
    expect(idOf({ ...payload, signature: hex(65), added: 1 })).to.equal(idOf(payload));
    expect(idOf(eip3009Payload())).not.to.equal(idOf(payload));
  });

  it("is not changed by another spelling of the nonce", () => {
    const nonce = `0x00${"ab".repeat(31)}`;
    const spellings = [nonce, nonce.replaceAll("ab", "AB"), String(BigInt(nonce)), `00${BigInt(nonce)}`];
    expect(new Set(spellings.map((nonce) => idOf({ permit2Authorization: { from: PAYER, nonce } }))).size).to.equal(1);
  });

  it("is not given to a channel's refund, which repeats the last voucher", () => {
    const voucher = { channelId: hex(32), maxClaimableAmount: "300" };
    expect(idOf({ type: "deposit", voucher })).to.equal(idOf({ type: "voucher", voucher }));
    expect(idOf({ type: "refund", voucher })).to.equal(undefined);
  });
});
