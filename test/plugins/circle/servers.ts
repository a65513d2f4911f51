import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { openBook } from "haia-trace/book";
import { type CliOptions, cliJson, spawnCli } from "../../support/cli.js";
import { ndjson } from "../../support/events.js";
import { circle, type Envelope, handlerFor, KEY_ID } from "./deliveries.js";

const cleanups: (() => unknown)[] = [];

/** For `afterEach`: ends what this file started. */
export async function stopServers() {
  await Promise.all(cleanups.splice(0).map((cleanup) => cleanup()));
}

export async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanups.push(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export const API_KEY = "TEST_API_KEY:made:up";

/** A stand-in for Circle's key endpoint. */
export async function serveKeys() {
  const requests: string[] = [];
  const url = await serve((request, response) => {
    requests.push(request.url);
    if (request.headers.authorization !== `Bearer ${API_KEY}`) return response.writeHead(401).end("{}");
    if (!request.url.endsWith(`/notifications/publicKey/${KEY_ID}`)) return response.writeHead(404).end("{}");
    response.end(JSON.stringify({ data: { id: KEY_ID, algorithm: "ECDSA_SHA_256", publicKey: circle.spki } }));
  });
  return { url, requests };
}

export async function post(url: string, value: unknown, signer = circle, keyId = KEY_ID) {
  const body = JSON.stringify(value);
  const headers = { "content-type": "application/json", ...signer.headersFor(body, keyId) };
  const response = await fetch(url, { method: "POST", body, headers });
  return { status: response.status, outcome: (await response.json()).outcome };
}

export const LISTEN = ["circle", "listen", "--port", "0"];
export const PINNED = ["--public-key", circle.spki];

export function listen(cwd: string, flags = PINNED, env?: CliOptions["env"]) {
  return attachTo(spawnCli([...LISTEN, ...flags], { cwd, env }));
}

/** Waits until a listener has printed its address. */
export async function attachTo(child: ChildProcessWithoutNullStreams) {
  cleanups.push(() => child.kill("SIGKILL"));
  const lines: string[] = [];
  const [stderr, closed] = [text(child.stderr), once(child, "close")];
  const output = createInterface(child.stdout).on("line", (line) => lines.push(line));
  await Promise.race([once(output, "line"), closed]);
  const url = /http:\/\/[\d.:]+/.exec(lines[0] ?? "")?.[0];
  if (!url) throw new Error(`the listener did not start: ${await stderr}`);
  async function stop(signal: NodeJS.Signals = "SIGTERM") {
    child.kill(signal);
    return { status: (await closed)[0], lines, stderr: await stderr };
  }
  return { url, child, stop };
}

/** What a plain `build` makes of a folder, by operation. */
export async function receiptsIn(cwd: string, ...flags: string[]) {
  const { runs } = await cliJson(["build", ...flags], { cwd });
  return new Map(runs[0].receipts.map((receipt) => [receipt.operation.operation_id, receipt]));
}

export const verdictOf = ({ completeness, money }) => `${completeness} ${money.state} ${money.amount}`;

/** Appends to a run what a webhook handler records for these deliveries. */
export async function recordIn(cwd: string, deliveries: Envelope[], run = "circle") {
  const { written, deliver } = handlerFor();
  for (const delivery of deliveries) await deliver(delivery);
  mkdirSync(join(cwd, ".trace/events"), { recursive: true });
  appendFileSync(join(cwd, `.trace/events/${run}.ndjson`), ndjson(written));
  return cwd;
}

/** Totals as "direction state amount", in alphabetical order. */
export const briefTotals = (totals) =>
  totals.map(({ direction, state, amount }) => `${direction} ${state} ${amount}`).sort();

export async function totalsIn(cwd: string, filter = {}) {
  const book = await openBook(join(cwd, ".trace"));
  return briefTotals(await book.totals(filter).finally(() => book.close()));
}

/** A stand-in for Circle's transactions API, with pages of three. `intercept` gives something true if it answered. */
export async function serveTransactions(transactions, intercept = (_id, _response): unknown => false) {
  const requests: string[] = [];
  const url = await serve((request, response) => {
    requests.push(request.url);
    if (request.headers.authorization !== `Bearer ${API_KEY}`) return response.writeHead(401).end("{}");
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    if (pathname === "/v1/w3s/transactions") {
      const since = transactions.filter(({ createDate }) => new Date(createDate) >= new Date(searchParams.get("from")));
      const start = since.findIndex(({ id }) => id === searchParams.get("pageAfter")) + 1;
      return response.end(JSON.stringify({ data: { transactions: since.slice(start, start + 3) } }));
    }
    const wanted = pathname.replace("/v1/w3s/transactions/", "");
    if (intercept(wanted, response)) return;
    const transaction = transactions.find(({ id }) => id === wanted);
    response.writeHead(transaction ? 200 : 404).end(JSON.stringify({ data: { transaction } }));
  });
  return { url, requests };
}
