import { ok } from "node:assert";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, fsyncSync, mkdirSync, openSync, writeFileSync, writeSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { x402Client } from "@x402/core/client";
import { wrapFetchWithPayment } from "@x402/fetch";
import { type Book, openBook } from "haia-trace/book";
import { type Budget, GuardError, guardFetch } from "haia-trace/x402/guard";
import { generateEvents } from "../generate.js";
import { type Bench, compare, type Suite, type Timing, timeCall } from "../harness.js";

const CALLS = 50;
const ROUNDS = 9;
const FEW_PAYMENTS = 1000;
const EVENTS_A_PAYMENT = 4;
const HISTORY_MS = 30 * 86_400_000;
const RUN_FILES = 3000;
const URL = "https://api.example.com/report";
const hex = (bytes: number): string => `0x${randomBytes(bytes).toString("hex")}`;
const encoded = (value: unknown): string => btoa(JSON.stringify(value));

const network = "eip155:8453";
const asset = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const option = { scheme: "exact", network, asset, amount: "10000", payTo: hex(20), maxTimeoutSeconds: 300, extra: {} };
const offer = encoded({ x402Version: 2, resource: { url: URL }, accepts: [option] });
const authorization = { from: hex(20), to: option.payTo, value: option.amount, validBefore: "2000000000" };
const budgetsOf = (limit: string): Budget[] => [{ limit, asset: "USDC", per: "total" }];

// There is no signing and no network, so that the guard's share stands out of the noise.
const client = new x402Client().setSpendControls(false).register(network, {
  scheme: "exact",
  async createPaymentPayload(x402Version) {
    return { x402Version, payload: { authorization: { ...authorization, nonce: hex(32) }, signature: hex(65) } };
  },
});

async function seller(request: unknown): Promise<Response> {
  if (!(request as Request).headers.has("payment-signature")) {
    return new Response("{}", { status: 402, headers: { "payment-required": offer } });
  }
  return new Response("{}", {
    headers: { "payment-response": encoded({ success: true, transaction: hex(32), network }) },
  });
}

async function perCall(call: () => unknown): Promise<Timing> {
  const { ms } = await timeCall(async () => {
    for (let count = 0; count < CALLS; count++) await call();
  });
  return { ms: ms / CALLS };
}

const buying = (pay: (url: string) => Promise<Response>) => async (): Promise<string> => (await pay(URL)).text();

/**
 * SQLite counts its commits in the header of the log's index, and the book syncs every one. Another process reads it,
 * since closing the file here would drop this one's locks.
 */
function commitsOf(book: Book): number {
  const script = "fs.readFileSync(process.argv[1]).readUInt32LE(8)";
  return Number.parseInt(
    execFileSync(process.execPath, ["-p", `String(${script})`, `${book.database.label}-shm`], { encoding: "utf8" }),
    10,
  );
}

async function benchPayment({ scratch, report }: Bench): Promise<void> {
  let rpcCalls = 0;
  const endpoint = createServer((_request, response) => response.end(String(++rpcCalls))).listen(0, "127.0.0.1");
  await once(endpoint, "listening");
  const rpc = `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}`;
  const book = await openBook(join(scratch, "guard-payments"));
  const guarded = buying(guardFetch(seller, client, { book, rpc, budgets: budgetsOf("1000000") }));
  const plain = buying(wrapFetchWithPayment(seller, client));
  await guarded();

  const file = openSync(join(scratch, "guard-floor"), "a");
  const syncTwice = (): void => {
    for (let count = 0; count < 2; count++) {
      writeSync(file, Buffer.alloc(2048));
      fsyncSync(file);
    }
  };
  const before = commitsOf(book);
  const added = async (): Promise<Timing> => ({ ms: (await perCall(guarded)).ms - (await perCall(plain)).ms });
  const timings = await compare(ROUNDS, added, () => perCall(syncTwice));
  const commits = (commitsOf(book) - before) / (ROUNDS * CALLS);
  report({
    work: `guard: time added to a payment, with ${commits} synced commits and ${rpcCalls} RPC calls`,
    baselineName: "append and sync a file twice",
    ...timings,
  });
  closeSync(file);
  endpoint.close();
  await book.close();
  ok(commits <= 2 && rpcCalls === 0, "a payment that goes well must cost two commits at most, and no RPC call");
}

/** Spreads payments over the last month, since a budget that read every hour would look cheap in a short run. */
function writeHistory(path: string, payments: number): void {
  const [file, start, events] = [openSync(path, "w"), Date.now() - HISTORY_MS, payments * EVENTS_A_PAYMENT];
  for (const event of generateEvents(events)) {
    const occurred_at = new Date(start + (event.seq / events) * HISTORY_MS).toISOString();
    writeSync(file, `${JSON.stringify({ ...event, occurred_at })}\n`);
  }
  closeSync(file);
}

interface Trial {
  book: Book;
  /** A call that the budget refuses does the whole check, and nothing else. */
  check(): Promise<Timing>;
  payment(): Promise<Timing>;
}

async function trialIn(folder: string, payments: number, emptyRuns = 0): Promise<Trial> {
  mkdirSync(join(folder, "events"), { recursive: true });
  writeHistory(join(folder, "events", "agent.ndjson"), payments);
  for (let run = 0; run < emptyRuns; run++) writeFileSync(join(folder, "events", `${run}.ndjson`), "");
  const book = await openBook(folder);
  const poor = guardFetch(seller, client, { book, budgets: budgetsOf("1") });
  const rich = guardFetch(seller, client, { book, budgets: budgetsOf("1000000000"), purchase: () => hex(8) });
  const refused = async (): Promise<void> => {
    const error = await poor(URL).catch((error) => error);
    ok(error instanceof GuardError && error.code === "over_budget", error);
  };
  await refused();
  return { book, check: () => perCall(refused), payment: () => perCall(buying(rich)) };
}

export const run: Suite = async (bench) => {
  await benchPayment(bench);
  const many = Math.max(FEW_PAYMENTS, Math.max(...bench.sizes) / EVENTS_A_PAYMENT);
  const few = await trialIn(join(bench.scratch, "guard-few"), FEW_PAYMENTS);
  const large = await trialIn(join(bench.scratch, "guard-large"), many);
  const scattered = await trialIn(join(bench.scratch, "guard-scattered"), FEW_PAYMENTS, RUN_FILES);
  const inBook = `${many.toLocaleString("en-US")} payments in the book`;
  for (const [work, measure, baseline] of [
    [`a budget check with ${inBook}`, large.check, few.check],
    [`a budget check with ${RUN_FILES.toLocaleString("en-US")} run files`, scattered.check, few.check],
    [`a whole named payment with ${inBook}`, large.payment, few.payment],
  ] as const) {
    const baselineName = "the same with 1,000 payments in one file";
    bench.report({ work: `guard: ${work}`, baselineName, ...(await compare(ROUNDS, measure, baseline)) });
  }
  for (const { book } of [few, large, scattered]) await book.close();
};
