import { serve } from "@hono/node-server";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { wrapAxiosWithPayment } from "@x402/axios";
import { wrapFetchWithPayment } from "@x402/fetch";
import { paymentMiddleware } from "@x402/hono";
import { withX402, withX402Client } from "agents/x402";
import axios from "axios";
import { expect } from "chai";
import { createFileEventWriter } from "haia-trace/file";
import { trace, traceAxios, traceFetch, traceHandler, traceMiddleware, traceTransport } from "haia-trace/x402";
import { Hono } from "hono";
import { NETWORK } from "../../../../examples/x402-agent/chain.js";
import { newClient, newResourceServer } from "../../../../examples/x402-agent/parties.js";
import { stopAll, stoppedLater, until } from "../support/cleanup.js";
import { deliveryOf, outcomeOf } from "../support/delivery.js";
import { memoryWriter, type Side } from "../support/receipts.js";
import { PRICE, startWorld, type World } from "../support/world.js";

const OUTCOMES = ["served", "fails", "lost", "cut"];
const BUYER = [
  "full paid verified, delivered",
  "partial not_paid verified, failed",
  "partial paid verified, failed",
  "partial paid verified, failed",
];

describe("every x402 stack, on a local chain: served, handler fails, answer lost, body cut", () => {
  let world: World;
  const charged: Record<string, bigint> = {};
  const sink = (side: Side, stack: string) => ({ writer: createFileEventWriter(world.pathOf(side)), tags: { stack } });
  const receipts = (side: Side, stack: string) =>
    world.receipts(side).filter(({ events }) => events.some(({ payload }) => payload.tags?.stack === stack));

  /** Meets each outcome in turn, and notes what the chain says that it cost. */
  async function buyAll(stack: string, buy: (outcome: string) => Promise<unknown>, hasSeller = false) {
    const before = await world.charged();
    for (const [at, outcome] of OUTCOMES.entries()) {
      await buy(outcome).catch(() => {});
      if (hasSeller)
        await until(() => receipts("seller", stack)[at] && deliveryOf(receipts("seller", stack)[at]) !== "unseen");
    }
    charged[stack] = (await world.charged()) - before;
  }

  async function buyWithAxios(stack: string, config: object, withTrace = false) {
    const [client, options] = [newClient(world.payer), sink("buyer", stack)];
    if (withTrace) trace(client, options);
    const api = wrapAxiosWithPayment(
      traceAxios(axios.create({ baseURL: world.url, proxy: false, ...config }), options),
      client,
    );
    await buyAll(stack, async (outcome) => {
      const { data } = await api.get(`/${outcome}`);
      if (data.toArray) await data.toArray();
    });
  }

  async function sellWithHono(stack: string, isNodeServer: boolean) {
    const accepts = { scheme: "exact", network: NETWORK, price: "$0.01", payTo: world.payee.address } as const;
    const app = new Hono();
    app.use(async (context, next) => {
      await next();
      if (context.res.status !== 200) return;
      if (context.req.path === "/lost") await context.env.hangUp();
      if (context.req.path === "/cut") context.res = new Response(cutBody(), context.res);
    });
    app.use(paymentMiddleware({ "GET /*": { accepts } }, newResourceServer(world.facilitatorUrl)));
    app.get("/*", (context) => context.text("goods", context.req.path === "/fails" ? 500 : 200));
    const handler = traceHandler(app.fetch, sink("seller", stack));

    // With no server, as a runtime that passes only the request would call it.
    let send: typeof fetch = async (input) => {
      const gone = new AbortController();
      const response = await handler(new Request(input, { signal: gone.signal }), { hangUp: () => gone.abort() });
      gone.signal.throwIfAborted();
      return response;
    };
    let url = "http://127.0.0.1";
    if (isNodeServer) {
      const fetchWith = (request, env) => handler(request, { ...env, hangUp: () => env.incoming.socket.destroy() });
      const server = serve({ fetch: fetchWith, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
      await new Promise((resolve) => server.once("listening", resolve));
      stoppedLater({ stop: () => server.close().closeAllConnections() });
      [send, url] = [fetch, `${url}:${server.address().port}`];
    }
    const pay = wrapFetchWithPayment(traceFetch(send, sink("buyer", stack)), newClient(world.payer));
    await buyAll(stack, async (outcome) => (await pay(`${url}/${outcome}`)).text(), true);
  }

  /** MCP has no body to cut, so there the last answer is held up until the buyer gives up. */
  async function overMcp(outcome: string) {
    const config = { network: NETWORK, recipient: world.payee.address, facilitator: { url: world.facilitatorUrl } };
    const server = withX402(new McpServer({ name: "seller", version: "1" }), config);
    server.paidTool(outcome, "", 0.01, {}, {}, async () => ({ content: [], isError: outcome === "fails" }));
    const [near, far] = InMemoryTransport.createLinkedPair();
    const patience = new AbortController();
    const send = far.send.bind(far);
    far.send = async (message) => {
      if (outcome === "served" || !message.result?._meta?.["x402/payment-response"]) return send(message);
      if (outcome === "lost") await far.close();
      else patience.abort();
      throw new RangeError("not connected");
    };
    await server.connect(traceTransport(far, sink("seller", "mcp")));
    const client = new Client({ name: "buyer", version: "1" });
    await client.connect(traceTransport(near, sink("buyer", "mcp")));
    const buyer = withX402Client(client, { account: world.payer });
    await buyer.callTool(null, { name: outcome, arguments: {} }, undefined, { signal: patience.signal });
  }

  before(async () => {
    world = await startWorld({
      handler: ({ path }, response) => response.status(path === "/fails" ? 500 : 200).end("goods"),
      onSettlementHeader(_settlement, { path, socket }, response) {
        if (path === "/lost") socket.resetAndDestroy();
        if (path === "/cut") response.setHeader("content-length", 1000).once("finish", () => socket.end());
        return undefined;
      },
    });
    await buyWithAxios("axios", {});
    await buyWithAxios("axios with trace", {}, true);
    await buyWithAxios("axios over fetch", { adapter: "fetch" });
    await buyWithAxios("axios streaming", { responseType: "stream" });
    // Hono's server prints the error of a body that breaks.
    const { error } = console;
    console.error = () => {};
    await sellWithHono("hono on Node's server", true).finally(() => Object.assign(console, { error }));
    await sellWithHono("hono with no server", false);
    await buyAll("mcp", overMcp, true);

    const client = newClient(world.payer);
    trace(client, sink("buyer", "axios with trace alone"));
    const api = wrapAxiosWithPayment(axios.create({ baseURL: world.url, proxy: false }), client);
    for (const _ of [1, 2, 3]) await api.get("/served");
    await world.reconcile(600);
  });
  after(stopAll);

  for (const stack of ["axios", "axios with trace", "axios over fetch", "axios streaming"]) {
    it(stack, () => {
      expect(charged[stack]).to.equal(3n * PRICE);
      expect(receipts("buyer", stack).map(outcomeOf)).to.eql(BUYER);
      for (const { events } of receipts("buyer", stack)) {
        const types = events.map(({ event_type }) => event_type);
        expect(types).to.eql([...new Set(types)]);
      }
    });
  }

  for (const stack of ["hono on Node's server", "hono with no server", "mcp"]) {
    it(stack, () => {
      expect(charged[stack]).to.equal(3n * PRICE);
      const [bought, sold] = [receipts("buyer", stack), receipts("seller", stack)];
      expect(bought.map(outcomeOf)).to.eql(BUYER);
      expect(sold.map(outcomeOf)).to.eql(BUYER);
      expect(sold.map(({ money }) => money?.payment_id)).to.eql(bought.map(({ money }) => money?.payment_id));
    });
  }

  it("axios with trace alone sees no answer, and claims no failure", () => {
    expect(receipts("buyer", "axios with trace alone").map(outcomeOf)).to.eql(
      Array(3).fill("partial paid verified, unseen"),
    );
  });

  it("traceMiddleware, given to Hono by mistake, breaks no route and says what to use", async () => {
    const errors: Error[] = [];
    const app = new Hono().use(traceMiddleware({ writer: memoryWriter(), onError: (error) => errors.push(error) }));
    const response = await app.get("/", (context) => context.text("fine")).request("/");
    expect([response.status, await response.text()]).to.eql([200, "fine"]);
    expect(errors.join()).to.include("traceHandler");
  });
});

/** Fails once its first bytes have had time to leave. */
function cutBody() {
  return new ReadableStream({
    start: (controller) => controller.enqueue(Uint8Array.of(1)),
    async pull(controller) {
      await new Promise((resolve) => setTimeout(resolve, 50));
      controller.error(new RangeError("the source broke"));
    },
  });
}
