import { inspect } from "node:util";
import { x402HTTPClient } from "@x402/core/client";
import { expect } from "chai";
import type { Book } from "haia-trace/book";
import { createRunEventWriter } from "haia-trace/file";
import { trace } from "haia-trace/x402";
import { guardFetch } from "haia-trace/x402/guard";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { cli } from "../../../support/cli.js";
import { tempDir } from "../../../support/folders.js";
import { listOf } from "../support/books.js";
import { stopAll, stoppedLater } from "../support/cleanup.js";
import { eip3009Payload, header, hex, OPTION, offerOf, stubClient } from "../support/stubs.js";
import { closeBooks, findingsOf, newBook, refusalOf, resultOf, SHOP, served, stubShop, TEST_USDC } from "./support.js";

const lost = () => Promise.reject(new TypeError("fetch failed"));
const post = (body, more = {}) => ({ method: "POST", body, ...more });
const endingIn = (seconds: number) => () => {
  const payload = eip3009Payload();
  payload.authorization.validBefore = String(Math.floor(Date.now() / 1000) + seconds);
  return payload;
};

describe("the guard's purchases", () => {
  let book: Book;
  beforeEach(async () => {
    book = await newBook();
  });
  afterEach(() => Promise.all([closeBooks(), stopAll()]));

  it("frees an unnamed purchase once it is served, and pays for one of many at once", async () => {
    const shop = stubShop(book);
    expect([await shop.buy(), await shop.buy()]).to.eql([200, 200]);
    const results = await Promise.all(Array.from({ length: 8 }, () => shop.buy()));
    expect(results.sort()).to.eql([200, ...Array(7).fill("in_flight")]);
    expect([shop.count.signatures, await findingsOf(book)]).to.eql([3, []]);
  });

  it("lets one of two signatures leave, when two books race", async () => {
    const shops = [stubShop(book), stubShop(await newBook(book.folder))];
    let release: (value?: unknown) => void;
    const bothSigned = new Promise((resolve) => {
      release = resolve;
    });
    for (const { client } of shops) {
      client.onAfterPaymentCreation(() => (shops.every(({ count }) => count.signatures) ? release() : bothSigned));
    }
    const results = await Promise.all(shops.map((shop) => shop.buy("/goods", { purchase: 17 })));
    expect([results.filter((result) => result === 200), shops.flatMap(({ paid }) => paid).length]).to.eql([[200], 1]);
    expect(await listOf(book.payments())).to.have.length(1);
  });

  it("frees an unnamed purchase 15 minutes after its authorization ends, and a named one never", async () => {
    for (const [ended, purchase, second] of [
      [890, undefined, "outcome_unknown"],
      [901, undefined, 200],
      [9000, "order-17", "outcome_unknown"],
    ]) {
      const shop = stubShop(book, {}, stubClient({ payload: endingIn(-ended) }));
      shop.answer = lost;
      expect([await shop.buy(`/${ended}`, { purchase }), shop.paid.length]).to.eql(["outcome_unknown", 1]);
      shop.answer = () => served();
      expect(await shop.buy(`/${ended}`, { purchase })).to.equal(second);
    }
  });

  it("sends a POST again only under a name, with its whole body, and tells bodies apart", async () => {
    const shop = stubShop(book);
    shop.answer = () => new Response("busy", { status: 503 });
    const error = await refusalOf(shop.pay(`${SHOP}/work`, post("one")));
    expect([error.code, shop.paid.length, await error.response.text()]).to.eql(["outcome_unknown", 1, "busy"]);
    shop.answer = () => (shop.paid.length === 3 ? lost() : served());
    expect([await shop.buy("/work", post("one")), await shop.buy("/work", post("two"))]).to.eql([
      "outcome_unknown",
      200,
    ]);
    const stream = new Blob(["three"]).stream();
    expect(await shop.buy("/work", post(stream, { purchase: "job", duplex: "half" }))).to.equal(200);
    expect(await Promise.all(shop.paid.map((request) => request.text()))).to.eql(["one", "two", "three", "three"]);
  });

  it("never sends again a payload that could pay twice", async () => {
    const shop = stubShop(book, {}, stubClient({ payload: () => ({ permissionContext: "0x01", delegator: hex(20) }) }));
    shop.answer = lost;
    const { message, payment } = await refusalOf(shop.pay(SHOP, { purchase: "a" }));
    expect([shop.paid.length, payment.safeAfter]).to.eql([1, undefined]);
    expect(message).to.include("ask the seller");
    expect(await shop.buy("/", { purchase: "a" })).to.equal("outcome_unknown");
  });

  it("streams a long answer, and does not take it for served if it is cut", async () => {
    const shop = stubShop(book);
    let source: ReadableStreamDefaultController;
    const start = (controller) => {
      source = controller;
    };
    shop.answer = () => served({}, new ReadableStream({ start }));
    const response = await shop.pay(SHOP);
    source.error(new TypeError("terminated"));
    await response.text().catch(() => {});
    expect([await shop.buy("/"), await findingsOf(book)]).to.eql(["already_paid", ["paid_not_delivered"]]);
  });

  it("hands over a 404, runs the client's hooks, and passes what is free through", async () => {
    const shop = stubShop(book);
    const heard = [];
    shop.client.onPaymentResponse(async ({ settleResponse }) => void heard.push(settleResponse?.success));
    const http = new x402HTTPClient(shop.client).onPaymentRequired(async () => ({ headers: { "x-signed-in": "yes" } }));
    const members = (request) =>
      request.headers.has("x-signed-in") && request.url.endsWith("club") ? new Response() : shop.fetch(request);
    const pay = guardFetch(members, http, { book });
    expect([await resultOf(pay(`${SHOP}/club`)), await resultOf(pay(SHOP)), await shop.buy("/more")]).to.eql([
      200, 200, 200,
    ]);
    shop.answer = () => new Response(null, { status: 404 });
    expect([await shop.buy(), await shop.buy(), heard]).to.eql([404, "outcome_unknown", [true, true, undefined]]);
  });

  it("pays a v1 seller, through a redirect", async () => {
    const { amount, ...option } = { ...OPTION, ...TEST_USDC, network: "base-sepolia" };
    const { url } = stoppedLater(
      await listen((request, response) => {
        const offer = { x402Version: 1, accepts: [{ ...option, maxAmountRequired: amount, resource: "/goods" }] };
        if (request.url === "/old") response.writeHead(307, { location: "/goods" }).end();
        else if (!request.headers["x-payment"]) response.writeHead(402).end(JSON.stringify(offer));
        else
          request.pipe(
            response.writeHead(200, { "x-payment-response": header({ success: true, transaction: hex(32) }) }),
          );
      }),
    );
    const createPaymentPayload = async () => ({
      x402Version: 1,
      scheme: "exact",
      network: option.network,
      payload: eip3009Payload(),
    });
    const client = stubClient().registerV1(option.network, { scheme: "exact", createPaymentPayload });
    const pay = guardFetch(fetch, client, {
      book,
      budgets: [{ limit: "0.01", asset: "USDC", per: "total", by: "host" }],
    });
    expect(await (await pay(`${url}/old`, post("echo"))).text()).to.equal("echo");
    expect(await resultOf(pay(`${url}/old`, post("echo")))).to.equal("over_budget");
  });

  it("counts once a payment whose client is also traced", async () => {
    const shop = stubShop(book, { budgets: [{ limit: "0.02", asset: "USDC", per: "total" }] });
    const writer = createRunEventWriter(`${book.folder}/events`);
    trace(shop.client, { writer, purchase: ({ url }) => new URL(url).pathname });
    const { write } = book;
    book.write = (work) => book.refresh().then(() => write.call(book, work));
    const results = [];
    for (const path of ["/a", "/a", "/b", "/c"]) results.push(await shop.buy(path, { purchase: path }));
    expect(results).to.eql([200, "already_paid", 200, "over_budget"]);
    writer.close();
  });

  describe("fails closed", () => {
    it("with a book that cannot be written, before signing or after", async () => {
      const shop = stubShop(book);
      shop.client.onAfterPaymentCreation(() => book.close());
      expect([await shop.buy(), await shop.buy()]).to.eql(["book_unwritable", "book_unwritable"]);
      expect([shop.count.signatures, shop.paid]).to.eql([1, []]);
    });

    it("with a template that hides the payment, or a run that was forgotten", async () => {
      const blind =
        "template: x402-buyer\nversion: 9\napplies_to: [{ event: 'x402.*' }]\nstages: [{ id: a, required: true, match: [{ event: 'x402.*' }] }]";
      const shop = stubShop(await newBook(tempDir({ "templates/x402-buyer.yaml": blind })));
      expect([await shop.buy(), shop.paid]).to.eql(["book_unwritable", []]);

      await stubShop(book).buy("/", { purchase: "a" });
      const { status, stderr } = await cli(["book", "forget", await book.latestRun(), "--dir", book.folder]);
      expect([status, await book.totals()], stderr).to.eql([0, []]);
      expect(await stubShop(book).buy("/", { purchase: "a" })).to.equal("already_paid");
    });

    it("but hands over goods whose answer cannot be stored", async () => {
      const errors = [];
      const shop = stubShop(book, { onError: (error) => errors.push(error.code) });
      shop.answer = () => book.close().then(() => served());
      expect([await shop.buy("/", { purchase: "a" }), errors]).to.eql([200, ["book_unwritable"]]);
      expect(await stubShop(await newBook(book.folder)).buy("/", { purchase: "a" })).to.equal("outcome_unknown");
    });

    it("with an offer, a name or a substitute payment that it cannot judge", async () => {
      const shop = stubShop(book, { purchase: ({ url }) => (url.endsWith("bad") ? undefined.name : undefined) });
      for (const amount of ["-1", "0.5", "1e9", ""])
        expect(await shop.buy(`/?amount=${amount}`)).to.equal("invalid_offer");
      expect([await shop.buy("/bad"), await shop.buy("/", { purchase: {} })]).to.eql([
        "invalid_option",
        "invalid_option",
      ]);
      expect(shop.count.signatures).to.equal(0);

      const failing = stubShop(book, {}, stubClient({ payload: () => undefined.key }));
      const dearer = { x402Version: 2, accepted: offerOf({ amount: "999999" }).accepts[0], payload: eip3009Payload() };
      failing.client.onPaymentCreationFailure(async () => ({ recovered: true, payload: dearer }));
      expect([await failing.buy(), failing.paid]).to.eql(["invalid_offer", []]);
    });

    it("with a bad option", () => {
      const budget = (changes) => ({ budgets: [{ limit: "5", asset: "USDC", per: "day", ...changes }] });
      for (const [options, problem] of [
        [{ book: Promise.resolve(book) }, "needs a book"],
        [{ budget: [] }, 'did you mean "budgets"'],
        [{ rpc: [undefined] }, "rpc is not an http"],
        [{ permit: null }, "permit"],
        [budget({ limit: "$5" }), "whole units"],
        [budget({ limit: -1 }), "whole units"],
        [budget({ per: "week" }), '"month"'],
        [budget({ by: "tag:" }), "tag:NAME"],
        [budget({ asset: "usdc" }), "listed symbol"],
        [budget({ asset: TEST_USDC.asset }), "decimals"],
      ]) {
        expect(() => stubShop(book, options))
          .to.throw(problem)
          .with.property("code", "invalid_option");
      }
    });

    it("and keeps a signature that is quoted back, and an endpoint's key, out of errors and the book", async () => {
      const shop = stubShop(book, {
        rpc: `${stoppedLater(await listen((_, response) => response.writeHead(401).end())).url}/k3y-s3cret`,
      });
      let signature = "";
      shop.answer = ({ headers }) => {
        signature = JSON.parse(atob(headers.get("payment-signature"))).payload.signature;
        return new Response(signature, {
          status: 402,
          headers: { "payment-required": header({ error: `bad ${signature}` }), echo: signature },
        });
      };
      const error = await refusalOf(shop.pay(SHOP));
      const shown = inspect([error, JSON.stringify(error), await listOf(book.receipts())], { depth: null });
      expect(shown)
        .to.include("The chain could not be asked")
        .and.not.include(signature.slice(2, 40))
        .and.not.include("k3y");
    });
  });
});
