import { paymentMiddleware } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import express from "express";
import { createFileEventWriter } from "haia-trace/file";
import { trace, traceFetch, traceHandler, traceMiddleware } from "haia-trace/x402";
import { pad } from "viem";
import { USDC } from "../../../../examples/x402-agent/chain.js";
import { listen, newClient } from "../../../../examples/x402-agent/parties.js";
import { stopAll, stoppedLater, until } from "../support/cleanup.js";
import { outcomeOf } from "../support/delivery.js";
import { memoryWriter, type Side, violationsOf } from "../support/receipts.js";
import {
  eip3009Payload,
  header,
  hex,
  OPTION,
  offerOf,
  paidResponse,
  stubClient,
  stubParties,
  stubSeller,
} from "../support/stubs.js";
import { PRICE, startWorld, type World } from "../support/world.js";

const told = (change: (settlement) => object) => (settlement) => ({ "payment-response": header(change(settlement)) });

/** The headers that a seller sends for a real settlement, and the buyer's state before the chain is asked. */
const SPELLINGS = {
  txHash: [told(({ transaction }) => ({ success: true, txHash: transaction, networkId: "base-sepolia" })), "paid"],
  snake_case: [
    told(({ transaction }) => ({ success: "true", tx_hash: transaction.slice(2), network_id: 84532 })),
    "paid",
  ],
  "v1-network": [told((settlement) => ({ ...settlement, network: "base-sepolia" })), "paid"],
  "empty-values": [
    told((settlement) => ({ ...settlement, network: "", payer: "", amount: null, error: null })),
    "paid",
  ],
  "caip-payer": [
    told((settlement) => ({ ...settlement, payer: `eip155:84532:${settlement.payer}`, amount: "0x2710" })),
    "paid",
  ],
  "plain-json": [(settlement) => ({ "x-payment-response": JSON.stringify(settlement) }), "paid"],
  "set-twice": [(settlement) => ({ "payment-response": [header(settlement), header(settlement)] }), "paid"],
  "null-hash": [told(() => ({ success: true, transaction: null })), "promised"],
  "job-id": [told(() => ({ success: true, transaction: crypto.randomUUID() })), "promised"],
  "no-header": [() => ({}), "unknown"],
  unreadable: [() => ({ "payment-response": "%%%" }), "unknown"],
  redirect: [(settlement) => ({ "payment-response": header(settlement), location: "/download" }), "unknown"],
} as const;

