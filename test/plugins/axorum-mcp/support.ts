import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { assembleReceipts, type TraceEvent } from "haia-trace";
import { createLedgerClient, type Intent, type LedgerClientOptions } from "haia-trace/axorum";
import { openBook } from "haia-trace/book";
import { createFileEventReader, listRunFiles } from "haia-trace/file";
import { readYamlFile } from "../../../kit/dist/yaml.js";
import { type Sandbox, startSandbox } from "../../../plugins/axorum-mcp/dist/sandbox/sandbox.js";
import { idFromName } from "../../../plugins/axorum-mcp/dist/sandbox/world.js";
import { BIN, cleanEnv } from "../../support/cli.js";
import { ROOT, tempDir } from "../../support/folders.js";

export const CASH = idFromName("acc", "cash");
export const SUPPLIES = idFromName("acc", "supplies");
export const COMPUTE = idFromName("usage", "compute");
export const OPENING_CASH = 1_000_000n;
export const REAL_AGENT = "agent://example.com/agent/clerk_01h455vb4pex5vsknk084sn02q";
export { idFromName };

const TEMPLATE = readYamlFile(join(ROOT, "plugins/axorum-mcp/templates/axorum-intent.yaml")).value;

export const usd = (minor: string) => ({ minor, currency: "USD" });

export function payment(minor = "100", more: Partial<Intent> = {}): Intent {
  const entries: Intent["entries"] = [
    { account: SUPPLIES, side: "Debit", amount: usd(minor) },
    { account: CASH, side: "Credit", amount: usd(minor) },
  ];
  return { action: "post", entries, justification: "Invoice 4471 from the paper mill", ...more };
}

/** Call it in a `describe`. What it is given is closed after each test. */
export function closedAfterEach() {
  const open: { close(): unknown }[] = [];
  afterEach(async () => {
    for (const thing of open.splice(0).reverse()) await thing.close();
  });
  return async <Thing extends { close(): unknown }>(opening: Promise<Thing>) => {
    const thing = await opening;
    open.push(thing);
    return thing;
  };
}

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  body: string;
  /** Passes the request to the sandbox. */
  forward(): Promise<{ status: number; body: string }>;
  reply(status: number, body: unknown, headers?: Record<string, string>): void;
  drop(): void;
}

type Fault = (exchange: Exchange) => unknown;

/** A sandbox behind a loopback proxy, which hands each of the next POSTs to a queued fault. */
export async function startLedger(options: Parameters<typeof startSandbox>[0] = {}) {
  const sandbox = await startSandbox(options);
  const [faults, readFaults, posts]: [Fault[], Fault[], string[]] = [[], [], []];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const exchange = exchangeOf(request, response, body, sandbox);
    if (request.method === "POST") posts.push(body);
    await ((request.method === "POST" ? faults : readFaults).shift() ?? passOn)(exchange);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const config = { ...sandbox.config, baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const tokenFile = join(tempDir({ token: `${config.attestation}\n` }), "token");
  return {
    sandbox,
    config,
    faults,
    readFaults,
    posts,
    tokenFile,
    env: { AXORUM_BASE_URL: config.baseUrl, AXORUM_AGENT_URI: config.agentUri, AXORUM_ATTESTATION_FILE: tokenFile },
    spent: () => OPENING_CASH - sandbox.ledger.books.balance(CASH, "acme").balance,
    async close() {
      server.close().closeAllConnections();
      await sandbox.close();
    },
  };
}

export type Ledger = Awaited<ReturnType<typeof startLedger>>;

function exchangeOf(request: IncomingMessage, response: ServerResponse, body: string, sandbox: Sandbox): Exchange {
  const { method, url, headers } = request;
  return {
    request,
    response,
    body,
    async forward() {
      const init = { method, body: body || undefined, headers: { authorization: headers.authorization ?? "" } };
      const answer = await fetch(sandbox.config.baseUrl + url, init);
      return { status: answer.status, body: await answer.text() };
    },
    reply: (status, value, more) =>
      response.writeHead(status, more).end(typeof value === "string" ? value : JSON.stringify(value)),
    drop: () => request.socket.destroy(),
  };
}

export async function passOn({ forward, reply }: Exchange) {
  const { status, body } = await forward();
  reply(status, body);
}

export async function commitThenDrop({ forward, drop }: Exchange) {
  await forward();
  drop();
}

export function answering(status: number, error: string, extras = {}): Fault {
  return ({ reply }) => reply(status, { error, message: `the ledger said ${error}`, ...extras });
}

/** The sandbox's answer with some fields changed. */
export function amended(fields: object): Fault {
  return async ({ forward, reply }) => reply(200, { ...JSON.parse((await forward()).body), ...fields });
}

/** The address of a server of ours that has stopped. */
export async function stoppedUrl() {
  const ledger = await startLedger();
  await ledger.close();
  return ledger.config.baseUrl;
}

export function recordingClient(options: LedgerClientOptions) {
  const events: TraceEvent[] = [];
  const writer = { write: (event: TraceEvent) => events.push(event) > 0, close() {} };
  return { client: createLedgerClient({ writer, ...options }), events, receipt: () => receiptsOf(events)[0] };
}

export function receiptsOf(events: TraceEvent[]) {
  return assembleReceipts(events, TEMPLATE).receipts;
}

/** The receipts that the runs of a trace folder give, without the book. */
export function receiptsIn(dir: string) {
  return receiptsOf(listRunFiles(join(dir, "events")).flatMap((path) => createFileEventReader(path).read()));
}

export async function listOf<Item>(items: AsyncIterable<Item>) {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}

/** What the book of a trace folder says. */
export async function bookSays(dir: string) {
  const book = await openBook(dir);
  try {
    const [payments, findings] = [await listOf(book.payments()), await listOf(book.findings())];
    return { payments, findings, states: payments.map(({ state }) => state), kinds: findings.map(({ kind }) => kind) };
  } finally {
    await book.close();
  }
}

/** A real MCP client, connected to the spawned binary. */
export async function connect(env: Record<string, string>, flags: string[] = [], dir = tempDir()) {
  const args = [BIN, "mcp", "serve", "--dir", dir, ...flags];
  const transport = new StdioClientTransport({ command: process.execPath, args, env: cleanEnv(env), stderr: "ignore" });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  async function call(name: string, input: object = {}, options = {}) {
    const result = await client.callTool({ name, arguments: { ...input } }, undefined, options);
    return { ...result.structuredContent, isError: result.isError, text: result.content[0].text };
  }
  return { client, call, dir, close: () => client.close() };
}

export const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => expect.fail("it succeeded"),
    (error) => error,
  );
