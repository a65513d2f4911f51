import { createHash } from "node:crypto";
import * as solana from "@solana/kit";
import { expect } from "chai";
import { digest } from "../../../../plugins/x402/src/wire/digest.js";
import { paymentIdOf, paymentOf } from "../../../../plugins/x402/src/wire/payment.js";
import { settleFields } from "../../../../plugins/x402/src/wire/results.js";

const TOKEN_PROGRAM = solana.address("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
const MEMO_PROGRAM = solana.address("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr");

/** A payment as @solana/kit encodes it: first with the buyer's signature, then with the facilitator's too. */
async function newPayment(version: 0 | "legacy", { isDurable = false, memo = "order-17" } = {}) {
  const [buyer, facilitator, ...others] = await Promise.all(
    Array.from({ length: 7 }, () => solana.generateKeyPairSigner()),
  );
  const [source, mint, destination, blockhash, nonceAccount] = others.map(({ address }) => address);
  const { WRITABLE, READONLY, READONLY_SIGNER } = solana.AccountRole;
  const accounts = [
    [source, WRITABLE],
    [mint, READONLY],
    [destination, WRITABLE],
    [buyer.address, READONLY_SIGNER],
  ];
  const instructions = [
    {
      programAddress: TOKEN_PROGRAM,
      accounts: accounts.map(([address, role]) => ({ address, role })),
      data: Uint8Array.of(12, 16, 39, 0, 0, 0, 0, 0, 0, 6),
    },
    { programAddress: MEMO_PROGRAM, data: new TextEncoder().encode(memo) },
  ];
  const nonce = { nonce: blockhash, nonceAccountAddress: nonceAccount, nonceAuthorityAddress: buyer.address };
  const message = solana.pipe(
    solana.createTransactionMessage({ version }),
    (draft) => solana.setTransactionMessageFeePayer(facilitator.address, draft),
    (draft) => solana.appendTransactionMessageInstructions(instructions, draft),
    (draft) =>
      isDurable
        ? solana.setTransactionMessageLifetimeUsingDurableNonce(nonce, draft)
        : solana.setTransactionMessageLifetimeUsingBlockhash({ blockhash, lastValidBlockHeight: 1n }, draft),
  );
  const half = await solana.partiallySignTransaction([buyer.keyPair], solana.compileTransaction(message));
  const whole = await solana.partiallySignTransaction([facilitator.keyPair], half);
  const [sent, landed] = [half, whole].map((signed) => ({
    payload: { transaction: solana.getBase64EncodedWireTransaction(signed) },
  }));
  const message_hash = createHash("sha256").update(half.messageBytes).digest("hex");
  return {
    sent,
    landed,
    facts: { message_hash, blockhash, source, payer: buyer.address, fee_payer: facilitator.address },
  };
}

const recorded = (signed) => JSON.parse(JSON.stringify(paymentOf(undefined, signed, {})));

describe("an x402 payment on Solana", () => {
  for (const version of [0, "legacy"] as const) {
    it(`is recorded as what finds it on the chain (${version})`, async () => {
      const { sent, facts } = await newPayment(version);
      expect(recorded(sent)).to.eql({ kind: "transaction", memo: "order-17", ...facts });
    });
  }

  it("says if it never expires, and leaves out a memo that is not plain", async () => {
    const { sent, facts } = await newPayment(0, { isDurable: true, memo: "long words ".repeat(20) });
    expect(recorded(sent)).to.eql({ kind: "transaction", durable_nonce: true, ...facts });
  });

  it("has the id that older runs gave it, with or without the facilitator's signature", async () => {
    const { sent, landed } = await newPayment(0);
    const older = digest(`other ${JSON.stringify(sent.payload.transaction)}`);
    expect([paymentIdOf(sent), paymentIdOf(landed)]).to.eql([older, older]);
  });

  it("is not contradicted by a facilitator that names itself as the payer", async () => {
    const { sent, facts } = await newPayment(0);
    const payerOf = (payer: string) =>
      settleFields({ success: true, payer }, { payment: recorded(sent), terms: {} }).payer;
    expect([payerOf(facts.fee_payer), payerOf(facts.source)]).to.eql([undefined, facts.source]);
  });
});
