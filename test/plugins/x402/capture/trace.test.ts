import { x402HTTPClient } from "@x402/core/client";
import { x402HTTPResourceServer } from "@x402/core/server";
import { paymentMiddleware } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import express from "express";
import { createRecorder } from "haia-trace";
import { trace, traceFetch, traceMiddleware } from "haia-trace/x402";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { stopAll, stoppedLater, until } from "../support/cleanup.js";
import { faultsOf, memoryWriter, SIDES } from "../support/receipts.js";
import {
  hex,
  OPTION,
  offerOf,
  PAYER,
  paidResponse,
  type StubOptions,
  settlementOf,
  stubClient,
  stubParties,
  stubSeller,
} from "../support/stubs.js";

async function tracedParties(options?: StubOptions) {
  const parties = await stubParties(options);
  const writers = [parties.client, parties.server, parties.facilitator].map((party) => {
    const writer = memoryWriter();
    trace(party, { writer });
    return writer;
  });
  const receipts = () => SIDES.map((side, at) => writers[at].receipts(side));
  return { ...parties, writers, receipts, verdicts: () => SIDES.flatMap((side, at) => writers[at].verdicts(side)) };
}

/** An object with only hooks, which a test can fire. */
function hooksOnly(...names: string[]) {
  const hooks: Record<string, (context: unknown) => unknown> = {};
  return { hooks, instance: Object.fromEntries(names.map((name) => [name, (hook) => Reflect.set(hooks, name, hook)])) };
}

