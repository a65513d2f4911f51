import { inspect } from "node:util";
import { expect } from "chai";
import { guardFetch } from "haia-trace/x402/guard";
import { newClient } from "../../../../examples/x402-agent/parties.js";
import { freshDatabase, needsPostgres } from "../../../support/postgres.js";
import { listOf } from "../support/books.js";
import { stopAll, stoppedLater, until } from "../support/cleanup.js";
import { rpcProxy } from "../support/rpc-proxy.js";
import { startSolanaWorld } from "../support/solana-world.js";
import { PRICE, startWorld } from "../support/world.js";
import { type Fate, startGateway } from "./gateway.js";
import { closeBooks, counting, findingsOf, newBook, refusalOf, resultOf } from "./support.js";

async function evm() {
  const world = await startWorld();
  return {
    ...world,
    newClient: () => newClient(world.payer),
    async expire(ask) {
      await world.chain.pass(400);
      await ask();
      // The next payment is signed by this machine's clock.
      await world.chain.client.request({ method: "evm_setTime", params: [Math.floor(Date.now() / 1000)] });
      await world.chain.pass(0);
    },
  };
}

async function solana() {
  const world = await startSolanaWorld();
  return { ...world, expire: (ask) => world.chain.pass(120).then(ask) };
}

for (const [name, start, database] of [
  ["EVM and SQLite", evm, undefined],
  ["Solana and PostgreSQL", solana, freshDatabase],
] as const) {
  describe(`the guard on ${name}`, () => {
    let [world, gateway, rpc, book, place, client, count, pay, before_] = [];
    let fates: Fate[] = [];
    let tests = 0;
    const path = () => `${gateway.url}/goods-${tests}`;
    const charges = async () => Number(((await world.chain.balanceOf(world.payee.address)) - before_) / PRICE);
    const guardOn = (on, options = {}) => guardFetch(fetch, client, { book: on, rpc: [rpc.url], ...options });

    before(async function () {
      if (database) needsPostgres(this);
      world = await start();
      gateway = stoppedLater(await startGateway(world.url, () => fates.shift() ?? "served"));
      rpc = await rpcProxy(world.chain.url);
    });
    beforeEach(async () => {
      tests++;
      place = await database?.();
      book = await newBook(place);
      client = world.newClient();
      [count, pay, fates] = [counting(client), guardOn(book), []];
      gateway.headers.length = 0;
      before_ = await world.chain.balanceOf(world.payee.address);
    });
    afterEach(closeBooks);
    after(stopAll);

    it("pays a named purchase once, with a full receipt and no call to the chain", async () => {
      const asked = rpc.calls();
      expect(await (await pay(path(), { purchase: "order-17" })).json()).to.eql({ goods: true });
      const { code, payment } = await refusalOf(pay(`${path()}?other`, { purchase: "order-17" }));
      expect([code, payment.state, payment.verified, rpc.calls()]).to.eql(["already_paid", "paid", false, asked]);
      const [{ summary, receipt }] = await listOf(book.receipts());
      expect([summary.operation, summary.completeness]).to.eql([payment.id, "full"]);
      expect(receipt.events.map(({ event_type }) => event_type.replace(/^x402\.(payment\.)?/, ""))).to.eql(
        "required creating submitted sent responded delivery.ok".split(" "),
      );
      await world.chain.pass(1);
      expect(await pay.outcome("order-17")).to.eql({ ...payment, verified: true });
      expect([await pay.outcome("order-18"), count.signatures, await charges()]).to.eql([undefined, 1, 1]);
    });

    it("sends the same header again after a stall, a drop and a 5xx, and gets the goods for one charge", async () => {
      fates = ["stalled before", "dropped before", "503 before"];
      // Only the stall is timed out, so that a slow machine cannot fail the real sale.
      const impatient = (request, init) =>
        fetch(request, fates[0] === "stalled before" && request.headers.has("payment-signature") ? init : {});
      expect(await resultOf(guardFetch(impatient, client, { book, timeoutMs: 300 })(path()))).to.equal(200);
      expect([gateway.headers.length, new Set(gateway.headers).size, await charges()]).to.eql([4, 1, 1]);
      expect(await findingsOf(book)).to.eql([]);
    });

    for (const fate of ["dropped after", "402 after", "cut after"] as const) {
      it(`finds the transfer when the answer is ${fate} settling, whatever a hook says`, async () => {
        client.onPaymentResponse(async () => ({ recovered: true }));
        fates = [fate];
        const error = await refusalOf(pay(path()));
        expect([error.code, error.payment.state]).to.eql(["already_paid", "paid"]);
        expect([await resultOf(pay(path())), count.signatures, await charges()]).to.eql(["already_paid", 1, 1]);
        expect(await findingsOf(book)).to.eql(["paid_not_delivered"]);

        const { payload } = JSON.parse(atob(gateway.headers[0]));
        const kept = inspect([error, await listOf(book.receipts())], { depth: null, maxStringLength: null });
        expect(kept).not.to.include((payload.signature ?? payload.transaction).slice(90, 130));
      });
    }

    it("is in flight until its caller gives up, and then unknown everywhere until it lands", async () => {
      fates = ["settled late", "stalled before"];
      const [giveUp, purchase] = [new AbortController(), "order-17"];
      const first = refusalOf(pay(path(), { purchase, signal: giveUp.signal }));
      await until(() => gateway.headers.length === 2);
      const other = guardOn(await newBook(place ?? book.folder));
      expect(await resultOf(other(path(), { purchase }))).to.equal("in_flight");
      giveUp.abort();
      expect([(await first).code, (await first).cause.name]).to.eql(["outcome_unknown", "AbortError"]);
      const { code, payment } = await refusalOf(other(path(), { purchase }));
      expect([code, payment.state, await charges()]).to.eql(["outcome_unknown", "unknown", 0]);
      expect(Date.parse(payment.safeAfter)).to.be.above(Date.now());

      await gateway.settleLate();
      expect([await resultOf(other(path(), { purchase })), count.signatures, await charges()]).to.eql([
        "already_paid",
        1,
        1,
      ]);
    });

    it("counts money in doubt, and pays again once the chain proves it unpaid", async () => {
      pay = guardOn(book, { budgets: [{ limit: "0.02", asset: "USDC", per: "total" }] });
      const doomed = (purchase) => {
        const giveUp = new AbortController();
        const sent = gateway.headers.length;
        fates = ["stalled before"];
        until(() => gateway.headers.length > sent).then(() => giveUp.abort());
        return resultOf(pay(path(), { purchase, signal: giveUp.signal }));
      };
      expect([await doomed("a"), await doomed("b")]).to.eql(["outcome_unknown", "outcome_unknown"]);
      expect((await refusalOf(pay(path(), { purchase: "c" }))).message).to.include("0.02 that is still in doubt");

      // Each of these has to ask the chain for itself. The seller is kept from settling while the chain's clock is ahead.
      const signing = new Error("signing");
      let isAhead = true;
      client.onBeforePaymentCreation(async () => {
        if (isAhead) throw signing;
      });
      await world.expire(async () => {
        expect(await pay(path(), { purchase: "a" }).catch((error) => error)).to.equal(signing);
        expect(await pay(`${path()}`, { purchase: "c" }).catch((error) => error)).to.equal(signing);
        expect(await pay.outcome("b")).to.include({ state: "not_paid", verified: true });
      });
      isAhead = false;
      const results = [];
      for (const purchase of ["a", "b", "c"]) results.push(await resultOf(pay(path(), { purchase })));
      expect([results, await charges(), await findingsOf(book)]).to.eql([[200, 200, "over_budget"], 2, []]);
    });
  });
}
