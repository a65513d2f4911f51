import { x402Client } from "@x402/core/client";
import { authorizationTypes } from "@x402/evm";
import { expect } from "chai";
import { createFileEventWriter } from "haia-trace/file";
import { trace } from "haia-trace/x402";
import { NETWORK, USDC } from "../../../../examples/x402-agent/chain.js";
import { stopAll } from "../support/cleanup.js";
import { startLedger, USDC_DOMAIN } from "../support/ledger.js";
import { memoryWriter, receiptsOf, verdictOf, violationsOf } from "../support/receipts.js";
import { eip3009Payload, hex, OPTION, offerOf, stubParties } from "../support/stubs.js";

const domain = { ...USDC_DOMAIN, chainId: 84532, verifyingContract: USDC };

/** A buyer that keeps one nonce for a purchase, so that a retry cannot pay twice. */
async function startWithOneNonce() {
  const ledger = await startLedger();
  const nonce = hex(32);
  const client = new x402Client().setSpendControls(false).register(NETWORK, {
    scheme: "exact",
    async createPaymentPayload(x402Version, { maxTimeoutSeconds }) {
      const validBefore = String(Math.floor(Date.now() / 1000) + maxTimeoutSeconds);
      const message = { ...eip3009Payload().authorization, from: ledger.payer.address, nonce, validBefore };
      const typed = { domain, types: authorizationTypes, primaryType: "TransferWithAuthorization", message } as const;
      return { x402Version, payload: { authorization: message, signature: await ledger.payer.signTypedData(typed) } };
    },
  });
  trace(client, { writer: createFileEventWriter(ledger.path) });
  return { ...ledger, signFor: (maxTimeoutSeconds) => client.createPaymentPayload(offerOf({ maxTimeoutSeconds })) };
}

describe("x402 reconcile: one nonce signed twice", () => {
  afterEach(stopAll);

  it("waits for the later deadline", async () => {
    const ledger = await startWithOneNonce();
    await ledger.signFor(60);
    await ledger.signFor(3600);
    await ledger.chain.pass(600);
    expect((await ledger.reconcile()).totals).to.include({ unknown: 1 });
    await ledger.chain.pass(3600);
    await ledger.reconcile();
    expect(ledger.verdicts()).to.eql(["partial not_paid verified"]);
  });

  it("withdraws an expiry when the nonce is signed again, and asks again", async () => {
    const ledger = await startWithOneNonce();
    await ledger.signFor(60);
    await ledger.chain.pass(600);
    await ledger.reconcile();
    expect(ledger.verdicts()).to.eql(["partial not_paid verified"]);

    await ledger.settle([await ledger.signFor(3600)]);
    expect(ledger.verdicts()).to.eql(["partial unknown"]);
    expect(violationsOf(ledger.receipts()[0])).to.eql(["deadline-passed"]);
    await ledger.chain.pass(1);
    for (const appended of [1, 0]) expect(await ledger.reconcile()).to.include({ appended });
    expect(ledger.verdicts()).to.eql(["partial paid verified"]);
  });

  it("withdraws it for a seller and a facilitator too, however the deadline is spelt", async () => {
    const [{ server, facilitator }, writer] = [await stubParties(), memoryWriter()];
    for (const party of [server, facilitator]) trace(party, { writer });
    const { authorization } = eip3009Payload();
    async function verdictsAfter(validBefore: string) {
      const payload = { authorization: { ...authorization, validBefore } };
      await server.verifyPayment({ x402Version: 2, accepted: OPTION, payload }, OPTION);
      const expiry = { event_type: "chain.authorization.expired", role: undefined, payload: { valid_before: "4096" } };
      const events = [...writer.events, { ...writer.events.at(-1), ...expiry, event_id: "expiry" }];
      return [...receiptsOf("seller", events), ...receiptsOf("facilitator", events)].map(verdictOf);
    }
    expect(await verdictsAfter("0x1000")).to.eql(["partial not_paid verified", "partial not_paid verified"]);
    expect(await verdictsAfter("4097")).to.eql(["partial unknown", "partial unknown"]);
  });
});
