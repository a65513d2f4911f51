import { readFileSync, writeFileSync } from "node:fs";
import { authorizationTypes } from "@x402/evm";
import { expect } from "chai";
import { pad } from "viem";
import { USDC } from "../../../../examples/x402-agent/chain.js";
import { buyerPayment, ndjson } from "../../../support/events.js";
import { stopAll } from "../support/cleanup.js";
import { startLedger, USDC_DOMAIN, vrs } from "../support/ledger.js";
import { faultsOf, violationsOf } from "../support/receipts.js";
import { rpcProxy } from "../support/rpc-proxy.js";
import { header, hex, OPTION, PAYER, settlementOf } from "../support/stubs.js";
import { PRICE, startWorld } from "../support/world.js";

const domain = { ...USDC_DOMAIN, chainId: 84532, verifyingContract: USDC };

describe("x402 reconcile: verdicts", () => {
  afterEach(stopAll);

  it("pairs each authorization with its own transfer in a shared transaction, and adds nothing twice", async () => {
    const ledger = await startLedger();
    const payments = [
      ...(await ledger.sign(1, { amount: "1" })),
      ...(await ledger.sign(2)),
      ...(await ledger.sign(1, { amount: "3", payTo: PAYER })),
    ];
    const hash = await ledger.settle([payments[3], payments[0], payments[2]]);
    await ledger.chain.pass(600);
    expect(await ledger.reconcile()).to.deep.include({
      status: 0,
      appended: 4,
      totals: { paid: 3, not_paid: 1, unknown: 0, unchecked: 0 },
    });
    expect(ledger.receipts().map(({ money }) => [money?.state, money?.amount, money?.reference])).to.eql([
      ["paid", "1", hash],
      ["not_paid", "10000", undefined],
      ["paid", "10000", hash],
      ["paid", "3", hash],
    ]);
    const before = readFileSync(ledger.path);
    expect(await ledger.reconcile()).to.deep.include({
      appended: 0,
      totals: { paid: 3, not_paid: 1, unknown: 0, unchecked: 0 },
    });
    expect(readFileSync(ledger.path).equals(before)).to.equal(true);
  });

  it("waits for confirmations of a transfer and of an expiry", async () => {
    const ledger = await startLedger();
    await ledger.chain.pass(1);
    await ledger.settle((await ledger.sign(2)).slice(0, 1));
    await ledger.chain.client.increaseTime({ seconds: 600 });
    await ledger.chain.client.mine({ blocks: 10 });
    expect((await ledger.reconcile()).totals).to.include({ unknown: 2 });
    await ledger.chain.client.mine({ blocks: 1 });
    expect((await ledger.reconcile()).totals).to.include({ paid: 1, unknown: 1 });
    expect((await ledger.reconcile(undefined, "--confirmations", "1")).totals).to.include({ paid: 1, not_paid: 1 });
  });

  it("calls a canceled authorization not paid, and one spent on other terms unknown", async () => {
    const ledger = await startLedger();
    const [toCancel, toDivert] = (await ledger.sign(2)).map(({ payload }) => payload.authorization);
    const authorization = { ...toDivert, to: PAYER };
    const signature = await ledger.payer.signTypedData({
      domain,
      types: authorizationTypes,
      primaryType: "TransferWithAuthorization",
      message: authorization,
    });
    await ledger.settle([{ payload: { authorization, signature } }]);

    await ledger.chain.pass(7200);
    const message = { authorizer: toCancel.from, nonce: toCancel.nonce };
    const types = {
      CancelAuthorization: [
        { name: "authorizer", type: "address" },
        { name: "nonce", type: "bytes32" },
      ],
    };
    const cancellation = await ledger.payer.signTypedData({
      domain,
      types,
      primaryType: "CancelAuthorization",
      message,
    });
    await ledger.chain.send(ledger.payer, "cancelAuthorization", [toCancel.from, toCancel.nonce, ...vrs(cancellation)]);
    await ledger.chain.pass(1);
    await ledger.reconcile();
    expect(ledger.verdicts()).to.eql(["partial not_paid verified", "partial unknown"]);
    expect(ledger.receipts().map(faultsOf)).to.eql([["chain.authorization.canceled"], ["chain.transfer.mismatched"]]);
  });

  it("withdraws a missing transfer once it lands, but not the false report", async () => {
    const ledger = await startLedger();
    const [paymentPayload] = await ledger.sign(1);
    await ledger.client.handlePaymentResponse({ paymentPayload, requirements: OPTION, settleResponse: settlementOf() });
    await ledger.reconcile();
    expect(ledger.verdicts()).to.eql(["partial unknown"]);
    await ledger.settle([paymentPayload]);
    await ledger.chain.pass(1);
    await ledger.reconcile();
    expect(ledger.verdicts()).to.eql(["partial paid verified"]);
    expect([faultsOf(ledger.receipts()[0]), violationsOf(ledger.receipts()[0])]).to.eql([[], ["one-transaction"]]);
  });

  it("checks a Permit2 payment by its nonce and its transaction", async () => {
    const statuses = [200, 500];
    const world = await startWorld({
      accepts: { extra: { assetTransferMethod: "permit2" } },
      handler: (_request, response) => response.status(statuses.shift() ?? 0).json({}),
    });
    await world.installPermit2();
    expect([await world.buy(), await world.buy()]).to.eql([200, 500]);
    await world.reconcile();
    expect(world.verdicts()).to.eql(["full paid verified", "partial unknown"]);
    await world.reconcile(600);
    expect(await world.charged()).to.equal(PRICE);
    expect(world.verdicts()).to.eql(["full paid verified", "partial not_paid verified"]);
  });

  it("asks about the Permit2 nonce that the SDK settles, when a payload also has an EIP-3009 one", async () => {
    const world = await startWorld({ accepts: { extra: { assetTransferMethod: "permit2" } } });
    await world.installPermit2();
    world.client.onAfterPaymentCreation(async ({ paymentPayload: { payload } }) => {
      payload.authorization = { from: world.payer.address, nonce: hex(32), validBefore: "1" };
    });
    expect(await world.buy()).to.equal(200);
    await world.reconcile();
    expect(await world.charged()).to.equal(PRICE);
    expect(world.verdicts("seller")).to.eql(["full paid verified"]);
  });

  it("does not say not paid when a token denies a nonce whose transfer it made", async () => {
    const ledger = await startLedger();
    const [paymentPayload, unsettled] = await ledger.sign(2);
    const settleResponse = settlementOf({ transaction: await ledger.settle([paymentPayload]) });
    for (const payment of [paymentPayload, unsettled]) {
      await ledger.client.handlePaymentResponse({ paymentPayload: payment, requirements: OPTION, settleResponse });
    }
    await ledger.chain.pass(600);
    const proxy = await rpcProxy(
      ledger.chain.url,
      (calls) => calls[0].method === "eth_call" && { body: calls.map(({ id }) => ({ id, result: pad("0x0") })) },
    );
    await ledger.reconcile(proxy.url);
    expect(ledger.verdicts()).to.eql(["full paid", "partial not_paid verified"]);
  });

  it("does not tell a seller that it was paid on terms that only the sender named", async () => {
    const world = await startWorld();
    const accepts = [{ ...OPTION, payTo: PAYER, extra: USDC_DOMAIN }];
    const payment = await world.client.createPaymentPayload({ x402Version: 2, accepts });
    expect(await world.facilitator.settle(payment, accepts[0])).to.include({ success: true });
    expect((await fetch(world.url, { headers: { "payment-signature": header(payment) } })).status).to.equal(402);
    await world.reconcile();
    expect(world.verdicts("seller")).to.eql(["partial unknown"]);
  });

  it("checks a run with no nonces by its transactions, and counts no transfer twice or out of its time", async () => {
    const ledger = await startLedger();
    const [real, old] = [await ledger.settle(await ledger.sign(1)), await ledger.settle(await ledger.sign(1))];
    await ledger.chain.pass(7200);
    await ledger.chain.pass(1);
    const recorded = (id: string, transaction: string, minutes = 0) =>
      buyerPayment(id).map((event) => ({
        ...event,
        occurred_at: new Date(Date.now() + minutes * 60_000).toISOString(),
        payload: {
          ...event.payload,
          settle: event.payload.settle && settlementOf({ transaction, payer: ledger.payer.address }),
        },
      }));
    const events = [
      recorded("real", real),
      recorded("reused", real, 1),
      recorded("invented", hex(32), 2),
      recorded("stale", old, 60),
    ];
    writeFileSync(ledger.path, ndjson(events.flat()));
    for (const appended of [4, 0]) expect(await ledger.reconcile()).to.include({ appended });
    expect(ledger.verdicts()).to.eql(["full paid verified", "partial unknown", "partial unknown", "partial unknown"]);
  });

  it("says which payments it could not check, and why", async () => {
    const ledger = await startLedger();
    await ledger.sign(1);
    const lines = readFileSync(ledger.path, "utf8").trim().split("\n");
    const signed = JSON.parse(lines[lines.length - 1]);
    const variant = (context_id: string, requirements: object) => ({
      ...signed,
      context_id,
      payload: { ...signed.payload, requirements: { ...signed.payload.requirements, ...requirements } },
    });
    const events = [
      variant("solana", { network: "solana:devnet" }),
      variant("mainnet", { network: "base" }),
      variant("no token", { asset: PAYER }),
      variant("another scheme", { scheme: "deferred" }),
      variant("escrow", { payment_flow: "escrow" }),
      variant("two assets", {}),
      variant("two assets", { asset: PAYER }),
    ];
    writeFileSync(ledger.path, ndjson(events));
    await ledger.chain.pass(600);
    const { status, appended, payments } = await ledger.reconcile();
    expect([status, appended]).to.eql([0, 0]);
    expect(payments.map(({ operation, state, reason }) => `${operation}, ${state}: ${reason}`)).to.eql([
      "solana, unchecked: solana:devnet is not a known EVM network",
      "mainnet, unchecked: no --rpc serves eip155:8453",
      "no token, unchecked: its contract does not say whether the nonce was used",
      "another scheme, unchecked: neither a nonce nor a transaction hash was recorded",
      "escrow, unchecked: it goes through an escrow contract",
      "two assets, unchecked: its events disagree about its terms",
    ]);
  });
});
