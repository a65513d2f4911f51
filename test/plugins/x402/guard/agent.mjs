// An agent that buys whatever it is told to. The two modes differ in the one line that makes `pay`.
import { x402Client } from "@x402/core/client";
import { ExactEvmScheme } from "@x402/evm/exact/client";
import { wrapFetchWithPayment } from "@x402/fetch";
import { openBook } from "haia-trace/book";
import { guardFetch } from "haia-trace/x402/guard";
import { privateKeyToAccount } from "viem/accounts";

const { isGuarded, key, place, dir, rpc, limit, patienceMs } = JSON.parse(process.env.AGENT);
const client = new x402Client().register("eip155:*", new ExactEvmScheme(privateKeyToAccount(key)));
const budgets = [{ limit, asset: "USDC", per: "total" }];
const pay = isGuarded
  ? guardFetch(fetch, client, { book: await openBook(place, { dir }), rpc, budgets })
  : wrapFetchWithPayment(fetch, client);

async function buy({ url, purchase }) {
  const response = await pay(url, { purchase, signal: AbortSignal.timeout(patienceMs) });
  await response.arrayBuffer();
  return response.status;
}

// It never closes its book, and must end all the same once it has no more orders.
process.on("message", async (order) =>
  process.send(await buy(order).catch((error) => (error.name === "GuardError" ? error.code : error.name))),
);
process.send("ready");
