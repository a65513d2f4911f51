// Two agents on a local chain lose an answer that they have paid for, and try again. The plain one pays twice and the
// guarded one once. Then the chain is asked, and an audit finds money that left with no receipt.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { wrapFetchWithPayment } from "@x402/fetch";
import type { EventWriter } from "haia-trace";
import { openBook } from "haia-trace/book";
import { createFileEventWriter } from "haia-trace/file";
import { traceFetch } from "haia-trace/x402";
import { GuardError, guardFetch } from "haia-trace/x402/guard";
import { formatUnits } from "viem";
import { LocalChain } from "./chain.js";
import { openMarket } from "./market.js";
import { newClient } from "./parties.js";

const BIN = fileURLToPath(new URL("../../bin/run.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "haia-trace-demo-"));
const dir = join(folder, ".trace");
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

/** Runs the command and shows what it prints. Status 3 is an answer too: it means no. */
async function show(...args: string[]): Promise<void> {
  console.log(`\n$ haia-trace ${args.join(" ")}`);
  const { stdout } = await promisify(execFile)(process.execPath, [BIN, ...args, "--dir", dir]).catch((error) => {
    if (error.code !== 3) throw error;
    return error;
  });
  console.log(stdout.trimEnd());
}

/** Tries twice, as an agent with a retry loop would. */
async function buy(call: () => Promise<Response>): Promise<void> {
  for (const attempt of [1, 2]) {
    try {
      const response = await call();
      return console.log(`  try ${attempt}: ${response.status} ${await response.text()}`);
    } catch (error) {
      const said =
        error instanceof GuardError
          ? `${error.code}, in transaction ${error.payment?.reference?.slice(0, 10)}…`
          : (error as Error).message;
      console.log(`  try ${attempt}: ${said}`);
    }
  }
}

const writerFor = (folder: string, run: string): EventWriter =>
  createFileEventWriter(join(folder, "events", `${run}.ndjson`));
const chain = await LocalChain.start();
const [writer, careful] = [writerFor(dir, "plain-agent"), await chain.newAccount(1_000_000n)];
const market = await openMarket(chain, {
  buyer: writer,
  // The other two keep books of their own, which the agents cannot see.
  seller: writerFor(join(folder, "seller"), "seller"),
  facilitator: writerFor(join(folder, "facilitator"), "facilitator"),
});
const book = await openBook(dir);

console.log("Two agents have 1 USDC each, on a local chain. Each buys a survey for 0.01 USDC.");
console.log("The seller takes the money, and then the connection breaks.");

console.log("\nThe plain agent, with wrapFetchWithPayment:");
const plain = wrapFetchWithPayment(traceFetch(fetch, { writer }), newClient(market.agent));
await buy(() => plain(`${market.url}/survey/plain`));

console.log("\nThe guarded agent, with guardFetch:");
const guarded = guardFetch(fetch, newClient(careful), { book, rpc: [chain.url] });
await buy(() => guarded(`${market.url}/survey/guarded`, { purchase: "order-17" }));
market.stop();

console.log("\nTheir balances on the chain:");
for (const [name, { address }] of Object.entries({ plain: market.agent, guarded: careful })) {
  console.log(`  ${name.padEnd(8)} ${formatUnits(await chain.balanceOf(address), 6)} USDC`);
}

await chain.pass(1);
await show("x402", "reconcile", "--rpc", chain.url);
await show("report");

console.log("\nThen someone who has the plain agent's key takes 0.25 USDC, and records nothing:");
await chain.send(market.agent, "transfer", [(await chain.newAccount()).address, 250_000n]);
await chain.pass(1);
await show("x402", "audit", "--wallet", market.agent.address, "--rpc", chain.url);
await book.close();
chain.stop();
