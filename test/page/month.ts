import { createHash } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { openBook } from "haia-trace/book";
import { livePage, pageData, pageDataHeaders, pagePieces } from "../../src/page/index.js";
import { event, ndjson, TERMS } from "../support/events.js";
import { tempDir } from "../support/folders.js";

export const BASE = { network: "eip155:8453", asset: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913" };
export const HOSTILE = `=1+"></script><img src=x onerror="document.title='run'"><!--`;

export const hex = (seed: string, length = 64) =>
  `0x${createHash("sha256").update(seed).digest("hex").slice(0, length)}`;

/** An x402 payment of real USDC, as its buyer recorded it. */
export function purchase(id: string, at: string, url: string, amount: string, more: Record<string, unknown> = {}) {
  const { ending = "paid", reason, tags, purchase_id, role = "client", ...terms } = more;
  const requirements = { scheme: "exact", ...BASE, amount, pay_to: hex(url.split("/")[2] ?? url, 40), ...terms };
  const payload = { resource: { url }, requirements, tags, purchase_id };
  const settle = { success: true, transaction: hex(id), network: requirements.network };
  const opening = role === "client" ? ["x402.payment.creating", "x402.payment.submitted"] : ["x402.verify.ok"];
  const settled = [role === "client" ? "x402.payment.responded" : "x402.settle.ok", { settle }];
  const endings = {
    paid: [settled],
    lost: [],
    refused: [["x402.settle.failed", { settle: { success: false, error_reason: reason } }]],
    undelivered: [settled, ["x402.delivery.failed", { reason: "the body was cut" }]],
  };
  return [...opening.map((type) => [type, {}]), ...endings[ending as string]].map(([type, own], step) =>
    event(
      type,
      { ...payload, ...own },
      { role: role as string, context_id: id, occurred_at: new Date(Date.parse(at) + step * 140).toISOString() },
    ),
  );
}

const times = <Item>(count: number, make: (number: number) => Item[]) =>
  Array.from({ length: count }, (_, number) => make(number)).flat();
const at = (day: number, minute: number) => new Date(Date.UTC(2026, 10, day, 9, minute)).toISOString();

/** Deposits of 100, 40 and 25 in November. In December 100 is withdrawn, and 40 refunded. */
function escrow() {
  const log = (type: string, occurred_at: string, payload: object) =>
    event(
      `circle.contract.${type}`,
      { blockchain: "ARC", test: false, nonzero: true, tx_hash: hex(occurred_at), ...payload },
      { context_id: `ARC:${hex("escrow", 40)}`, occurred_at },
    );
  const parties = (name: string) => ({ to: hex(name, 40), refund_to: hex("us", 40) });
  return [
    log("payment_created", at(3, 0), { payment_id: "0", amount: "100000000", ...parties("ann") }),
    log("payment_created", at(4, 0), { payment_id: "1", amount: "40000000", ...parties("bob") }),
    log("payment_created", at(5, 0), { payment_id: "2", amount: "25000000", ...parties("cy") }),
    log("withdrawal", at(32, 0), { amount: "100000000", to: hex("ann", 40) }),
    log("refund", at(33, 0), { payment_id: "1", amount: "40000000", refund_to: hex("us", 40) }),
  ];
}

const challenge = (paid: boolean) => [
  event(
    "x402.request.protected",
    { paid, path: "/weather" },
    { role: "server", context_id: undefined, occurred_at: at(9, 0) },
  ),
];

/** Small enough to total by hand. The tests' figures were worked out from this list. */
export const MONTH = [
  // One vendor with many URLs: 37 delivered and 4 not, at 4.00 each.
  ...times(41, (n) =>
    purchase(`gpu-${n}`, at(1 + (n % 15), n), `https://gpu.example.com/job/${n}`, "4000000", {
      ending: n < 4 ? "undelivered" : "paid",
      tags: { team: "research" },
    }),
  ),
  // The bad day: 5 + 2 refusals of 1.50, and 3 that went through. The network is spelt both ways.
  ...times(10, (n) =>
    purchase(`filing-${n}`, at(18, n * 20), "https://filings.example.com/10-k", "1500000", {
      ending: n < 7 ? "refused" : "paid",
      reason: n < 5 ? "insufficient_funds" : "invalid_signature",
      network: n % 2 ? "base" : BASE.network,
      tags: { team: "legal" },
    }),
  ),
  ...purchase("search-0", at(20, 0), "https://search.example.com/nov/18", "1", { ending: "lost" }),
  ...purchase("quote-0", at(21, 0), "https://markets.example.com/quotes", "1234500000"),
  // Test money is the newest and the largest, and goes to more vendors than fit.
  ...times(14, (n) =>
    purchase(`test-${n}`, at(28, n), `https://sandbox-${n}.example.com/a`, "4000000000", {
      network: TERMS.network,
      asset: TERMS.asset,
      ending: n === 0 ? "undelivered" : "paid",
    }),
  ),
  ...times(2, (n) => purchase(`sale-${n}`, at(9, n), "https://shop.example.com/weather", "250000", { role: "server" })),
  ...times(11, (n) => challenge(n < 2)),
  ...purchase(HOSTILE, at(2, 0), HOSTILE, "7", {
    asset: HOSTILE,
    network: HOSTILE,
    pay_to: HOSTILE,
    ending: "refused",
    reason: HOSTILE,
    tags: { team: HOSTILE },
  }),
  ...escrow(),
];

export function bookOf(events: unknown[]) {
  const folder = tempDir({ "events/november.ndjson": ndjson(events) });
  return openBook(folder);
}

export async function fileUrl(book, options = {}) {
  const path = join(tempDir(), "page.html");
  await book.read((view) => writeFile(path, pagePieces(view, { filter: {}, glossary: book.glossary, ...options })));
  return pathToFileURL(path).href;
}

/** Mounts the live page as `serve` does, but for a reader with no key, and under a prefix as a proxy would. */
export async function liveServer(book) {
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url, "http://127.0.0.1");
    const [, , route, name] = pathname.split("/");
    try {
      if (route === "") {
        const { html, contentSecurityPolicy } = livePage({ canAcknowledge: false });
        response
          .writeHead(200, { "content-type": "text/html", "content-security-policy": contentSecurityPolicy })
          .end(html);
      } else {
        const body = await book.read((view) => text(pageData(view, { name, query: search, glossary: book.glossary })));
        response.writeHead(200, pageDataHeaders(name)).end(body);
      }
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: { message: error.message } }));
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/trace/`, close };
}
