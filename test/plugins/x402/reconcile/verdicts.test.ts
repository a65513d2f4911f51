import { writeFileSync } from "node:fs";
import { x402Client } from "@x402/core/client";
import { AuthCaptureEvmScheme } from "@x402/evm/auth-capture/client";
import { expect } from "chai";
import { trace } from "haia-trace/x402";
import { pad, zeroAddress } from "viem";
import { NETWORK, USDC } from "../../../../examples/x402-agent/chain.js";
import { reconcilePayments } from "../../../../plugins/x402/src/reconcile/index.js";
import { buyerPayment, ndjson } from "../../../support/events.js";
import { inBook } from "../support/books.js";
import { stopAll } from "../support/cleanup.js";
import { extra } from "../support/contracts.js";
import { PERMIT2, startLedger, USDC_DOMAIN, vrs } from "../support/ledger.js";
import { provider } from "../support/providers.js";
import { faultsOf, violationsOf } from "../support/receipts.js";
import { eip3009Payload, header, hex, OPTION, offerOf, PAYER, settlementOf } from "../support/stubs.js";
import { PRICE, startWorld } from "../support/world.js";

const [PAID, NOT_PAID] = ["paid verified", "not_paid verified"];

/** A buyer that chooses its own nonce, as one does so that a retry cannot pay twice. */
function signerWithNonce(ledger, nonce: string) {
  const client = new x402Client().setSpendControls(false).register(NETWORK, {
    scheme: "exact",
    async createPaymentPayload(x402Version, { maxTimeoutSeconds }) {
      const validBefore = String(Math.floor(Date.now() / 1000) + maxTimeoutSeconds);
      const authorization = { ...eip3009Payload().authorization, from: ledger.wallet, nonce, validBefore };
      return { x402Version, payload: { authorization, signature: await ledger.signAuthorization(authorization) } };
    },
  });
  trace(client, { writer: ledger.writer });
  return (maxTimeoutSeconds: number) => client.createPaymentPayload(offerOf({ maxTimeoutSeconds, extra: USDC_DOMAIN }));
}

