import { GatewayClient } from "@circle-fin/x402-batching/client";
import { createGatewayMiddleware } from "@circle-fin/x402-batching/server";
import { expect } from "chai";
import express from "express";
import { trace } from "haia-trace/x402";
import { generatePrivateKey } from "viem/accounts";
import { LocalChain, NETWORK, USDC } from "../../../../examples/x402-agent/chain.js";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { cliJson } from "../../../support/cli.js";
import { ndjson } from "../../../support/events.js";
import { tempDir } from "../../../support/folders.js";
import { stopAll, stoppedLater } from "../support/cleanup.js";
import { memoryWriter } from "../support/receipts.js";
import { OPTION } from "../support/stubs.js";

/** Circle's real client and middleware, with a stand-in for its Gateway service. */
async function gatewayMarket(settlement: object) {
  const extra = {
    verifyingContract: "0x0077777d7EBA4688BDeF3E311b846F25870A19B9",
    assets: [{ symbol: "USDC", address: USDC }],
  };
  const service = express()
    .get("/v1/x402/supported", (_request, response) =>
      response.json({ kinds: [{ x402Version: 2, scheme: "exact", network: NETWORK, extra }] }),
    )
    .post("/v1/x402/verify", (_request, response) => response.json({ isValid: true }))
    .post("/v1/x402/settle", (_request, response) => response.json({ network: NETWORK, ...settlement }));
  const facilitatorUrl = stoppedLater(await listen(service)).url;
  const gateway = createGatewayMiddleware({ sellerAddress: OPTION.payTo, facilitatorUrl });
  const app = express().get("/quote", gateway.require("$0.01"), (_request, response) => response.json({}));
  const { url } = stoppedLater(await listen(app));
  const client = new GatewayClient({ chain: "baseSepolia", privateKey: generatePrivateKey(), rpcUrl: facilitatorUrl });
  const [buyer, seller] = [memoryWriter(), memoryWriter()];
  expect(trace(client, { writer: buyer })).to.include({ role: "client", complete: true });
  expect(trace(gateway, { writer: seller })).to.include({ role: "server", complete: true });
  return { client, buyer, seller, pay: () => client.pay(`${url}/quote?key=hunter2`).catch((error) => error) };
}

describe("x402 trace on @circle-fin/x402-batching", () => {
  afterEach(stopAll);

  it("calls an accepted nanopayment promised, under one id", async () => {
    const { buyer, seller, pay } = await gatewayMarket({ success: true, transaction: crypto.randomUUID() });
    expect(await pay()).to.include({ status: 200 });
    expect([...buyer.verdicts("buyer"), ...seller.verdicts("seller")]).to.eql(["full promised", "full promised"]);
    const { payment_id } = seller.receipts("seller")[0].money ?? {};
    expect(buyer.receipts("buyer")[0].money).to.include({ payment_id, amount: "10000", resource: "/quote" });
    expect(JSON.stringify([buyer.events, seller.events])).not.to.include("hunter2");
  });

  it("records a refusal by the buyer's own hook", async () => {
    const { client, buyer, pay } = await gatewayMarket({});
    client.onBeforePaymentCreation(async () => ({ abort: true, reason: "over budget" }));
    await pay();
    expect(buyer.verdicts("buyer")).to.eql(["partial not_paid"]);
  });

  it("never takes the token's unused nonce as proof that the Gateway did not pay", async () => {
    const { buyer, pay } = await gatewayMarket({ success: false, transaction: "", errorReason: "unexpected_error" });
    await pay();
    expect(buyer.verdicts("buyer")).to.eql(["partial unknown"]);
    const chain = stoppedLater(await LocalChain.start());
    await chain.pass(30 * 86_400);
    const cwd = tempDir({ "run.ndjson": ndjson(buyer.events) });
    const [run] = (await cliJson(["x402", "reconcile", "run.ndjson", "--rpc", chain.url], { cwd })).runs;
    expect(run).to.deep.include({ appended: 0, totals: { paid: 0, not_paid: 0, unknown: 0, unchecked: 1 } });
  });
});
