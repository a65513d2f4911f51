import { x402Client } from "@x402/core/client";
import { x402Facilitator } from "@x402/core/facilitator";
import { x402ResourceServer } from "@x402/core/server";
import { paymentMiddleware } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import { toFacilitatorSvmSigner } from "@x402/svm";
import { ExactSvmScheme as Buyer } from "@x402/svm/exact/client";
import { ExactSvmScheme as Facilitator } from "@x402/svm/exact/facilitator";
import { ExactSvmScheme as Seller } from "@x402/svm/exact/server";
import express from "express";
import { trace, traceFetch } from "haia-trace/x402";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { stoppedLater } from "./cleanup.js";
import { runFolder } from "./run-folder.js";
import { LocalSolana, SOLANA, SOLANA_USDC } from "./solana-chain.js";
import { offerOf } from "./stubs.js";
import { tampering, type WorldOptions } from "./world.js";

/** A buyer's run of really signed Solana payments, with the same calls as `startLedger`. */
export async function startSolanaLedger() {
  const chain = stoppedLater(await LocalSolana.start());
  const [payer, payee] = [await chain.newAccount(100_000_000n), await chain.newAccount(100_000_000n)];
  const operator = await chain.newAccount();
  const signer = toFacilitatorSvmSigner(operator, { defaultRpcUrl: chain.url });
  const folder = runFolder(chain.url);
  const newClient = () => new x402Client().register(SOLANA, new Buyer(payer, { rpcUrl: chain.url }));
  const client = newClient();
  trace(client, { writer: folder.writer });

  async function signWith(buyer: x402Client, count: number, option: { extra?: object } = {}) {
    const extra = { feePayer: operator.address, ...option.extra };
    const offer = offerOf({ network: SOLANA, asset: SOLANA_USDC, payTo: payee.address, ...option, extra });
    const payments = [];
    while (payments.length < count) payments.push(await buyer.createPaymentPayload(offer));
    return payments;
  }

  return {
    ...{ chain, payer, payee, signer, client, newClient, wallet: payer.address as string, ...folder },
    sign: (count: number, option = {}) => signWith(client, count, option),
    signUntraced: (count: number, option = {}) => signWith(newClient(), count, option),
    /** Gives the last one's signature. */
    async settle(payments) {
      let signature = "";
      for (const { payload } of payments) {
        signature = chain.land(await signer.signTransaction(payload.transaction, operator.address, SOLANA));
      }
      return signature;
    },
    report: (paymentPayload, transaction: string) =>
      client.handlePaymentResponse({
        paymentPayload,
        requirements: paymentPayload.accepted,
        settleResponse: { success: true, transaction, network: SOLANA, payer: payer.address },
      }),
    send: (amount: bigint) => chain.transfer(payer, operator.address, amount),
    receive: (amount: bigint) => chain.transfer(payee, payer.address, amount),
    balance: () => chain.balanceOf(payer.address),
  };
}

/** The same buyer, with the official seller over HTTP and the official facilitator. `newClient()` is not traced. */
export async function startSolanaWorld(options: Pick<WorldOptions, "accepts" | "handler" | "onSettlementHeader"> = {}) {
  const ledger = await startSolanaLedger();
  const facilitator = new x402Facilitator().register(SOLANA, new Facilitator(ledger.signer));
  const server = new x402ResourceServer({
    getSupported: async () => facilitator.getSupported(),
    verify: (...args) => facilitator.verify(...args),
    settle: (...args) => facilitator.settle(...args),
  }).register(SOLANA, new Seller());
  await server.initialize();

  const accepts = { scheme: "exact", network: SOLANA, price: "$0.01", payTo: ledger.payee.address, ...options.accepts };
  const app = express().set("env", "test").use(tampering(options));
  app.use(paymentMiddleware({ "GET /*": { accepts } }, server, undefined, undefined, false));
  app.use(options.handler ?? ((_request, response) => response.json({ goods: true })));
  const { url } = stoppedLater(await listen(app));
  const paidFetch = wrapFetchWithPayment(traceFetch(fetch, { writer: ledger.writer }), ledger.client);
  return {
    ...{ ...ledger, facilitator, server, url, paidFetch },
    /** The status, or the error's name. */
    buy: (path = "/goods") =>
      paidFetch(url + path)
        .then(async (response) => (await response.arrayBuffer()) && response.status)
        .catch((error) => error.name),
  };
}