describe("x402 reconcile: verdicts on an EVM chain", () => {
  afterEach(stopAll);

  it("pairs each authorization with its own transfer in a shared transaction", async () => {
    const ledger = await startLedger();
    const payments = [
      ...(await ledger.sign(1, { amount: "1" })),
      ...(await ledger.sign(2)),
      ...(await ledger.sign(1, { amount: "3", payTo: PAYER })),
    ];
    const hash = await ledger.settle([payments[3], payments[0], payments[2]]);
    await ledger.chain.pass(600);
    await ledger.reconcile();
    expect((await ledger.receipts()).map(({ money }) => [money?.state, money?.amount, money?.reference])).to.eql([
      ["paid", "1", hash],
      ["not_paid", "10000", undefined],
      ["paid", "10000", hash],
      ["paid", "3", hash],
    ]);
    expect(await ledger.reconcile()).to.eql([]);
  });

  it("asks about the given payments and no other", async () => {
    const ledger = await startLedger();
    const transaction = await ledger.settle(await ledger.sign(2));
    await ledger.chain.pass(1);
    const operation = (await ledger.receipts())[1].operation.operation_id;
    const ask = () =>
      inBook(ledger.dir, (book) => reconcilePayments(book, [operation, "other"], { rpc: [ledger.chain.url] }));
    for (const outcomes of [await ask(), await ask()]) {
      expect(outcomes).to.have.length(1);
      expect(outcomes[0]).to.include({ operation, state: "paid", verified: true, transaction });
    }
    expect(await ledger.states()).to.eql(["unknown", PAID]);
  });

  it("verifies nothing before it is final, unless told to count confirmations", async () => {
    const ledger = await startLedger();
    await ledger.chain.pass(1);
    await ledger.settle((await ledger.sign(2)).slice(0, 1));
    await ledger.chain.client.increaseTime({ seconds: 600 });
    await ledger.chain.client.mine({ blocks: 63 });
    await ledger.reconcile();
    expect(await ledger.states()).to.eql(["paid", "unknown"]);
    expect((await ledger.reconcile()).filter(({ isNew }) => isNew)).to.eql([]);
    await ledger.chain.client.mine({ blocks: 1 });
    await ledger.reconcile();
    expect(await ledger.states()).to.eql([PAID, "unknown"]);
    await ledger.reconcile(undefined, { confirmations: 12 });
    expect(await ledger.states()).to.eql([PAID, NOT_PAID]);
  });

  it("takes back a transfer that a re-org drops", async () => {
    const ledger = await startLedger();
    const payments = await ledger.sign(2);
    const id = await ledger.chain.client.snapshot();
    await ledger.settle([payments[0]]);
    await ledger.chain.client.mine({ blocks: 20 });
    await ledger.reconcile();
    expect(await ledger.states()).to.eql(["paid", "unknown"]);
    await ledger.chain.client.revert({ id });
    await ledger.settle([payments[1]]);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql(["unknown", "paid"]);
    await ledger.chain.pass(600);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql([NOT_PAID, PAID]);
  });

  it("calls a canceled authorization not paid, however late, and one spent on other terms unknown", async () => {
    const ledger = await startLedger();
    const [toCancel, toDivert, permit] = [...(await ledger.sign(2)), ...(await ledger.sign(1, PERMIT2))];
    const authorization = { ...toDivert.payload.authorization, to: PAYER };
    await ledger.settle([{ payload: { authorization, signature: await ledger.signAuthorization(authorization) } }]);
    await ledger.chain.pass(7200);
    await ledger.cancel(toCancel);
    await ledger.cancel(permit);
    await ledger.chain.pass(1);
    await ledger.reconcile((await provider(ledger.chain.url, { logRange: 5 })).url);
    expect(await ledger.states()).to.eql([NOT_PAID, "unknown", NOT_PAID]);
    expect((await ledger.receipts()).flatMap(faultsOf)).to.eql([
      "chain.authorization.canceled",
      "chain.transfer.mismatched",
      "chain.authorization.canceled",
    ]);
  });

  it("withdraws a missing transfer once it lands, but not the false report", async () => {
    const ledger = await startLedger();
    const [payment] = await ledger.sign(1);
    await ledger.report(payment, hex(32));
    await ledger.chain.pass(2);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql(["unknown"]);
    await ledger.settle([payment]);
    await ledger.chain.pass(1);
    await ledger.reconcile();
    const [receipt] = await ledger.receipts();
    expect([receipt.money?.verified, faultsOf(receipt), violationsOf(receipt)]).to.eql([true, [], ["one-transaction"]]);
  });

  it("waits for the latest deadline of a nonce that is signed again, however often", async () => {
    const ledger = await startLedger();
    const signFor = signerWithNonce(ledger, hex(32));
    const stateAfter = async (seconds: number) => {
      await ledger.chain.pass(seconds);
      await ledger.reconcile();
      return (await ledger.states()).join();
    };
    await signFor(60);
    expect(await stateAfter(600)).to.equal(NOT_PAID);
    await signFor(3600);
    expect(await stateAfter(600)).to.equal("unknown");
    expect(await stateAfter(3600)).to.equal(NOT_PAID);
    await ledger.settle([await signFor(36_000)]);
    expect(await stateAfter(1)).to.equal(PAID);
  });

  it("never calls a permit's counter an unused nonce", async () => {
    const ledger = await startLedger();
    const payment = { kind: "eip3009", payer: ledger.wallet, nonce: pad("0x3"), valid_before: "1" };
    const events = buyerPayment("old", "lost").map((event) => ({ ...event, payload: { ...event.payload, payment } }));
    writeFileSync(ledger.path, ndjson(events));
    await ledger.chain.pass(1);
    expect((await ledger.reconcile()).map(({ state }) => state)).to.eql(["unchecked"]);
  });

  it("checks the official facilitator's Permit2 payments against Permit2's own bytecode", async () => {
    const statuses = [200, 500];
    const world = await startWorld({
      accepts: { extra: { assetTransferMethod: "permit2" } },
      handler: (_request, response) => response.status(statuses.shift() ?? 0).json({}),
    });
    await world.installPermit2();
    // The SDK settles the Permit2 authorization of a payload that has both.
    world.client.onAfterPaymentCreation(async ({ paymentPayload: { payload } }) => {
      payload.authorization = { from: world.payer.address, nonce: hex(32), validBefore: "1" };
    });
    expect([await world.buy(), await world.buy()]).to.eql([200, 500]);
    await world.reconcile(600);
    expect(await world.charged()).to.equal(PRICE);
    expect(world.verdicts("seller")).to.eql(["full paid verified", "partial not_paid verified"]);
  });

  it("finds each lost Permit2 payment's own transfer, and gives none to a payment that only names one", async () => {
    const ledger = await startLedger();
    const payments = await ledger.sign(3, PERMIT2);
    await ledger.settle(await ledger.signUntraced(1, PERMIT2));
    const [second, first] = [await ledger.settle([payments[1]]), await ledger.settle([payments[0]])];
    await ledger.report(payments[2], first);
    await ledger.chain.pass(600);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql([PAID, PAID, NOT_PAID]);
    expect((await ledger.receipts()).slice(0, 2).map(({ money }) => money?.reference)).to.eql([first, second]);
  });

  it("follows an auth-capture charge through its collector, and takes no hold for a payment", async () => {
    const ledger = await startLedger();
    const client = new x402Client().register(NETWORK, new AuthCaptureEvmScheme(ledger.payer));
    trace(client, { writer: ledger.writer });
    const deadline = Math.floor(Date.now() / 1000) + 3600;
    const terms = { captureAuthorizer: PAYER, feeRecipient: PAYER, minFeeBps: 0, maxFeeBps: 100, ...USDC_DOMAIN };
    async function charge(payee: string, amount: bigint, paymentFlow: string) {
      const offered = { ...terms, captureDeadline: deadline, refundDeadline: deadline, paymentFlow };
      const payment = await client.createPaymentPayload(offerOf({ scheme: "auth-capture", extra: offered }));
      const { authorization, signature } = payment.payload;
      const [v, r, s] = vrs(signature);
      await ledger.chain.client.setCode({ address: authorization.to, bytecode: extra("Collector").code });
      const args = [USDC, { ...authorization, v, r, s }, payee, amount, 50n];
      return [payment, await ledger.call(authorization.to, extra("Collector").abi, "charge", args)];
    }
    await ledger.report(...(await charge(OPTION.payTo, 10_000n, "authorization")));
    await charge(OPTION.payTo, 7000n, "authorization");
    await ledger.chain.pass(1);
    const audit = await ledger.command("x402", "audit", "--wallet", ledger.wallet, "--rpc", ledger.chain.url);
    expect(audit.wallets[0].unrecorded.filter(({ counterparty }) => counterparty !== zeroAddress)).to.eql([]);

    await charge(zeroAddress, 10_000n, "escrow");
    await ledger.chain.pass(600);
    expect((await ledger.reconcile()).map(({ reason }) => reason)).to.eql(["it goes through an escrow contract"]);
    expect(await ledger.states()).to.eql([PAID, PAID, "unknown"]);
    expect((await ledger.receipts()).map(({ money }) => money?.amount)).to.eql(["10000", "7000", "10000"]);
  });

  it("does not say not paid when a token denies a nonce whose transfer it made", async () => {
    const ledger = await startLedger();
    const [payment] = await ledger.sign(1);
    await ledger.report(payment, await ledger.settle([payment]));
    await ledger.chain.pass(600);
    const edit = ({ method }, result) => {
      if (method === "eth_getTransactionReceipt") return { ...result, logs: result.logs.slice(1) };
      return method === "eth_call" ? pad("0x0") : result;
    };
    await ledger.reconcile((await provider(ledger.chain.url, { edit })).url);
    expect(await ledger.states()).to.eql(["paid"]);
  });

  it("does not tell a seller that it was paid on terms that only the sender named", async () => {
    const world = await startWorld();
    const ledger = await startLedger();
    const [payment] = await ledger.signUntraced(1, { payTo: PAYER });
    await ledger.settle([payment]);
    expect((await fetch(world.url, { headers: { "payment-signature": header(payment) } })).status).to.equal(402);
    await ledger.chain.pass(1);
    const { runs } = await ledger.command("x402", "reconcile", world.pathOf("seller"), "--rpc", ledger.chain.url);
    expect(runs[0].payments.map(({ reason }) => reason)).to.eql(["no agreed terms were recorded"]);
  });

  it("checks a run with no nonces by its transactions, and counts no transfer twice or out of its time", async () => {
    const ledger = await startLedger();
    const settleOne = async () => ledger.settle(await ledger.signUntraced(1));
    const [real, old] = [await settleOne(), await settleOne()];
    await ledger.chain.pass(7200);
    await ledger.receive(1n);
    const recorded = (id: string, transaction: string, minutes = 0) =>
      buyerPayment(id).map((event) => ({
        ...event,
        occurred_at: new Date(Date.now() + minutes * 60_000).toISOString(),
        payload: {
          ...event.payload,
          settle: event.payload.settle && settlementOf({ transaction, payer: ledger.wallet }),
        },
      }));
    const events = [
      recorded("real", real),
      recorded("reused", real, 1),
      recorded("invented", hex(32), 2),
      recorded("stale", old, 60),
    ];
    writeFileSync(ledger.path, ndjson(events.flat()));
    for (const news of [4, 0]) expect((await ledger.reconcile()).filter(({ isNew }) => isNew)).to.have.length(news);
    expect(await ledger.states()).to.eql([PAID, "unknown", "unknown", "unknown"]);
  });

  it("says which payments it could not check, and why", async () => {
    const ledger = await startLedger();
    await ledger.sign(1);
    const signed = (await ledger.receipts())[0].events.at(-1);
    let count = 0;
    const variant = (context_id: string, requirements: object) => ({
      ...{ ...signed, context_id, event_id: `variant ${count++}` },
      payload: { ...signed.payload, requirements: { ...signed.payload.requirements, ...requirements } },
    });
    const events = [
      variant("stellar", { network: "stellar:testnet" }),
      variant("mainnet", { network: "base" }),
      variant("no token", { asset: PAYER }),
      variant("another scheme", { scheme: "deferred" }),
      variant("escrow", { payment_flow: "escrow" }),
      variant("two assets", {}),
      variant("two assets", { asset: PAYER }),
    ];
    writeFileSync(ledger.path.replace("run.", "variants."), ndjson(events));
    await ledger.chain.pass(600);
    const { status, runs } = await ledger.command("x402", "reconcile", "variants", "--rpc", ledger.chain.url);
    expect([status, runs[0].appended]).to.eql([0, 0]);
    expect(runs[0].payments.map(({ operation, state, reason }) => `${operation}, ${state}: ${reason}`)).to.have.members(
      [
        "stellar, unchecked: stellar:testnet is not a known EVM or Solana network",
        "mainnet, unchecked: no --rpc serves eip155:8453",
        "no token, unchecked: its contract does not say whether the nonce was used",
        "another scheme, unchecked: neither a nonce nor a transaction hash was recorded",
        "escrow, unchecked: it goes through an escrow contract",
        "two assets, unchecked: its events disagree about its terms",
      ],
    );
  });
});
