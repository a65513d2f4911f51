import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import { axorumPermit, createLedgerClient } from "haia-trace/axorum";
import { createRunEventWriter } from "haia-trace/file";
import { traceFetch } from "haia-trace/x402";
import { guardFetch } from "haia-trace/x402/guard";
import { newClient } from "../../../../examples/x402-agent/parties.js";
import { cli } from "../../../support/cli.js";
import { freshDatabase, needsPostgres } from "../../../support/postgres.js";
import { commitThenDrop, idFromName, startLedger } from "../../axorum-mcp/support.js";
import { listOf } from "../support/books.js";
import { stopAll } from "../support/cleanup.js";
import { stubClient } from "../support/stubs.js";
import { startWorld } from "../support/world.js";
import { closeBooks, findingsOf, newBook, refusalOf, resultOf, SHOP, served, stubShop } from "./support.js";

const ACCOUNTS = { action: "post", credit: idFromName("acc", "wallet"), debit: idFromName("acc", "services") };

describe("the guard under a permit", () => {
  let [book, ledger] = [];
  beforeEach(async () => {
    [book, ledger] = [await newBook(), await startLedger()];
  });
  afterEach(() => Promise.all([closeBooks(), ledger.close(), stopAll()]));
  const permit = (changes = {}) => ({
    permit: axorumPermit(createLedgerClient(ledger.config), { ...ACCOUNTS, ...changes }),
  });
  const posted = () => ledger.sandbox.ledger.books.balance(ACCOUNTS.debit, "acme").balance;

  it("makes one payment of the permit, the signature and the transfer, and finds a permit whose money never moved", async () => {
    const { chain, payer, url, charged } = await startWorld();
    const options = { book, rpc: chain.url, ...permit() };
    const pay = guardFetch(fetch, newClient(payer), options);
    expect(await resultOf(pay(url, { purchase: "a" }))).to.equal(200);
    await chain.pass(1);
    const { id } = await pay.outcome("a");
    const totals = (await book.totals()).map(({ symbol, state, amount, verified }) => [
      symbol,
      state,
      amount,
      verified,
    ]);
    expect([totals, posted(), await charged(), await findingsOf(book)]).to.eql([
      [["USDC", "paid", "10000", 1]],
      10_000n,
      10_000n,
      [],
    ]);
    const { stdout } = await cli(["receipt", "show", id, "--dir", book.folder]);
    expect(stdout).to.include("x402-buyer").and.include("axorum-intent").and.include("PAID (verified)");

    const deaf = (request) =>
      request.headers.has("payment-signature") ? new Response(null, { status: 400 }) : fetch(request);
    await guardFetch(deaf, newClient(payer), options)(url, { purchase: "b" });
    expect(await findingsOf(book)).to.eql(["unknown"]);
    await chain.pass(400);
    expect([(await pay.outcome("b")).state, await findingsOf(book)]).to.eql(["not_paid", ["permit_unused"]]);
  });

  it("signs nothing after a refusal, a forbidden posting, a failure or too small a permit", async () => {
    const small = { request: async () => ({ granted: true, id: "p", amount: "9999", tags: {}, usedFor: () => [] }) };
    for (const options of [
      permit({ action: "wire" }),
      permit({ action: "gift" }),
      { permit: small },
      { permit: { request: () => undefined.key } },
    ]) {
      const shop = stubShop(await newBook(), options);
      expect([await shop.buy(), await shop.buy(), shop.count.signatures]).to.eql(["not_permitted", "not_permitted", 0]);
    }
    expect(posted()).to.equal(10_000n);
  });

  it("posts once through a lost answer, a signer's failure and a restart, and anew for the next purchase", async () => {
    ledger.faults.push(commitThenDrop);
    expect(await stubShop(book, permit()).buy()).to.equal("not_permitted");
    const broken = stubShop(book, permit(), stubClient({ payload: () => undefined.key }));
    expect(await broken.buy().catch((error) => error.name)).to.equal("TypeError");
    expect(await findingsOf(book)).to.eql(["permit_unused"]);
    const shop = stubShop(await newBook(book.folder), permit());
    expect([await shop.buy(), posted(), await findingsOf(book)]).to.eql([200, 10_000n, []]);
    expect([await shop.buy(), posted(), await findingsOf(book)]).to.eql([200, 20_000n, []]);
  });

  it("asks for no permit that a race or a budget would leave unused, on PostgreSQL", async function () {
    needsPostgres(this);
    const [url, budgets] = [await freshDatabase(), [{ limit: "0.03", asset: "USDC", per: "total" }]];
    const books = [await newBook(url), await newBook(url)];
    const shops = books.map((own) => stubShop(own, { ...permit(), budgets }));
    await Promise.all(Array.from({ length: 12 }, (_, at) => shops[at % 2].buy("/", { purchase: at >> 1 })));
    expect([shops.flatMap(({ paid }) => paid).length, posted(), await findingsOf(books[0])]).to.eql([3, 30_000n, []]);
    expect((await refusalOf(shops[0].pay(SHOP))).code).to.equal("over_budget");
  });

  it("finds a charge over its permit", async () => {
    const shop = stubShop(book, permit());
    shop.answer = () => served({ amount: "10001" });
    await shop.buy("/?scheme=upto");
    expect(await findingsOf(book)).to.include("over_permit");
  });

  it("finds what the wallet paid with no permit after its first, in whatever order the book learns of them", async () => {
    const shop = stubShop(book, permit());
    const writer = createRunEventWriter(`${book.folder}/events`);
    const plain = wrapFetchWithPayment(traceFetch(shop.fetch, { writer }), stubClient());
    await plain(`${SHOP}/before`);
    await new Promise((resolve) => setTimeout(resolve, 5));
    await shop.buy();
    await plain(`${SHOP}/after`);
    writer.close();
    const unpermitted = async (of) =>
      (await listOf(of.findings())).map(({ kind, payment }) => [kind, payment.resource]);
    expect(await unpermitted(book)).to.eql([["no_permit", `${SHOP}/after`]]);

    const backwards = await newBook();
    for (const { receipt } of (await listOf(book.receipts())).reverse()) await backwards.append("copy", receipt.events);
    expect(await unpermitted(backwards)).to.eql([["no_permit", `${SHOP}/after`]]);
  });
});
