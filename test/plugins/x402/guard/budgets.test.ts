import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setSettlementOverrides } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import type { Book } from "haia-trace/book";
import { createRunEventWriter } from "haia-trace/file";
import { traceFetch, traceHandler } from "haia-trace/x402";
import { guardFetch } from "haia-trace/x402/guard";
import { periodAt } from "../../../../plugins/x402/src/guard/budget.js";
import { cli, cliJson } from "../../../support/cli.js";
import { freshDatabase, needsPostgres } from "../../../support/postgres.js";
import { stopAll } from "../support/cleanup.js";
import { hex, stubClient } from "../support/stubs.js";
import { startWorld } from "../support/world.js";
import { closeBooks, newBook, REAL_USDC, refusalOf, resultOf, SHOP, served, stubShop } from "./support.js";

const budget = (limit: string, more = {}) => ({ budgets: [{ limit, asset: "USDC", per: "total", ...more }] });
const terms = (query) => `/goods?${new URLSearchParams(query)}`;

async function inTurn(shop, ...paths) {
  const results = [];
  for (const path of paths) results.push(await shop.buy(...[path].flat()));
  return results;
}

describe("the guard's budgets", () => {
  let book: Book;
  beforeEach(async () => {
    book = await newBook();
  });
  afterEach(() => Promise.all([closeBooks(), stopAll()]));

  it("signs no more than the limit allows, however many calls there are at once", async () => {
    const shop = stubShop(book, budget("0.055"));
    const results = await Promise.all(Array.from({ length: 20 }, (_, at) => shop.buy(`/${at}`)));
    expect([results.filter((result) => result === 200).length, shop.count.signatures]).to.eql([5, 5]);
    const error = await refusalOf(shop.pay(SHOP));
    expect(error.budget).to.eql({ limit: "0.055", left: "0.005", resetsAt: undefined });
    expect(error.message).to.equal(
      "Paying 0.01 test USDC would pass the budget of 0.055 USDC in total: 0.005 is left. It never resets.",
    );
  });

  it("holds for several guards on PostgreSQL", async function () {
    needsPostgres(this);
    const url = await freshDatabase();
    const shops = [stubShop(await newBook(url), budget("0.07")), stubShop(await newBook(url), budget("0.07"))];
    await Promise.all(Array.from({ length: 20 }, (_, at) => shops[at % 2].buy(`/${at}`)));
    expect(shops.flatMap(({ paid }) => paid)).to.have.length(7);
    await cliJson(["guard", "stop", "--database", url]);
    expect(await shops[0].buy()).to.equal("stopped");
  });

  it("has UTC periods, and counts only the present one", async () => {
    const at = Date.parse("2026-12-31T23:59:59.999Z");
    const ends = ["hour", "day", "month"].map((per) =>
      Object.values(periodAt({ per }, at)).map((time) => new Date(time).toISOString().slice(0, 13)),
    );
    expect(ends).to.eql(["2026-12-31T23", "2026-12-31T00", "2026-12-01T00"].map((start) => [start, "2027-01-01T00"]));

    const old = {
      event_id: "1",
      event_type: "x402.payment.submitted",
      occurred_at: "2020-01-01T00:00:00.000Z",
      context_id: "old",
      seq: 0,
      adapter: "test",
      role: "client",
    };
    await book.append("old", [{ ...old, payload: { requirements: { ...REAL_USDC, amount: "9000000" } } }]);
    expect(await stubShop(book, budget("1")).buy(terms(REAL_USDC))).to.equal("over_budget");
    const generous = stubShop(book, budget("10"));
    expect(await generous.buy(terms(REAL_USDC))).to.equal(200);
    // The sum of past hours is kept between checks, and must not outlive a late arrival.
    await book.append("old", [
      { ...old, context_id: "older", payload: { requirements: { ...REAL_USDC, amount: "985000" } } },
    ]);
    expect((await refusalOf(generous.pay(SHOP + terms(REAL_USDC)))).budget.left).to.equal("0.005");
    const monthly = stubShop(book, budget("1", { per: "month" }));
    expect(await monthly.buy(terms(REAL_USDC))).to.equal(200);
    expect((await refusalOf(monthly.pay(SHOP + terms({ amount: "1000001" })))).message).to.match(
      /resets at \d{4}-\d\d-01T00:00:00.000Z/,
    );
  });

  it("keeps test and real money apart, adds networks up, and refuses an asset that no budget covers", async () => {
    const ethereum = { asset: "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48", network: "eip155:1" };
    const [lookalike, elsewhere] = [terms({ asset: hex(20) }), terms({ ...REAL_USDC, network: "eip155:10" })];
    const shop = stubShop(book, budget("0.01"));
    expect(await inTurn(shop, lookalike, elsewhere, "/", terms(REAL_USDC), terms(ethereum), "/")).to.eql([
      "over_budget",
      "over_budget",
      200,
      200,
      "over_budget",
      "over_budget",
    ]);
    const asset = hex(20);
    expect(
      await inTurn(stubShop(book, budget("1.5", { asset, decimals: 4 })), terms({ asset }), terms({ asset })),
    ).to.eql([200, "over_budget"]);
  });

  it("gives each payee, true host and tag its own share", async () => {
    const payTo = `0x${"ab".repeat(20)}`;
    for (const [by, first, same, other] of [
      ["payee", terms({ payTo }), terms({ payTo: payTo.replaceAll("a", "A") }), "/"],
      ["host", terms({ claims: "https://a.example/" }), terms({ claims: "https://b.example/" }), "https://c.example/"],
      [
        "tag:team",
        ["/", { tags: { team: "ops" } }],
        ["/", { tags: { team: "ops" } }],
        ["/", { tags: { team: "dev" } }],
      ],
      ["tag:team", "/", "/", ["/", { tags: { team: "dev" } }]],
    ]) {
      expect(await inTurn(stubShop(await newBook(), budget("0.01", { by })), first, same, other), by).to.eql([
        200,
        "over_budget",
        200,
      ]);
    }
  });

  it("counts what a plain traced agent spends, as soon as it does, and what is sold to oneself", async () => {
    mkdirSync(join(book.folder, "events"), { recursive: true });
    const shop = stubShop(book, budget("0.04"));
    const refreshes = [];
    const { refresh } = book;
    book.refresh = (...args) => refreshes.push(args[1]?.only ? "some" : "all") && refresh.apply(book, args);
    expect(await inTurn(shop, "/", "/")).to.eql([200, 200]);

    const writer = createRunEventWriter(join(book.folder, "events"));
    const plain = (seller) => wrapFetchWithPayment(traceFetch(seller, { writer }), stubClient())(SHOP);
    await plain(shop.fetch);
    await plain(traceHandler(shop.fetch, { writer }));
    expect([await shop.buy(), refreshes]).to.eql(["over_budget", ["all", "some"]]);
    expect((await book.totals()).map(({ direction, amount }) => [direction, amount])).to.eql([
      ["out", "30000"],
      ["internal", "10000"],
    ]);
    writer.close();
  });

  it("counts all that was signed for while the seller's smaller figure is in doubt", async () => {
    const shop = stubShop(book, budget("0.015"));
    shop.answer = () => served({ amount: "1", network: "eip155:1" });
    expect(await inTurn(shop, terms({ scheme: "upto" }), "/")).to.eql([200, "over_budget"]);
  });

  for (const [taken, results] of [
    ["3000", [200, 200, 200, "over_budget"]],
    ["10000", [200, "over_budget", "over_budget", "over_budget"]],
  ]) {
    it(`goes by the chain when an upto seller takes ${taken} and reports 3000`, async () => {
      const world = await startWorld({
        accepts: { scheme: "upto" },
        handler(_request, response) {
          setSettlementOverrides(response, { amount: taken });
          response.json({});
        },
        onSettlementHeader: () => ({ amount: "3000" }),
      });
      await world.installPermit2();
      const pay = guardFetch(fetch, world.client, { book, rpc: world.chain.url, ...budget("0.016") });
      expect(await inTurn({ buy: () => resultOf(pay(world.url)) }, 1, 2, 3, 4)).to.eql(results);
    });
  }

  it("are shown by guard status, and guard stop refuses every payment until guard resume", async () => {
    const guard = (...args) => cli(["guard", ...args, "--dir", book.folder]);
    const shop = stubShop(book, { budgets: [...budget("5").budgets, ...budget("0.02", { by: "host" }).budgets] });
    await shop.buy();
    shop.answer = () => new Response(null, { status: 400 });
    await shop.buy();
    await guard("stop", "--reason", "looping");
    expect((await refusalOf(shop.pay(`${SHOP}/more`))).message).to.match(/^Payments were stopped at .* \(looping\)/);
    expect((await guard("status")).stdout).to.match(
      /^Payments are stopped .*\n\n5 USDC in total\n +0.02 test USDC used, 0.01 of it in doubt +4.98 left\n\n0.02 USDC in total for each host\n +shop.example +0.02 .* 0 left\n$/,
    );
    await guard("resume");
    expect([await shop.buy("https://other.example/"), shop.count.signatures]).to.eql([400, 3]);
    const { stopped, budgets } = JSON.parse((await guard("status", "--json")).stdout);
    expect([stopped, budgets[0].uses]).to.eql([
      null,
      [{ test: true, key: null, used: "0.03", in_doubt: "0.02", left: "4.97" }],
    ]);
    expect((await cli(["guard", "stop", "--dir", join(book.folder, "typo")])).stderr).to.include("nothing was changed");
  });
});
