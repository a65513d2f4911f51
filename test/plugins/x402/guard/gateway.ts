import type { ServerResponse } from "node:http";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { header, hex } from "../support/stubs.js";

/** What becomes of a paid request. `before` and `after` say whether the seller has settled it. */
export const FATES = [
  "served",
  "dropped before",
  "503 before",
  "stalled before",
  "dropped after",
  "500 after",
  "402 after",
  "stalled after",
  "cut after",
  "settled late",
  "falsely confirmed",
] as const;
export type Fate = (typeof FATES)[number];

/** Stands in front of a real seller, and makes it drop, stall, lie and settle late. */
export async function startGateway(seller: string, fateOf: (path: string) => Fate) {
  const headers: string[] = [];
  const withheld: (() => Promise<unknown>)[] = [];
  let lastSale: Promise<unknown> = Promise.resolve();

  /** One at a time, since the facilitator has one account and so one nonce. */
  function sell(path: string, payment: string) {
    const sale = lastSale.then(() => fetch(seller + path, { headers: { "payment-signature": payment } }));
    lastSale = sale.catch(() => {});
    return sale;
  }

  async function answer(path: string, payment: string | undefined, response: ServerResponse) {
    if (!payment) return relay(await fetch(seller + path), response);
    headers.push(payment);
    const fate = fateOf(path);
    if (fate === "settled late") withheld.push(() => sell(path, payment));
    const sale = fate === "served" || fate.endsWith("after") ? await sell(path, payment) : undefined;
    if (fate === "served") return relay(sale, response);
    if (fate === "402 after") return relay(await fetch(seller + path), response);
    if (fate === "cut after")
      return response.writeHead(200, { "content-length": 99 }).write("{", () => response.destroy());
    if (fate === "falsely confirmed") {
      return response.writeHead(500, { "payment-response": header({ success: true, transaction: hex(32) }) }).end();
    }
    if (/^50\d/.test(fate)) return response.writeHead(Number.parseInt(fate, 10)).end("try later");
    return fate.startsWith("stalled") || response.destroy();
  }

  const host = await listen((request, response) => {
    answer(request.url, request.headers["payment-signature"] as string, response).catch(() => response.destroy());
  });
  return {
    ...host,
    /** The signed header of each paid request. */
    headers,
    /** Settles what was withheld, and waits for every sale to end. */
    settleLate: () => Promise.allSettled([...withheld.splice(0).map((settle) => settle()), lastSale]),
  };
}

async function relay(from: Response, to: ServerResponse) {
  const kept = [...from.headers].filter(([name]) => name.startsWith("payment-"));
  to.writeHead(from.status, Object.fromEntries(kept)).end(await from.text());
}