describe("x402 sellers that are not the official SDK, on a local chain", () => {
  let world: World;
  const early = new Map<string, string | undefined>();
  const sink = (side: Side) => ({ writer: createFileEventWriter(world.pathOf(side)) });
  const receiptFor = (name: string, side: Side = "buyer") =>
    world.receipts(side).find(({ money }) => money?.resource?.endsWith(`/${name}`));
  const optionOf = (extra = {}) => ({
    ...OPTION,
    payTo: world.payee.address,
    extra: { name: "USDC", version: "2", ...extra },
  });

  async function buyEachSpelling() {
    const { url } = stoppedLater(
      await listen(async (request, response) => {
        const [name, payment] = [request.url?.slice(1), request.headers["payment-signature"] as string];
        if (name === "download") return response.end("goods");
        const offer = { x402Version: 2, resource: { url: `http://seller${request.url}` }, accepts: [optionOf()] };
        if (!payment) return response.writeHead(402, { "payment-required": header(offer) }).end();
        const headers = SPELLINGS[name][0](await world.facilitator.settle(JSON.parse(atob(payment)), optionOf()));
        response.writeHead(headers.location ? 302 : 200, headers).end("goods");
      }),
    );
    for (const name of Object.keys(SPELLINGS)) {
      await (await world.paidFetch(`${url}/${name}`)).text();
      early.set(name, receiptFor(name)?.money?.state);
    }
  }

  /** thirdweb's form. The token has no permit, so the seller spends an allowance, as it would after one. */
  async function payByPermit() {
    const option = optionOf({ primaryType: "Permit" });
    const authorization = { from: world.payer.address, to: option.payTo, value: option.amount, nonce: pad("0x00") };
    const payload = {
      authorization: { ...authorization, validBefore: String(Math.floor(Date.now() / 1000)) },
      signature: hex(65),
    };
    const payment = { x402Version: 2, resource: { url: "http://seller/permit" }, accepted: option, payload };
    await world.chain.send(world.payer, "approve", [world.payee.address, PRICE]);
    const seller = async () => {
      await world.chain.send(world.payee, "transferFrom", [world.payer.address, world.payee.address, PRICE]);
      throw new TypeError("fetch failed");
    };
    const init = { headers: { "payment-signature": header(payment) } };
    await traceFetch(seller, sink("buyer"))("http://seller/permit", init).catch(() => {});
  }

  /** Answers as `x402-express` 1.2 does: the offer in a JSON body, and X-PAYMENT-RESPONSE. */
  async function sellOverV1() {
    const answer = async (name: string, payment: unknown) => {
      const { payTo, extra } = optionOf();
      const option = { scheme: "exact", network: "base-sepolia", maxAmountRequired: "10000", payTo, extra };
      const accepts = [{ ...option, asset: USDC, resource: `http://seller/${name}`, maxTimeoutSeconds: 60 }];
      if (!payment) return { status: 402, headers: {}, body: { x402Version: 1, accepts } };
      if (name === "v1-broken") return { status: 500, headers: {}, body: {} };
      const settlement = await world.facilitator.settle(JSON.parse(atob(String(payment))), accepts[0]);
      return { status: 200, headers: { "x-payment-response": header(settlement) }, body: {} };
    };
    const app = express().use(traceMiddleware(sink("seller")), async (request, response) => {
      const { status, headers, body } = await answer(request.path.slice(1), request.headers["x-payment"]);
      response.status(status).set(headers).json(body);
    });
    const { url } = stoppedLater(await listen(app));
    for (const name of ["v1-express", "v1-broken"])
      await (await wrapFetchWithPayment(fetch, newClient(world.payer))(`${url}/${name}`)).text();
    const handler = traceHandler(async (request: Request) => {
      const { body, ...init } = await answer("v1-handler", request.headers.get("x-payment"));
      return Response.json(body, init);
    }, sink("seller"));
    await (await wrapFetchWithPayment(handler, newClient(world.payer))(url)).text();
  }

  before(async () => {
    world = await startWorld();
    await buyEachSpelling();
    await payByPermit();
    await sellOverV1();
    await world.reconcile(600);
  });
  after(stopAll);

  it("charged once for each", async () => {
    expect(await world.charged()).to.equal(BigInt(Object.keys(SPELLINGS).length + 3) * PRICE);
  });

  for (const [name, [, state]] of Object.entries(SPELLINGS)) {
    it(`${name}: ${state}, then full`, () => {
      const receipt = receiptFor(name);
      expect([early.get(name), outcomeOf(receipt), ...violationsOf(receipt)]).to.eql([
        state,
        "full paid verified, delivered",
      ]);
      expect(receipt.money?.reference).to.match(/^0x[\da-f]{64}$/);
    });
  }

  it("a permit whose answer is lost is never called unpaid", () => {
    expect(outcomeOf(receiptFor("permit"))).to.equal("partial unknown, failed");
  });

  it("a seller that sees only the wire learns that a failed request was not paid", () => {
    expect(outcomeOf(receiptFor("v1-broken", "seller"))).to.equal("partial not_paid verified, failed");
  });

  for (const name of ["v1-express", "v1-handler"]) {
    it(`${name}: a v1 seller has the terms of its own offer`, () => {
      expect(outcomeOf(receiptFor(name, "seller"))).to.equal("full paid verified, delivered");
      expect(receiptFor(name, "seller")?.money).to.include({ asset: USDC, amount: "10000" });
    });
  }
});

