import { join } from "node:path";
import { UptoEvmScheme as UptoBuyer } from "@x402/evm/upto/client";
import { UptoEvmScheme as UptoFacilitator } from "@x402/evm/upto/facilitator";
import { UptoEvmScheme as UptoSeller } from "@x402/evm/upto/server";
import { paymentMiddleware } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import express from "express";
import type { TraceEvent } from "haia-trace";
import { createFileEventReader, createFileEventWriter } from "haia-trace/file";
import { trace, traceFetch, traceMiddleware } from "haia-trace/x402";
import { LocalChain, NETWORK } from "../../../../examples/x402-agent/chain.js";
import {
  facilitatorSigner,
  listen,
  newClient,
  newFacilitator,
  newResourceServer,
  serveFacilitator,
} from "../../../../examples/x402-agent/parties.js";
import { cliJson } from "../../../support/cli.js";
import { tempDir } from "../../../support/folders.js";
import { chainEventsIn } from "./books.js";
import { stoppedLater } from "./cleanup.js";
import { installPermit2 } from "./contracts.js";
import { receiptsOf, SIDES, type Side, verdictOf } from "./receipts.js";

export const PRICE = 10_000n;
const FUNDS = 1_000_000n;

export interface WorldOptions {
  /** Changes to the seller's one option. */
  accepts?: object;
  handler?: express.RequestHandler;
  /** Changes the seller's PAYMENT-RESPONSE just before it is sent. */
  onSettlementHeader?: (
    settlement: Record<string, unknown>,
    request: express.Request,
    response: express.Response,
  ) => object | undefined;
  sellerTimeoutMs?: number;
  confirmationTimeoutMs?: number;
  /** Puts something between the facilitator and the chain. */
  rpcFor?: (chain: LocalChain) => Promise<string>;
  /** Runs before `trace`, so that its hooks come first. */
  prepare?: (parties: Pick<World, "client" | "server" | "facilitator" | "chain">) => unknown;
}

export type World = Awaited<ReturnType<typeof startWorld>>;

/** The official SDK's three parties on a chain of their own, each traced to a file. */
export async function startWorld(options: WorldOptions = {}) {
  const chain = stoppedLater(await LocalChain.start());
  const [payer, payee, operator] = [await chain.newAccount(FUNDS), await chain.newAccount(), await chain.newAccount()];
  const dir = tempDir();
  const pathOf = (side: Side) => join(dir, "events", `${side}.ndjson`);
  const [buyerSink, sellerSink, facilitatorSink] = SIDES.map((side) => ({
    writer: createFileEventWriter(pathOf(side)),
  }));

  const signer = facilitatorSigner(
    chain.clientOf(operator, await options.rpcFor?.(chain)),
    options.confirmationTimeoutMs,
  );
  const facilitator = newFacilitator(signer).register(NETWORK, new UptoFacilitator(signer));
  const facilitatorUrl = stoppedLater(await serveFacilitator(facilitator)).url;
  const server = newResourceServer(facilitatorUrl, options.sellerTimeoutMs).register(NETWORK, new UptoSeller());
  const client = newClient(payer).register("eip155:*", new UptoBuyer(payer));
  await server.initialize();
  await options.prepare?.({ client, server, facilitator, chain });
  trace(client, buyerSink);
  trace(server, sellerSink);
  trace(facilitator, facilitatorSink);

  const accepts = {
    scheme: "exact",
    network: NETWORK,
    price: "$0.01",
    payTo: payee.address,
    ...options.accepts,
  } as const;
  const app = express().set("env", "test").use(traceMiddleware(sellerSink), tampering(options));
  app.use(paymentMiddleware({ "GET /*": { accepts } }, server, undefined, undefined, false));
  app.use(options.handler ?? ((_request, response) => response.json({ goods: true })));
  const { url } = stoppedLater(await listen(app));
  const paidFetch = wrapFetchWithPayment(traceFetch(fetch, buyerSink), client);

  let learned: TraceEvent[] = [];
  /** From that side's run alone, with what the last `reconcile()` left in the book about its operations. */
  function receipts(side: Side = "buyer") {
    const own = createFileEventReader(pathOf(side)).read();
    const operations = new Set(own.map(({ context_id }) => context_id));
    return receiptsOf(side, [...own, ...learned.filter(({ context_id }) => operations.has(context_id))]);
  }
  return {
    ...{
      chain,
      payer,
      payee,
      operator,
      client,
      server,
      facilitator,
      facilitatorUrl,
      url,
      dir,
      pathOf,
      paidFetch,
      receipts,
    },
    /** The status, or the error's name. */
    buy: (path = "/goods", init?: RequestInit) =>
      paidFetch(url + path, init)
        .then(async (response) => (await response.arrayBuffer()) && response.status)
        .catch((error) => error.name),
    verdicts: (side?: Side) => receipts(side).map(verdictOf),
    allVerdicts: () => SIDES.flatMap((side) => receipts(side).map(verdictOf)),
    /** The truth: what the buyer lost, which the seller must have gained. */
    async charged() {
      const [spent, earned] = [FUNDS - (await chain.balanceOf(payer.address)), await chain.balanceOf(payee.address)];
      return spent === earned ? spent : Number.NaN;
    },
    /** Reconciles all three runs, this many seconds later on the chain. */
    async reconcile(seconds = 1) {
      await chain.pass(seconds);
      const answer = await cliJson(["x402", "reconcile", "--all", "--dir", dir, "--rpc", chain.url]);
      learned = await chainEventsIn(dir);
      return answer;
    },
    installPermit2: () => installPermit2(chain, payer),
  };
}

export function tampering({ onSettlementHeader }: WorldOptions): express.RequestHandler {
  return (request, response, next) => {
    const { setHeader } = response;
    response.setHeader = (name, value) => {
      if (name !== "PAYMENT-RESPONSE" || !onSettlementHeader) return setHeader.call(response, name, value);
      const settlement = JSON.parse(atob(String(value)));
      const changed = { ...settlement, ...onSettlementHeader(settlement, request, response) };
      return setHeader.call(response, name, btoa(JSON.stringify(changed)));
    };
    next();
  };
}
