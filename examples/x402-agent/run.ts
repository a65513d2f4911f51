// An agent pays three times on a local chain. Two payments end in doubt, and the chain settles both.
// Then an audit finds money that left with no receipt.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { EventWriter } from "haia-trace";
import { openBook } from "haia-trace/book";
import { createFileEventWriter } from "haia-trace/file";
import { formatUnits } from "viem";
import { LocalChain } from "./chain.js";
import { openMarket } from "./market.js";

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

/** Shows the agent's receipts, and gives their ids. */
async function summarize(): Promise<string[]> {
  const ids: string[] = [];
  for await (const { operation, money, completeness } of book.summaries({ template: "x402-buyer" })) {
    const state = `${money?.state}${money?.verified ? ", verified" : ""}`;
    console.log(`  ${new URL(money?.resource ?? "").pathname.padEnd(10)} ${completeness.padEnd(8)} ${state}`);
    ids.push(operation);
  }
  return ids;
}

const writerFor = (folder: string, run: string): EventWriter =>
  createFileEventWriter(join(folder, "events", `${run}.ndjson`));
const chain = await LocalChain.start();
const market = await openMarket(chain, {
  buyer: writerFor(dir, "agent"),
  // The other two keep books of their own, which the agent cannot see.
  seller: writerFor(join(folder, "seller"), "seller"),
  facilitator: writerFor(join(folder, "facilitator"), "facilitator"),
});
const book = await openBook(dir);

console.log("An agent with 1 USDC buys three things at 0.01 USDC, on a local chain:");
for (const path of ["/weather", "/report", "/forecast"] as const) {
  console.log(`  ${path.padEnd(10)} ${await market.buy(path)}`);
}
market.stop();
console.log("Was it charged for the two that failed? Its receipts do not guess:");
const [, lost = ""] = await summarize();

await chain.pass(600);
console.log("\nTen minutes later:");
await show("x402", "reconcile", "--rpc", chain.url);
await show("receipt", "show", lost.slice(0, 8));
const balance = formatUnits(await chain.balanceOf(market.agent.address), 6);
console.log(`\nThe agent's balance on the chain is ${balance} USDC, and its receipts agree:`);
await summarize();

console.log("\nThen someone who has the agent's key takes 0.25 USDC, and records nothing:");
await chain.send(market.agent, "transfer", [(await chain.newAccount()).address, 250_000n]);
await chain.pass(1);
await show("x402", "audit", "--wallet", market.agent.address, "--rpc", chain.url);
await book.close();
chain.stop();
