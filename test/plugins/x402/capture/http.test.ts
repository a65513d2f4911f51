import { x402HTTPClient } from "@x402/core/client";
import { x402HTTPResourceServer } from "@x402/core/server";
import { paymentMiddlewareFromHTTPServer } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import express from "express";
import { createFileEventWriter } from "haia-trace/file";
import { trace, traceFetch, traceMiddleware } from "haia-trace/x402";
import { USDC } from "../../../../examples/x402-agent/chain.js";
import { listen, newClient } from "../../../../examples/x402-agent/parties.js";
import { stopAll, stoppedLater, until } from "../support/cleanup.js";
import { memoryWriter, verdictOf } from "../support/receipts.js";
import { header, OPTION, paidResponse, stubClient, stubParties, stubSeller } from "../support/stubs.js";
import { PRICE, startWorld } from "../support/world.js";

const URL = "https://api.example.com/report";

describe("traceFetch and traceMiddleware", () => {
  afterEach(stopAll);

  for (const withTrace of [false, true]) {
    it(`record each step once, ${withTrace ? "with" : "without"} trace`, async () => {
      const { client, server } = await stubParties();
      const [buyer, seller] = [memoryWriter(), memoryWriter()];
      const httpClient = new x402HTTPClient(client);
      const httpServer = new x402HTTPResourceServer(server, { "GET /": { accepts: { ...OPTION, price: "1" } } });
      if (withTrace) trace(httpClient, { writer: buyer }).ok && trace(httpServer, { writer: seller });
      const app = express().use(traceMiddleware({ writer: seller }), paymentMiddlewareFromHTTPServer(httpServer));
      const { url } = stoppedLater(await listen(app.use((_request, response) => response.end("goods"))));
      await wrapFetchWithPayment(traceFetch(fetch, { writer: buyer }), httpClient)(url);
      await until(() => seller.types().includes("delivery.ok"));

      expect([...buyer.verdicts("buyer"), ...seller.verdicts("seller")]).to.eql(["full paid", "full paid"]);
      for (const types of [buyer.types(), seller.types()]) expect(types).to.eql([...new Set(types)]);
      expect(buyer.events.at(-1)?.context_id).to.equal(seller.events.at(-1)?.context_id);
    });
  }

  it("hands back fetch's own response, whose body still streams", async () => {
    const stream = new TransformStream<Uint8Array, Uint8Array>();
    const [original, writer, source] = [paidResponse(stream.readable), memoryWriter(), stream.writable.getWriter()];
    const response = await wrapFetchWithPayment(
      traceFetch(
        stubSeller(() => original),
        { writer },
      ),
      stubClient(),
    )(URL);
    expect(response).to.equal(original);
    const reader = response.body?.getReader();
    for (const byte of [1, 2]) {
      source.write(Uint8Array.of(byte));
      expect((await reader?.read())?.value).to.eql(Uint8Array.of(byte));
    }
    await reader?.cancel();
    await new Promise(setImmediate);
    expect(writer.verdicts("buyer")).to.eql(["full paid"]);
  });

  it("says so when it is put outside the paying fetch", async () => {
    const errors: Error[] = [];
    await traceFetch(wrapFetchWithPayment(stubSeller(), stubClient()), { onError: (error) => errors.push(error) })(URL);
    expect(errors.join()).to.include("put it inside");
  });

  it("is full once the same signed payment is sent again and served", async () => {
    const [writer, failure] = [memoryWriter(), new TypeError("fetch failed")];
    let sends = 0;
    const traced = traceFetch(async () => (sends++ === 0 ? Promise.reject(failure) : paidResponse()), { writer });
    const payment = await stubClient().createPaymentPayload({ x402Version: 2, accepts: [OPTION] });
    const init = { headers: { "Payment-Signature": header(payment) } };
    expect(await traced(URL, init).catch((error) => error)).to.equal(failure);
    expect(writer.verdicts("buyer")).to.eql(["partial unknown"]);
    await traced(URL, init);
    expect(writer.verdicts("buyer")).to.eql(["full paid"]);
  });

  async function v1Market(assets: string[]) {
    const world = await startWorld();
    const accepts = assets.map((asset) => ({
      ...{
        scheme: "exact",
        network: "base-sepolia",
        maxAmountRequired: "10000",
        resource: URL,
        payTo: world.payee.address,
      },
      ...{ asset, maxTimeoutSeconds: 60, extra: { name: "USDC", version: "2" } },
    }));
    const seller = memoryWriter();
    const watch = traceMiddleware({ writer: seller });
    const { url } = stoppedLater(
      await listen((request, response) =>
        watch(request, response, async () => {
          response.setHeader("content-type", "application/json");
          const payment = request.headers["x-payment"] as string;
          if (!payment) return response.writeHead(402).end(JSON.stringify({ x402Version: 1, accepts }));
          response.setHeader(
            "X-PAYMENT-RESPONSE",
            header(await world.facilitator.settle(JSON.parse(atob(payment)), accepts[0])),
          );
          response.end("{}");
        }),
      ),
    );
    const path = world.pathOf("buyer");
    await wrapFetchWithPayment(traceFetch(fetch, { writer: createFileEventWriter(path) }), newClient(world.payer))(url);
    await until(() => seller.types().includes("delivery.ok"));
    expect(await world.charged()).to.equal(PRICE);
    return { world, seller, receipt: () => world.receipts()[0] };
  }

  it("record protocol v1 alone, on plain node:http, well enough to reconcile", async () => {
    const { world, seller, receipt } = await v1Market([USDC]);
    expect([verdictOf(receipt()), ...seller.verdicts("seller")]).to.eql(["full paid", "full paid"]);
    expect(receipt().money).to.include({ asset: USDC, amount: "10000", network: "base-sepolia", resource: URL });
    expect(receipt().money?.payment_id).to.equal(world.receipts("facilitator")[0].money?.payment_id);
    await world.reconcile();
    expect(verdictOf(receipt())).to.equal("full paid verified");
  });

  it("does not guess a v1 payment's asset when two options fit", async () => {
    const { receipt } = await v1Market([USDC, OPTION.payTo]);
    expect(receipt().money).to.include({ amount: "10000" }).and.not.to.have.property("asset");
  });
});
