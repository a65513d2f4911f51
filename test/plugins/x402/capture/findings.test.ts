import { join } from "node:path";
import { wrapAxiosWithPayment } from "@x402/axios";
import { wrapFetchWithPayment } from "@x402/fetch";
import axios from "axios";
import { expect } from "chai";
import { type Book, openBook } from "haia-trace/book";
import { createRunEventWriter } from "haia-trace/file";
import { trace, traceFetch } from "haia-trace/x402";
import { newClient } from "../../../../examples/x402-agent/parties.js";
import { stopAll } from "../support/cleanup.js";
import { PRICE, startWorld, type World } from "../support/world.js";

describe("what the book finds in x402 captures, on a local chain", () => {
  let [world, book]: [World?, Book?] = [];
  let release = () => {};
  let arrive = () => {};

  /** A buyer as after a restart: nothing in memory, and a run of its own. */
  function newBuyer(options = {}) {
    const [client, writer] = [newClient(world.payer), createRunEventWriter(join(world.dir, "events"))];
    trace(client, { writer });
    const pay = wrapFetchWithPayment(traceFetch(fetch, { writer, ...options }), client);
    return (path: string, fault = "") =>
      pay(world.url + path, { headers: { fault } })
        .then((response) => response.text())
        .catch(() => {});
  }

  async function findingsAt(path: string) {
    const found = [];
    for await (const finding of book.findings())
      if (finding.payment?.resource === world.url + path) found.push(finding);
    return found;
  }
  const kindsAt = async (path: string) => (await findingsAt(path)).map(({ kind }) => kind).sort();

  before(async () => {
    world = await startWorld({
      handler({ headers }, response) {
        if (headers.fault !== "slow") return void response.end("goods");
        release = () => response.end("goods");
        arrive();
      },
      onSettlementHeader: (_settlement, { headers, socket }) =>
        void (headers.fault === "lost" && socket.resetAndDestroy()),
    });
    const buy = newBuyer();
    for (const _ of [1, 2, 3]) await buy("/polled");

    const arrived = new Promise<void>((resolve) => {
      arrive = resolve;
    });
    const slow = buy("/raced", "slow");
    await arrived;
    await buy("/raced");
    release();
    await slow;

    await newBuyer()("/restarted", "lost");
    await newBuyer()("/restarted");

    await newBuyer({ purchase: "order-17", tags: { team: "ops" } })("/named");
    await newBuyer({ purchase: "order-17" })("/named");

    const client = newClient(world.payer);
    trace(client, { writer: createRunEventWriter(join(world.dir, "events")) });
    for (const _ of [1, 2, 3])
      await wrapAxiosWithPayment(axios.create({ proxy: false }), client).get(`${world.url}/unseen`);

    // The seller's route is for GET, so the method that the buyer's capture sees is changed below it.
    const asGet = (request: Request) => fetch(request.url, { headers: [...request.headers] });
    const writer = createRunEventWriter(join(world.dir, "events"));
    const post = wrapFetchWithPayment(traceFetch(asGet, { writer }), newClient(world.payer));
    await post(`${world.url}/posted`, { method: "POST", body: "one", headers: { fault: "lost" } }).catch(() => {});
    await post(`${world.url}/posted`, { method: "POST", body: "two" });

    await fetch(`${world.url}/polled`);
    await world.reconcile();
    book = await openBook(world.dir);
  });
  after(async () => {
    await book?.close();
    stopAll();
  });

  it("totals what the chain moved, as test money", async () => {
    expect(await world.charged()).to.equal(14n * PRICE);
    const totals = await book.totals();
    expect(totals).to.have.length(1);
    expect(totals[0]).to.include({ state: "paid", amount: "140000", count: 14, verified: 14, test: true });
    expect((await book.totals({}, "tag:team")).find(({ key }) => key === "ops")).to.include({ count: 1 });
  });

  it("nothing in buying again what was served, or in answers that went unseen", async () => {
    expect([await kindsAt("/polled"), await kindsAt("/unseen")]).to.eql([[], []]);
  });

  it("perhaps a double payment in a retry while the first is in flight", async () => {
    expect(await kindsAt("/raced")).to.eql(["maybe_paid_more_than_once"]);
  });

  it("a double payment after a lost answer and a restart, with what to tell the seller", async () => {
    expect(await kindsAt("/restarted")).to.eql(["paid_more_than_once", "paid_not_delivered"]);
    const claim = (await findingsAt("/restarted")).find(({ kind }) => kind === "paid_not_delivered");
    expect(claim.next_step).to.include(claim.payment.reference);
  });

  it("no double payment in two POSTs with different bodies", async () => {
    expect(await kindsAt("/posted")).to.eql(["paid_not_delivered"]);
  });

  it("a double payment in a named purchase, even if both were served", async () => {
    expect(await kindsAt("/named")).to.eql(["paid_more_than_once"]);
  });

  it("the challenge that nobody paid", async () => {
    expect((await book.challenges()).filter(({ unpaid }) => unpaid > 0)).to.eql([
      { resource: "/polled", challenges: 4, answered: 3, unpaid: 1 },
    ]);
  });
});