describe("x402 delivery and refusals", () => {
  afterEach(stopAll);
  const URL = "https://api.example.com/report";

  async function buyFrom(answer: () => Response, url = URL) {
    const writer = memoryWriter();
    const response = await wrapFetchWithPayment(traceFetch(stubSeller(answer), { writer }), stubClient())(url);
    return { writer, response, receipt: () => writer.receipts("buyer")[0] };
  }

  it("keeps the reason in the body of a 402", async () => {
    const { writer, response } = await buyFrom(() => Response.json({ error: "insufficient_funds" }, { status: 402 }));
    expect(await response.json()).to.eql({ error: "insufficient_funds" });
    await until(() => writer.types().includes("verify.failed"));
    expect(writer.events.at(-1)?.payload.verify).to.include({ invalid_reason: "insufficient_funds" });
  });

  it("masks a key in the path, on both sides", async () => {
    const [key, seller] = ["Zk3vQ9xT7mB2nL8pR4wY6cH1dF5gJ0sA", memoryWriter()];
    const [buyer, handler] = [memoryWriter(), traceHandler(stubSeller(), { writer: seller })];
    await wrapFetchWithPayment(traceFetch(handler, { writer: buyer }), stubClient())(`${URL}/v2/${key}/blocks`);
    expect(JSON.stringify([buyer.events, seller.events])).not.to.include(key.slice(0, 8));
    expect(buyer.receipts("buyer")[0].money?.resource).to.match(/\/report\/v2\/\[redacted-[\da-f]{8}\]\/blocks$/);
  });

  it("is partial when the clock steps back and the body is then cut", async () => {
    const [stream, { now }] = [new TransformStream(), Date];
    const { response, receipt } = await buyFrom(() => paidResponse(stream.readable));
    Date.now = () => now() - 500;
    try {
      await Promise.allSettled([stream.writable.abort(new TypeError("terminated")), response.text()]);
    } finally {
      Date.now = now;
    }
    expect(outcomeOf(receipt())).to.equal("partial paid, failed");
  });

  it("shows delivery as unseen by a seller with trace alone", async () => {
    const [{ server, pay }, writer] = [await stubParties(), memoryWriter()];
    trace(server, { writer });
    await pay();
    expect(writer.receipts("seller").map(outcomeOf)).to.eql(["full paid, unseen"]);
  });

  it("does not take a served payment that is sent again for a failed delivery, and counts the challenge", async () => {
    const [{ server, client }, buyer, seller] = [await stubParties(), memoryWriter(), memoryWriter()];
    const app = express().use(traceMiddleware({ writer: seller }));
    app.use(paymentMiddleware({ "GET /": { accepts: { ...OPTION, price: "1" } } }, server));
    const { url } = stoppedLater(await listen(app.use((_request, response) => response.end("goods"))));
    const offer = JSON.parse(atob((await fetch(url)).headers.get("payment-required") ?? ""));
    const init = { headers: { "payment-signature": header(await client.createPaymentPayload(offer)) } };
    const send = traceFetch(fetch, { writer: buyer });
    await (await send(url, init)).text();
    server.onBeforeVerify(async () => ({ abort: true, reason: "nonce_already_used" }));
    expect((await send(url, init)).status).to.equal(402);
    await until(() => seller.types().includes("verify.failed"));
    expect(buyer.receipts("buyer").map(outcomeOf)).to.eql(["full paid, delivered"]);
    expect(seller.receipts("seller").map(outcomeOf)).to.eql(["partial paid, delivered"]);
    expect(seller.events.filter(({ payload }) => payload.paid === false)).to.have.length(1);
  });

  it("does not take up terms that a buyer claims and the seller never offered", async () => {
    const writer = memoryWriter();
    const handler = traceHandler(
      stubSeller(() => Response.json({ error: "no_match" }, { status: 402 })),
      { writer },
    );
    await handler(new Request(URL));
    for (const option of [{ payTo: hex(20) }, {}]) {
      const payment = await stubClient().createPaymentPayload(offerOf(option));
      await handler(new Request(URL, { headers: { "payment-signature": header(payment) } }));
    }
    const refusals = () => writer.events.filter(({ event_type }) => event_type === "x402.verify.failed");
    await until(() => refusals().length === 2);
    const taken = writer.events.filter(({ event_type }) => event_type !== "x402.request.protected");
    expect(taken.flatMap(({ payload }) => payload.requirements?.pay_to ?? [])).to.eql([OPTION.payTo]);
    expect(refusals()[0].payload.verify).to.include({ invalid_reason: "no_match" });
  });

  it("gives two permits with one nonce two receipts", async () => {
    const payload = () => ({ authorization: { ...eip3009Payload().authorization, nonce: "0" }, signature: hex(65) });
    const [client, writer] = [stubClient({ payload }), memoryWriter()];
    trace(client, { writer });
    for (const _ of [1, 2]) await client.createPaymentPayload(offerOf({ extra: { primaryType: "Permit" } }));
    expect(writer.verdicts("buyer")).to.eql(["partial unknown", "partial unknown"]);
  });
});
