import { setTimeout as sleep } from "node:timers/promises";
import { paymentMiddleware } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import express from "express";
import type { EventWriter } from "haia-trace";
import { trace, traceFetch, traceMiddleware } from "haia-trace/x402";
import type { PrivateKeyAccount } from "viem/accounts";
import { type LocalChain, NETWORK } from "./chain.js";
import {
  facilitatorSigner,
  listen,
  newClient,
  newFacilitator,
  newResourceServer,
  serveFacilitator,
} from "./parties.js";

export type Writers = Record<"buyer" | "seller" | "facilitator", EventWriter>;

export interface Market {
  agent: PrivateKeyAccount;
  /** The seller's. `/survey/NAME` loses the first answer that is paid for, and no other. */
  url: string;
  /** Buys from the seller, and says how it looked to the agent. */
  buy(path: "/weather" | "/report" | "/forecast"): Promise<string>;
  stop(): void;
}

/** A facilitator, a seller and an agent with 1 USDC, each traced to its own writer. */
export async function openMarket(chain: LocalChain, writers: Writers): Promise<Market> {
  const facilitator = newFacilitator(facilitatorSigner(chain.clientOf(await chain.newAccount())));
  trace(facilitator, { writer: writers.facilitator });
  const facilitatorHost = await serveFacilitator(facilitator);
  const agent = await chain.newAccount(1_000_000n);
  // Blocks are dated to the second, and an audit starts with the second of the first payment.
  await sleep(1000);
  const sellerHost = await listen(await sellerApp(chain, facilitatorHost.url, writers.seller));

  const client = newClient(agent);
  trace(client, { writer: writers.buyer });
  const pay = wrapFetchWithPayment(traceFetch(fetch, { writer: writers.buyer }), client);

  return {
    agent,
    url: sellerHost.url,
    buy: (path) =>
      pay(sellerHost.url + path).then(
        async (response) => {
          await response.arrayBuffer();
          return `${response.status} ${response.statusText}`;
        },
        (error: Error) => error.message,
      ),
    stop() {
      sellerHost.stop();
      facilitatorHost.stop();
    },
  };
}

async function sellerApp(chain: LocalChain, facilitatorUrl: string, writer: EventWriter): Promise<express.Express> {
  const server = newResourceServer(facilitatorUrl);
  trace(server, { writer });
  const payTo = (await chain.newAccount()).address;
  const accepts = { scheme: "exact", network: NETWORK, price: "$0.01", payTo } as const;

  const app = express();
  app.use(traceMiddleware({ writer }));
  app.use(paymentMiddleware({ "GET /*": { accepts } }, server));
  app.get("/weather", (_request, response) => response.json({ sky: "clear" }));
  app.get("/forecast", (_request, response) => response.status(500).json({ error: "no forecast today" }));
  app.get("/report", (request, response) => losingAnswer(request, response).json({ pages: 12 }));
  const surveyed = new Set<string>();
  app.get("/survey/:name", (request, response) => {
    (surveyed.has(request.path) ? response : losingAnswer(request, response)).json({ answers: 400 });
    surveyed.add(request.path);
  });
  return app;
}

/** The connection breaks just as the seller, having settled, begins to answer. */
function losingAnswer(request: express.Request, response: express.Response): express.Response {
  const { setHeader } = response;
  response.setHeader = (name, value) => {
    if (name === "PAYMENT-RESPONSE") request.socket.destroy();
    return setHeader.call(response, name, value);
  };
  return response;
}