describe("x402 trace", () => {
  afterEach(stopAll);

  it("recognises each kind, and attaches once however it is reached", async () => {
    const { client, server, facilitator, pay } = await stubParties();
    const routes = { "GET /": { accepts: { ...OPTION, price: "1" } } };
    const instances = [
      new x402HTTPClient(client),
      client,
      client,
      server,
      new x402HTTPResourceServer(server, routes),
      facilitator,
    ];
    const writer = memoryWriter();
    const results = instances.map((instance) => trace(instance, { writer }));
    expect(results.map(({ kind }) => kind)).to.eql([
      "httpClient",
      "client",
      "client",
      "resourceServer",
      "httpResourceServer",
      "facilitator",
    ]);
    expect(results.every(({ ok, complete, missing }) => ok && complete && missing.length === 0)).to.equal(true);
    await pay();
    expect(writer.types()).to.have.length(12);
    expect(SIDES.flatMap((side) => writer.verdicts(side))).to.eql(["full paid", "full paid", "full paid"]);
  });

  it("says so when it can record nothing, or only some things", () => {
    const [writer, errors] = [memoryWriter(), [] as Error[]];
    const options = { writer, onError: (error: Error) => errors.push(error) };
    for (const junk of [undefined, null, 7, {}])
      expect(trace(junk, options)).to.include({ ok: false, kind: "unknown" });
    const result = trace(hooksOnly("onAfterSettle").instance, { ...options, kind: "facilitator" });
    expect(result).to.deep.include({ ok: true, complete: false, attached: ["onAfterSettle"], role: "facilitator" });
    expect(errors).to.have.length(5);
    expect(writer.events.slice(-2).map(({ event_type }) => event_type)).to.eql([
      "trace.attach_failed",
      "trace.attach_partial",
    ]);
  });

  it("stamps with a recorder, and writes through it if there is no writer", async () => {
    const [own, given] = [memoryWriter(), memoryWriter()];
    trace(stubClient(), { recorder: createRecorder({ adapter: "mine", writer: own }) });
    trace(stubClient(), { recorder: createRecorder({ adapter: "mine" }), writer: given });
    expect([...own.events, ...given.events].map(({ adapter }) => adapter)).to.eql(["mine", "mine"]);
  });

  it("sees an outcome that another hook ends or changes", async () => {
    const { server, pay, writers } = await tracedParties({
      settle: () => ({ success: false, errorReason: "insufficient_funds" }),
    });
    server.onSettleFailure(async () => ({ recovered: true, result: settlementOf() }));
    await pay();
    server.onBeforeVerify(async () => ({ abort: true, reason: "blocked_payer" }));
    await pay();
    expect(writers[1].verdicts("seller")).to.eql(["full paid", "partial paid"]);
  });

  it("sees the status through an HTTP client, with no traceFetch", async () => {
    const [client, writer] = [new x402HTTPClient(stubClient()), memoryWriter()];
    trace(client, { writer });
    await wrapFetchWithPayment(
      stubSeller(() => paidResponse("sorry", 500)),
      client,
    )("https://api.example.com/");
    expect(writer.types().slice(3)).to.eql(["payment.responded", "delivery.failed"]);
  });

  for (const [paymentFlow, alone] of [
    ["upfront", "partial paid"],
    ["escrow", "partial unknown"],
  ]) {
    it(`does not take an ${paymentFlow} settlement for the goods unless it sees the status`, async () => {
      const { server } = await stubParties({ scheme: { settleOnCancel: ({ requirements }) => requirements } });
      const accepts = { ...OPTION, price: "1", extra: { paymentFlow } };
      const app = express().use(paymentMiddleware({ "GET /*": { accepts } }, server));
      app.use(({ path }, response) => response.status(Number(path.slice(1))).end());
      const { url } = stoppedLater(await listen(app));
      const writer = memoryWriter();
      for (const [client, status] of [
        [stubClient(), 500],
        [new x402HTTPClient(stubClient()), 200],
      ] as const) {
        trace(client, { writer });
        await wrapFetchWithPayment(fetch, client)(`${url}/${status}`);
      }
      expect(writer.verdicts("buyer")).to.eql([alone, "full paid"]);
      expect(faultsOf(writer.receipts("buyer")[0])).to.eql(["x402.delivery.unseen"]);
    });
  }

  it("gives 5,000 payments in flight 5,000 receipts a side", async () => {
    const { pay, receipts, verdicts } = await tracedParties();
    await Promise.all(Array.from({ length: 5000 }, pay));
    expect(receipts().map(({ length }) => length)).to.eql([5000, 5000, 5000]);
    expect(new Set(verdicts())).to.eql(new Set(["full paid"]));
  });

  it("calls a batch voucher promised on every side, deposit or not", async () => {
    const [channelId, transactions] = [hex(32), [hex(32), ""]];
    let total = 0;
    const { pay, receipts, verdicts } = await tracedParties({
      option: { scheme: "batch-settlement" },
      payload: () => ({
        type: "voucher",
        channelConfig: { payer: PAYER },
        voucher: { channelId, maxClaimableAmount: String(++total), signature: hex(65) },
      }),
      settle: () => ({ transaction: transactions.shift(), amount: "5000000", extra: { chargedAmount: "7000" } }),
      scheme: { enrichSettlementPayload: async () => ({ claimAuthorizerSignature: hex(65) }) },
    });
    await pay();
    await pay();
    expect(verdicts()).to.eql(Array(6).fill("full promised"));
    expect(
      new Set(
        receipts()
          .flat()
          .map(({ money }) => `${money?.payment_id} ${money?.amount === "7000"}`),
      ).size,
    ).to.equal(2);
    expect(receipts()[0][0].money).to.include({ amount: "7000", payer: PAYER });
  });

  it("gives a Solana payment one id on every side, and stores none of its transaction", async () => {
    const transaction = Buffer.from(hex(200)).toString("base64");
    const { pay, receipts, verdicts } = await tracedParties({
      option: { network: "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1" },
      payload: () => ({ transaction }),
      settle: () => ({ transaction: "5".repeat(88) }),
    });
    await pay();
    expect(verdicts()).to.eql(["full paid", "full paid", "full paid"]);
    expect(
      new Set(
        receipts()
          .flat()
          .map(({ money }) => money?.payment_id),
      ).size,
    ).to.equal(1);
    expect(JSON.stringify(receipts())).not.to.include(transaction.slice(0, 20));
  });

  for (const [status, canRefund, expected] of [
    [200, true, ["full paid", "full paid", "full unknown"]],
    [500, true, ["partial unknown", "partial refunded", "full unknown"]],
    [500, false, ["partial unknown", "partial held", "full unknown"]],
  ] as const) {
    it(`follows an escrow payment to ${expected[1]}`, async () => {
      const { client, server, writers, verdicts } = await tracedParties({
        scheme: { settleOnCancel: ({ requirements }) => (canRefund ? requirements : undefined) },
      });
      const accepts = { ...OPTION, price: "1", extra: { paymentFlow: "escrow" } };
      const app = express().use(
        traceMiddleware({ writer: writers[1] }),
        paymentMiddleware({ "GET /": { accepts } }, server),
      );
      const { url } = stoppedLater(await listen(app.use((_request, response) => response.status(status).end())));
      await wrapFetchWithPayment(traceFetch(fetch, { writer: writers[0] }), client)(url);
      await until(() => writers[1].types().at(-1)?.startsWith("delivery"));
      expect(verdicts()).to.eql(expected);
    });
  }

  it("follows an MCP client to the client inside it", async () => {
    const { hooks, instance } = hooksOnly("onPaymentRequired", "onBeforePayment", "onAfterPayment");
    const [paymentClient, writer, paymentRequired] = [stubClient(), memoryWriter(), offerOf({}, "mcp://tool/search")];
    expect(trace({ ...instance, paymentClient }, { writer })).to.include({ kind: "mcpClient", complete: true });
    for (const settleResponse of [settlementOf(), null]) {
      await hooks.onBeforePayment({ paymentRequired, toolName: "search" });
      const paymentPayload = await paymentClient.createPaymentPayload(paymentRequired);
      await hooks.onAfterPayment({ toolName: "search", paymentPayload, settleResponse });
    }
    expect(writer.verdicts("buyer")).to.eql(["full paid", "partial unknown"]);
    expect(writer.events.find(({ event_type }) => event_type === "x402.payment.requested")?.payload.tool_name).to.equal(
      "search",
    );
  });

  it("falls back on hooks for a client with no methods", async () => {
    const { hooks, instance } = hooksOnly("onAfterPaymentCreation", "onPaymentCreationFailure", "onPaymentResponse");
    const [writer, paymentRequired] = [memoryWriter(), offerOf()];
    trace(instance, { writer });
    const paymentPayload = await stubClient().createPaymentPayload(paymentRequired);
    await hooks.onAfterPaymentCreation({ paymentRequired, paymentPayload, selectedRequirements: OPTION });
    expect(
      await hooks.onPaymentResponse({ paymentPayload, requirements: OPTION, settleResponse: settlementOf() }),
    ).to.equal(undefined);
    await hooks.onPaymentCreationFailure({ paymentRequired, error: new RangeError("the wallet is locked") });
    expect(writer.verdicts("buyer")).to.eql(["full paid", "partial not_paid"]);
  });
});
