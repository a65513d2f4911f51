import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { ndjson } from "../../../support/events.js";
import { stopAll } from "../support/cleanup.js";
import { provider } from "../support/providers.js";
import { faultsOf } from "../support/receipts.js";
import { startSolanaLedger, startSolanaWorld } from "../support/solana-world.js";

const [PAID, NOT_PAID] = ["paid verified", "not_paid verified"];

/** The first reconcile can only note the height, and the second finds the blockhash dead. */
async function reconcileTwice(ledger, url?: string) {
  await ledger.reconcile(url);
  await ledger.chain.pass(90);
  return ledger.reconcile(url);
}

/** Changes the run before the book has read it. */
function rewrite({ path }, change: (event) => void) {
  const events = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const event of events) change(event);
  writeFileSync(path, ndjson(events));
}

describe("x402 reconcile: Solana", () => {
  afterEach(stopAll);

  it("decides payments that went through the official seller and facilitator", async () => {
    const world = await startSolanaWorld({
      handler: ({ path }, response) => response.status(path === "/broken" ? 500 : 200).json({}),
      onSettlementHeader: (_settlement, { path, socket }) => void (path === "/lost" && socket.destroy()),
    });
    expect([await world.buy(), await world.buy("/lost"), await world.buy("/broken")]).to.eql([200, "TypeError", 500]);
    await world.reconcile();
    expect(await world.states()).to.eql(["paid", "paid", "unknown"]);
    await world.chain.pass(90);
    const { status, runs } = await world.command("x402", "reconcile", "--rpc", `solana-devnet=${world.chain.url}`);
    expect([status, runs[0].totals]).to.eql([0, { paid: 2, not_paid: 1, unknown: 0, unchecked: 0 }]);
    expect(await world.states()).to.eql([PAID, PAID, NOT_PAID]);
    expect(await world.balance()).to.equal(100_000_000n - 20_000n);
  });

  it("says not paid only 151 final blocks after a height of its own, whatever the seller says", async () => {
    const ledger = await startSolanaLedger();
    const [late] = await ledger.sign(2, { extra: { lastValidBlockHeight: "1" } });
    await ledger.reconcile();
    const signedAt = ledger.chain.height;
    ledger.chain.mine(140);
    await ledger.settle([late]);
    ledger.chain.mine(signedAt + 151 + 25 - ledger.chain.height);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql([PAID, "unknown"]);
    ledger.chain.mine(8);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql([PAID, NOT_PAID]);
  });

  it("tells payments apart that share a memo, and pages their account once", async () => {
    const ledger = await startSolanaLedger();
    ledger.chain.pageSize = 2;
    for (let count = 0; count < 8; count++) {
      const payments = await ledger.sign(1, { extra: { memo: "order" } });
      if (count % 2) ledger.chain.mine(1);
      else await ledger.settle(payments);
      if (count === 3) await ledger.report(payments[0], await ledger.send(10_000n));
    }
    let pages = 0;
    const edit = ({ method }, result) => {
      if (method === "getSignaturesForAddress") pages++;
      return result;
    };
    await reconcileTwice(ledger, (await provider(ledger.chain.url, { edit })).url);
    expect(await ledger.states()).to.eql(Array(4).fill([PAID, NOT_PAID]).flat());
    expect(pages).to.equal(2 * 4);
  });

  it("calls a transaction that ran and failed not paid, though the seller reported it", async () => {
    const ledger = await startSolanaLedger();
    const [payment] = await ledger.sign(1);
    await ledger.send(await ledger.balance());
    await ledger.report(payment, await ledger.settle([payment]));
    await ledger.chain.pass(15);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql([NOT_PAID]);
    expect(faultsOf((await ledger.receipts())[0])).to.eql(["chain.transaction.failed"]);
  });

  it("never says not paid through a node that lacks the history, a transaction or the present", async () => {
    const ledger = await startSolanaLedger();
    await ledger.settle(await ledger.sign(1));
    ledger.chain.oldestKept = ledger.chain.height + 1;
    await ledger.chain.pass(15);
    expect((await reconcileTwice(ledger))[0]).to.include({ state: "unchecked", lacks: "answer" });
    ledger.chain.oldestKept = 0;

    const lies = [
      ({ method }, result) => (method === "getTransaction" ? null : result),
      ({ method }, result) => (method === "getTransaction" ? { ...result, meta: null } : result),
      ({ method }, result) => ({ getSignaturesForAddress: [], getBlockTime: result - 3600 })[method] ?? result,
    ];
    for (const edit of lies) await reconcileTwice(ledger, (await provider(ledger.chain.url, { edit })).url);
    expect((await ledger.receipts())[0].events).to.have.length(3);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql([PAID]);
  });

  it("finds a payment that was recorded by a clock an hour fast", async () => {
    const ledger = await startSolanaLedger();
    await ledger.settle(await ledger.sign(1));
    rewrite(ledger, (event) => Object.assign(event, { occurred_at: new Date(Date.now() + 3_600_000).toISOString() }));
    await ledger.chain.pass(3700);
    await reconcileTwice(ledger);
    expect(await ledger.states()).to.eql([PAID]);
  });

  it("finds an older run's payment by its id, and lets neither it nor a durable nonce expire", async () => {
    const ledger = await startSolanaLedger();
    await ledger.settle((await ledger.sign(3)).slice(0, 1));
    let count = 0;
    rewrite(ledger, ({ payload }) => {
      if (!payload.payment) return;
      const { id, kind } = payload.payment;
      payload.payment = count++ < 2 ? { id, kind } : { ...payload.payment, durable_nonce: true };
    });
    await reconcileTwice(ledger);
    expect(await ledger.states()).to.eql([PAID, "unknown", "unknown"]);
    expect((await ledger.receipts())[0].money?.payer).to.equal(ledger.wallet);
  });
});
