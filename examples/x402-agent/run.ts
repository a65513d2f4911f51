// An agent pays three times on a local chain. Two payments end in doubt, and the chain settles both.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { EventWriter, Receipt } from "haia-trace";
import { createFileEventWriter } from "haia-trace/file";
import { formatUnits } from "viem";
import { LocalChain } from "./chain.js";
import { openMarket } from "./market.js";

const BIN = fileURLToPath(new URL("../../bin/run.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "haia-trace-demo-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

async function haiaTrace(...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(process.execPath, [BIN, ...args, "--dir", ".trace"], { cwd: folder });
  return stdout.trimEnd();
}

async function build(): Promise<Receipt[]> {
  return JSON.parse(await haiaTrace("build", "agent", "--json")).runs[0].receipts;
}

async function show({ operation }: Receipt): Promise<void> {
  const id = operation.operation_id?.slice(0, 8) ?? "";
  console.log(`\n$ haia-trace build && haia-trace receipt show ${id}`);
  console.log(await haiaTrace("receipt", "show", id));
}

function summarize(receipts: Receipt[]): void {
  for (const { money, completeness } of receipts) {
    const state = `${money?.state}${money?.verified ? ", verified" : ""}`;
    console.log(`  ${new URL(money?.resource ?? "").pathname.padEnd(10)} ${completeness.padEnd(8)} ${state}`);
  }
}

const writerFor = (run: string): EventWriter => createFileEventWriter(join(folder, ".trace/events", `${run}.ndjson`));
const chain = await LocalChain.start();
const market = await openMarket(chain, {
  buyer: writerFor("agent"),
  seller: writerFor("seller"),
  facilitator: writerFor("facilitator"),
});

console.log("An agent with 1 USDC buys three things at 0.01 USDC, on a local chain:");
for (const path of ["/weather", "/report", "/forecast"] as const) {
  console.log(`  ${path.padEnd(10)} ${await market.buy(path)}`);
}
market.stop();
console.log("Was it charged for the two that failed? Its receipts do not guess:");
summarize(await build());

await chain.pass(600);
console.log(`\nTen minutes later:\n$ haia-trace x402 reconcile agent --rpc ${chain.url}`);
console.log(await haiaTrace("x402", "reconcile", "agent", "--rpc", chain.url));
const receipts = await build();
await show(receipts[1] as Receipt);

console.log(
  `\nThe agent's balance on the chain is ${formatUnits(await chain.balanceOf(market.agent), 6)} USDC, and its receipts agree:`,
);
summarize(receipts);
chain.stop();
