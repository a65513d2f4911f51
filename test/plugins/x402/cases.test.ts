import { setSettlementOverrides } from "@x402/express";
import { expect } from "chai";
import { openBook } from "haia-trace/book";
import { cli, cliJson } from "../../support/cli.js";
import { stopAll, until } from "./support/cleanup.js";
import { faultsOf, SIDES, verdictOf, violationsOf } from "./support/receipts.js";
import { PRICE, startWorld, type World } from "./support/world.js";

const EXPIRY = 600;
const OTHER = "0x2222222222222222222222222222222222222222";
const UPFRONT = { extra: { paymentFlow: "upfront" } };
const thrice = (verdict: string) => [verdict, verdict, verdict];

function throwing(): never {
  throw new RangeError("the handler broke");
}

const sellerHasEnded = (world: World, type: string) =>
  until(() => world.receipts("seller")[0]?.events.some(({ event_type }) => event_type === type));

describe("x402 payments by the official SDK on a local chain", () => {
  afterEach(stopAll);

  it("paid and served: one id and one payment on all three sides, then verified", async () => {
    const world = await startWorld();
    expect(await world.buy()).to.equal(200);
    expect(await world.charged()).to.equal(PRICE);
    expect(world.allVerdicts()).to.eql(thrice("full paid"));
    const types = world.receipts()[0].events.map(({ event_type }) => event_type.replace("x402.payment.", ""));
    expect(types).to.eql(["required", "creating", "submitted", "sent", "responded", "x402.delivery.ok"]);

    await world.reconcile();
    const { receipts } = (await cliJson(["build", "--join", "--dir", world.dir])).runs[0];
    expect(receipts.map(verdictOf)).to.eql(thrice("full paid verified"));
    const id = receipts[0].operation.operation_id;
    for (const { money, operation } of receipts) {
      expect(operation.operation_id).to.equal(id);
      expect(money).to.include({
        payment_id: id,
        amount: "10000",
        payer: world.payer.address,
        payee: world.payee.address,
      });
    }
  });

  it("refused by the buyer's own hook or spend cap: not paid, with the reason", async () => {
    const world = await startWorld({
      prepare: ({ client }) =>
        client.onBeforePaymentCreation(async () => ({ abort: true, reason: "over the daily budget" })),
    });
    expect(await world.buy()).to.equal("Error");
    world.client.setSpendControls({ maxAmountPerPayment: "$0.001" });
    expect(await world.buy()).to.equal("Error");
    await world.reconcile();
    expect(await world.charged()).to.equal(0n);
    expect(world.verdicts()).to.eql(["partial not_paid", "partial not_paid"]);
    const { stdout } = await cli(["receipt", "show", "--run", "buyer", "--dir", world.dir]);
    expect(stdout)
      .to.include("over the daily budget")
      .and.include("rejected by spendControls.maxAmountPerPayment ($0.001");
  });

  it("the handler throws: unknown until the authorization expires", async () => {
    const world = await startWorld({ handler: throwing });
    expect(await world.buy()).to.equal(500);
    expect((await cli(["receipt", "show", "--run", "buyer", "--dir", world.dir])).stdout).to.include(
      "haia-trace x402 reconcile",
    );
    await world.reconcile();
    expect(world.allVerdicts()).to.eql(thrice("partial unknown"));
    await world.reconcile(EXPIRY);
    expect(await world.charged()).to.equal(0n);
    expect(world.allVerdicts()).to.eql(thrice("partial not_paid verified"));
  });

  it("upfront, all well: full on all three sides", async () => {
    const world = await startWorld({ accepts: UPFRONT });
    expect(await world.buy()).to.equal(200);
    expect(await world.charged()).to.equal(PRICE);
    expect(world.allVerdicts()).to.eql(thrice("full paid"));
    await world.reconcile();
    expect(world.allVerdicts()).to.eql(thrice("full paid verified"));
  });

  it("upfront, the handler throws: paid and not delivered", async () => {
    const world = await startWorld({ accepts: UPFRONT, handler: throwing });
    expect(await world.buy()).to.equal(500);
    expect(await world.charged()).to.equal(PRICE);
    expect(world.allVerdicts()).to.eql(["partial paid", "partial paid", "full paid"]);
    expect(faultsOf(world.receipts()[0])).to.eql(["x402.delivery.failed"]);
    await world.reconcile();
    expect(world.verdicts()).to.eql(["partial paid verified"]);
  });

  async function expectLostButPaid(world: World, seller = "partial paid") {
    expect(await world.charged()).to.equal(PRICE);
    expect([...world.verdicts(), ...world.verdicts("seller")]).to.eql(["partial unknown", seller]);
    await world.reconcile();
    expect([...world.verdicts(), ...world.verdicts("seller")]).to.eql([
      "partial paid verified",
      "partial paid verified",
    ]);
  }

  it("the socket is reset after settling", async () => {
    const world = await startWorld({
      onSettlementHeader: (_settlement, request) => void request.socket.resetAndDestroy(),
    });
    expect(await world.buy()).to.equal("TypeError");
    await sellerHasEnded(world, "x402.delivery.failed");
    await expectLostButPaid(world);
  });

  it("the buyer gives up, and the seller settles", async () => {
    const patience = new AbortController();
    const world = await startWorld({
      handler(_request, response) {
        response.once("close", () => response.json({ goods: true }));
        patience.abort();
      },
    });
    expect(await world.buy("/goods", { signal: patience.signal })).to.equal("AbortError");
    await sellerHasEnded(world, "x402.settle.ok");
    await expectLostButPaid(world);
  });

  it("the body is cut after the headers: paid and not delivered", async () => {
    let cut = () => {};
    const world = await startWorld({
      onSettlementHeader(_settlement, request, response) {
        response.setHeader("content-length", 1000);
        cut = () => request.socket.destroy();
        return undefined;
      },
    });
    const response = await world.paidFetch(`${world.url}/goods`);
    cut();
    expect(await response.text().catch((error) => error.message)).to.equal("terminated");
    expect(faultsOf(world.receipts()[0]), "before the reader can end the process").to.eql(["x402.delivery.failed"]);
    expect(await world.charged()).to.equal(PRICE);
    expect(world.verdicts()).to.eql(["partial paid"]);
    await world.reconcile();
    expect(world.verdicts()).to.eql(["partial paid verified"]);
  });

  for (const [how, options] of [
    ["times out", { sellerTimeoutMs: 1500 }],
    ["is pending", { confirmationTimeoutMs: 100 }],
  ] as const) {
    it(`settling ${how}, then lands`, async () => {
      // Upfront, so that only settling is exposed to the time limit.
      const world = await startWorld({ ...options, accepts: UPFRONT });
      await world.chain.client.setAutomine(false);
      expect(await world.buy()).to.be.oneOf([402, 502]);
      await until(async () => (await world.chain.client.getTxpoolStatus()).pending === 1);
      expect(await world.charged()).to.equal(0n);
      await world.chain.client.mine({ blocks: 1 });
      await until(() => world.receipts("facilitator")[0].events.at(-1)?.event_type !== "x402.settle.started");
      await expectLostButPaid(world, "partial unknown");
    });
  }

  it("pending, then the SDK's own retry succeeds: full on all three sides", async () => {
    const world = await startWorld({ confirmationTimeoutMs: 1000 });
    await world.chain.client.setAutomine(false);
    world.facilitator.onAfterSettle(() => world.chain.client.mine({ blocks: 1 }));
    expect(await world.buy()).to.equal(200);
    expect(await world.charged()).to.equal(PRICE);
    expect(world.allVerdicts()).to.eql(thrice("full paid"));
    expect(world.receipts("facilitator")[0].exceptions).to.have.length(1);
    await world.reconcile();
    expect(world.allVerdicts()).to.eql(thrice("full paid verified"));
  });

  it("a recovered hook pays a second time: two receipts, one purchase", async () => {
    let answers = 0;
    const world = await startWorld({
      prepare: ({ client }) =>
        client.onPaymentResponse(async () => (answers++ === 0 ? { recovered: true } : undefined)),
    });
    await world.buy();
    await world.buy();
    await world.reconcile();
    expect(await world.charged()).to.equal(3n * PRICE);
    expect(world.verdicts()).to.eql(thrice("full paid verified"));
    const [first, second, third] = world.receipts().map(({ money }) => money);
    expect(second?.payment_id).not.to.equal(first?.payment_id);
    expect(second?.purchase_id).to.equal(first?.purchase_id);
    expect(third?.purchase_id).not.to.equal(first?.purchase_id);
    const book = await openBook(world.dir);
    expect(await book.findingCounts().finally(() => book.close())).to.have.nested.property(
      "[0].kind",
      "paid_more_than_once",
    );
  });

  it("the seller settles, then answers 402", async () => {
    const world = await startWorld({
      onSettlementHeader(_settlement, _request, response) {
        response.status(402);
        return { success: false, transaction: "", errorReason: "unexpected_settle_error" };
      },
    });
    expect(await world.buy()).to.equal(402);
    await expectLostButPaid(world);
  });

  it("the seller misreports the settlement: partial, then the chain's answer", async () => {
    const lies = [
      { network: "eip155:8453" },
      { payer: OTHER },
      { amount: "1" },
      { amount: "50000" },
      { amount: 0.5 },
      { success: "false" },
    ];
    const toTell = [...lies];
    const world = await startWorld({ onSettlementHeader: () => toTell.shift() });
    for (const _ of lies) expect(await world.buy()).to.equal(200);
    expect(world.verdicts()).to.eql(lies.map(() => "partial unknown"));
    expect(world.receipts().slice(0, 3).map(violationsOf)).to.eql([
      ["signed-network"],
      ["signed-payer"],
      ["exact-amount"],
    ]);
    await world.reconcile();
    expect(await world.charged()).to.equal(BigInt(lies.length) * PRICE);
    expect(world.verdicts()).to.eql(lies.map(() => "partial paid verified"));
    for (const { money } of world.receipts()) expect(money).to.include({ amount: "10000", payer: world.payer.address });
  });

  it("upto: the amount that moved, and a report over the cap", async () => {
    const reports = [{}, { amount: "50000" }];
    const world = await startWorld({
      accepts: { scheme: "upto" },
      handler(_request, response) {
        setSettlementOverrides(response, { amount: "2500" });
        response.json({});
      },
      onSettlementHeader: () => reports.shift(),
    });
    await world.installPermit2();
    expect([await world.buy(), await world.buy()]).to.eql([200, 200]);
    expect(world.verdicts()).to.eql(["full paid", "partial unknown"]);
    await world.reconcile();
    expect(await world.charged()).to.equal(5000n);
    expect(world.verdicts()).to.eql(["full paid verified", "partial paid verified"]);
    expect(world.verdicts("seller")).to.eql(["full paid verified", "full paid verified"]);
    for (const side of SIDES) expect(world.receipts(side).map(({ money }) => money?.amount)).to.eql(["2500", "2500"]);
  });

  it("the seller reports a transaction that does not exist", async () => {
    const result = { success: true, transaction: `0x${"ab".repeat(32)}`, network: "eip155:84532" } as const;
    const world = await startWorld({
      prepare: ({ server }) => server.onBeforeSettle(async () => ({ skip: true, result })),
    });
    expect(await world.buy()).to.equal(200);
    expect(world.verdicts()).to.eql(["full paid"]);
    await world.reconcile();
    expect(world.verdicts()).to.eql(["partial unknown"]);
    expect((await world.reconcile()).runs.map(({ appended }) => appended)).to.eql([0, 0, 0]);
    await world.reconcile(EXPIRY);
    expect(await world.charged()).to.equal(0n);
    expect(world.verdicts()).to.eql(["partial not_paid verified"]);
  });

  it("one payment served five times is a violation on the seller's receipt", async () => {
    const waiting: (() => void)[] = [];
    const world = await startWorld({
      handler(_request, response) {
        if (waiting.push(() => response.json({})) === 5) for (const answer of waiting) answer();
      },
    });
    // A facilitator that answers a repeat with the first settlement.
    const settle = world.facilitator.settle.bind(world.facilitator);
    let first: ReturnType<typeof settle>;
    world.facilitator.settle = (...args) => (first ??= settle(...args));
    const offer = JSON.parse(atob((await fetch(world.url)).headers.get("payment-required") ?? ""));
    const headers = { "payment-signature": btoa(JSON.stringify(await world.client.createPaymentPayload(offer))) };
    const responses = await Promise.all(Array.from({ length: 5 }, () => fetch(world.url, { headers })));
    expect(responses.map(({ status }) => status)).to.eql([200, 200, 200, 200, 200]);
    expect(await world.charged()).to.equal(PRICE);
    expect(world.verdicts("seller")).to.eql(["partial paid"]);
    expect(violationsOf(world.receipts("seller")[0])).to.eql(["admitted-once", "served-once"]);
  });
});
