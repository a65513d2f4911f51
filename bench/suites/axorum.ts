import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { AxorumClient, type Entry } from "@axorum/client";
import { type Intent, mintTransactionId } from "haia-trace/axorum";
import { type Bench, BIN, compare, type Suite, type Timing, timeCall, timeNode } from "../harness.js";

type Env = Record<string, string>;

interface Ledger {
  env: Env & Record<"AXORUM_BASE_URL" | "AXORUM_AGENT_URI" | "AXORUM_ATTESTATION_FILE", string>;
  accounts: Record<"cash" | "supplies", string>;
}

interface McpProcess {
  request(method: string, params: object): Promise<void>;
  close(): Promise<unknown>;
}

const STARTS = 15;
const CALLS = 1001;
const SAMPLE = new URL("../../plugins/axorum-mcp/samples/axorum-intent.ndjson", import.meta.url);
const LIBRARIES = ["@oclif/core", "@modelcontextprotocol/sdk/server/index.js"];
const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } };

export const run: Suite = async (bench) => {
  const sandbox = spawn(process.execPath, [BIN, "axorum", "sandbox", "--json"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const ledger: Ledger = JSON.parse(String((await once(sandbox.stdout, "data"))[0]));
    ledger.env.HAIA_TRACE_DIR = join(bench.scratch, "axorum");
    await startUp(bench, ledger);
    await toolCalls(bench, ledger);
    for (const size of bench.sizes) await history(bench, ledger, size);
  } finally {
    sandbox.kill();
  }
};

/** Bare JSON-RPC, so that a client library's own work is not counted. */
function startServer(env: Env, flags: string[]): McpProcess {
  const child = spawn(process.execPath, [BIN, "mcp", "serve", ...flags], { env, stdio: ["pipe", "pipe", "inherit"] });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  let id = 0;
  return {
    async request(method, params): Promise<void> {
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: id++, method, params })}\n`);
      const { value } = await answers.next();
      const { result } = JSON.parse(value);
      if (!result || result.isError) throw new Error(`${method} failed: ${value}`);
    },
    close(): Promise<unknown> {
      child.stdin.end();
      return once(child, "exit");
    },
  };
}

function intentOf({ accounts }: Ledger): Intent {
  const amount = { minor: "1", currency: "USD" };
  return {
    action: "post",
    bindings: { invoice: { Text: randomUUID() } },
    justification: "Invoice 4471",
    entries: [
      { account: accounts.supplies, side: "Debit", amount },
      { account: accounts.cash, side: "Credit", amount },
    ],
  };
}

async function startUp({ report, scratch }: Bench, ledger: Ledger): Promise<void> {
  const [empty, file] = [join(scratch, "empty.mjs"), join(scratch, "intent.json")];
  writeFileSync(empty, "");
  writeFileSync(file, JSON.stringify(intentOf(ledger)));
  const initialize = (flags: string[]) => async (): Promise<Timing> => {
    const start = performance.now();
    const server = startServer(ledger.env, flags);
    await server.request("initialize", HELLO);
    const ms = performance.now() - start;
    await server.close();
    return { ms };
  };
  const measures = {
    "`mcp serve` answers `initialize`": initialize([]),
    "`mcp serve --sandbox` answers `initialize`": initialize(["--sandbox"]),
    "`intent submit FILE`": () => timeNode([BIN, "intent", "submit", file], ledger.env),
  };
  for (const [work, measure] of Object.entries(measures)) {
    report({ work, baselineName: "a bare Node start", ...(await compare(STARTS, measure, () => timeNode([empty]))) });
  }
  const imports = LIBRARIES.map((name) => `import ${JSON.stringify(import.meta.resolve(name))};`).join("");
  report({
    work: "`mcp serve` answers `initialize`",
    baselineName: "importing oclif and the MCP SDK",
    ...(await compare(STARTS, initialize([]), () => timeNode(["--input-type=module", "--eval", imports]))),
  });
}

async function toolCalls({ report }: Bench, ledger: Ledger): Promise<void> {
  const { AXORUM_BASE_URL: baseUrl, AXORUM_AGENT_URI: agent, AXORUM_ATTESTATION_FILE: file } = ledger.env;
  const attestation = readFileSync(file, "utf8").trim();
  const sdk = new AxorumClient({ baseUrl, attestation });
  const policy = (await sdk.activePolicy()) as string;
  const intent = intentOf(ledger);
  const entries = intent.entries.map((entry): Entry => ({ ...entry, amount: { minor: 1n, currency: "USD" } }));
  const action = { action: intent.action, bindings: {} };
  const draft = { agent, attestation, entries, action, justification: intent.justification };
  const calls: [string, () => object, () => unknown][] = [
    ["submit_intent", () => intentOf(ledger), () => sdk.submitPinnedFrom(draft, policy)],
    ["get_balance", () => ({ account: ledger.accounts.cash }), () => sdk.balance(ledger.accounts.cash)],
  ];

  const server = startServer(ledger.env, []);
  await server.request("initialize", HELLO);
  for (const [name, input, direct] of calls) {
    const call = (): Promise<Timing> => timeCall(() => server.request("tools/call", { name, arguments: input() }));
    const timings = await compare(CALLS, call, () => timeCall(direct));
    report({ work: `The \`${name}\` tool`, baselineName: "the same request from @axorum/client", ...timings });
  }
  await server.close();
}

async function history({ report, scratch }: Bench, ledger: Ledger, size: number): Promise<void> {
  const dir = join(scratch, `axorum-${size}`);
  const path = join(dir, "events", "1.ndjson");
  const twoEvents = `${readFileSync(SAMPLE, "utf8").split("\n", 2).join("\n")}\n`;
  mkdirSync(join(dir, "events"), { recursive: true });
  for (let written = 0; written < size; written += 2) {
    appendFileSync(path, anotherIntent(twoEvents));
  }
  const file = join(scratch, "new-intent.json");
  const listIn = (folder: string) => (): Timing => timeNode([BIN, "intent", "list", "--dir", folder]);
  const submitIn = (folder: string) => (): Timing => {
    writeFileSync(file, JSON.stringify(intentOf(ledger)));
    return timeNode([BIN, "intent", "submit", file, "--dir", folder], ledger.env);
  };
  // The first command takes the run into the book.
  listIn(dir)();
  for (const [command, measureIn] of Object.entries({ "intent submit": submitIn, "intent list": listIn })) {
    report({
      work: `\`${command}\`, ${size.toLocaleString("en")} events`,
      baselineName: "the same in a new trace folder",
      ...(await compare(5, measureIn(dir), measureIn(`${dir}-new`))),
    });
  }
}

/** The same events, as those of an unrelated intent. */
function anotherIntent(events: string): string {
  return events
    .replace(/txn_\w+/g, mintTransactionId())
    .replace(/"effect_hash":"\w+"/g, `"effect_hash":"${randomUUID()}"`)
    .replace(/"event_id":"[\w-]+"/g, () => `"event_id":"${randomUUID()}"`);
}
