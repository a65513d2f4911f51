import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { openBook } from "haia-trace/book";
import { createCpEventWriter } from "haia-trace/cp";
import { createKey } from "../../dist/keys/keys.js";
import { BIN, cleanEnv } from "../support/cli.js";
import { buyerPayment } from "../support/events.js";
import { tempDir } from "../support/folders.js";
import { freshDatabase, needsPostgres } from "../support/postgres.js";

export const DATABASES = ["SQLite", "PostgreSQL"] as const;
export const IS_SOAK = process.env.HAIA_TRACE_SOAK === "1";

const children = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});

/** A new book with a key of each kind, and the flags that name it. */
export async function newSite(database: (typeof DATABASES)[number], context: { skip(): void }, files = {}) {
  if (database === "PostgreSQL") needsPostgres(context);
  const dir = tempDir(files);
  const url = database === "PostgreSQL" ? await freshDatabase() : undefined;
  const book = await openBook(url ?? dir);
  const key = async (scope, witness = false) => (await createKey(book.database, { scope, witness })).key;
  const keys = {
    ingest: await key("ingest"),
    witness: await key("ingest", true),
    read: await key("read"),
    admin: await key("admin"),
  };
  await book.close();
  return { dir, url, keys, flags: ["--dir", dir, ...(url ? ["--database", url] : [])] };
}
export type Site = Awaited<ReturnType<typeof newSite>>;

/** Starts the built `serve` on a free loopback port. `shell` runs first, in the process that becomes it. */
export async function startServe(site: Site, { args = [] as string[], env = {}, shell = ":" } = {}) {
  const command = [process.execPath, BIN, "serve", "--json", "--port", "0", ...site.flags, ...args];
  const child = spawn("bash", ["-c", `${shell}; exec "$@"`, "bash", ...command], { env: cleanEnv(env) });
  children.add(child);
  let log = "";
  child.stderr.on("data", (part) => {
    log += part;
  });
  const closed = once(child, "close");
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), closed]);
  expect(line, log).to.be.a("string");
  const { url, sign_in_url: link } = JSON.parse(line);

  async function call(path: string, key?: string, init: RequestInit = {}) {
    const headers = { ...(key && { "x-haia-api-key": key }), ...init.headers };
    const response = await fetch(url + path, { redirect: "manual", ...init, headers });
    const text = await response.text();
    const body = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
    return { status: response.status, headers: response.headers, body, text };
  }

  return {
    url,
    link,
    pid: child.pid,
    call,
    log: () => log,
    async get(path: string) {
      const { status, body, text } = await call(path, site.keys.read);
      expect(status, text + log).to.equal(200);
      return body;
    },
    post: (events: unknown[], key = site.keys.ingest) =>
      call("/v1/events:batch", key, { method: "POST", body: JSON.stringify({ events }) }),
    /** Through our own sink. Gives the faults that it reported. */
    async send(events, options = {}) {
      const faults: string[] = [];
      const onError = ({ message }) => faults.push(message);
      const sink = createCpEventWriter({ url, apiKey: site.keys.ingest, agentId: "agent", onError, ...options });
      for (const item of events) sink.write(item);
      await sink.flush();
      return faults;
    },
    async stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      const [status] = await closed;
      expect(log).not.to.match(/^\s+at .*:\d+:\d+/m);
      return status;
    },
  };
}
export type Server = Awaited<ReturnType<typeof startServe>>;

/** An event as a sender that is not our sink would put it. */
export function onWire({ event_id, event_type, occurred_at, payload, ...envelope }, run_id = "run") {
  const properties = { ...payload, ...envelope };
  return { event_type, occurred_at, client_event_id: event_id, anonymous_id: "agent", properties, meta: { run_id } };
}

/** A buyer's payment of 10000 units, under an id that is the same operation in every run. */
export function payment(ending: Parameters<typeof buyerPayment>[1] = "paid") {
  return buyerPayment(crypto.randomUUID(), ending);
}

/** Looks until the answer is truthy, for at most 50 seconds. */
export async function eventually<Value>(what: string, look: () => Value | Promise<Value>) {
  for (const end = Date.now() + 50_000; Date.now() < end; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** A webhook on loopback. `reply` gives each request's status, or nothing to leave it hanging. */
export async function startEndpoint(reply: (count: number, body: string) => number | undefined = () => 200) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const status = reply(requests.length, raw);
    requests.push({ headers: request.headers, raw, status, ...JSON.parse(raw) });
    if (status) response.writeHead(status).end();
  }).listen(0, "127.0.0.1");
  await once(server.unref(), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook/T0-secret-path`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}
