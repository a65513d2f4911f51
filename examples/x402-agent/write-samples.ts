// Records the x402 pack's samples afresh: npx tsx examples/x402-agent/write-samples.ts
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TraceEvent } from "haia-trace";
import { openBook } from "haia-trace/book";
import { createFileEventWriter } from "haia-trace/file";
import { LocalChain } from "./chain.js";
import { type Market, openMarket, type Writers } from "./market.js";

const fromRoot = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const sampleOf = (side: string): string => fromRoot(`plugins/x402/samples/x402-${side}.ndjson`);
const paths = ["buyer", "seller", "facilitator"].map(sampleOf);
const TEMPLATES_OF_AUDIT: Record<string, string> = {
  "chain.audit.sent": "chain-transfer-out",
  "chain.audit.received": "chain-transfer-in",
};

for (const path of paths) rmSync(path, { force: true });
const writers: Writers = {
  buyer: createFileEventWriter(sampleOf("buyer")),
  seller: createFileEventWriter(sampleOf("seller")),
  facilitator: createFileEventWriter(sampleOf("facilitator")),
};

async function withMarket(work: (market: Market, chain: LocalChain) => Promise<unknown>): Promise<void> {
  const chain = await LocalChain.start();
  const market = await openMarket(chain, writers);
  await work(market, chain);
  market.stop();
  chain.stop();
}

/** Runs a command on a new book, and gives the chain's events that it leaves there. */
async function learnedBy(args: string[], runs: string[]): Promise<TraceEvent[]> {
  const dir = mkdtempSync(join(tmpdir(), "haia-trace-samples-"));
  for (const run of runs) cpSync(run, join(dir, "events", basename(run)));
  spawnSync(process.execPath, [fromRoot("bin/run.js"), "x402", ...args, "--dir", dir], { stdio: "inherit" });
  const book = await openBook(dir);
  const events: TraceEvent[] = [];
  for await (const { receipt } of book.receipts()) events.push(...receipt.events);
  await book.close();
  rmSync(dir, { recursive: true });
  return events.filter(({ event_type }) => event_type.startsWith("chain."));
}

await withMarket(async (market, chain) => {
  await market.buy("/weather");
  await market.buy("/forecast");
  await chain.send(market.agent, "transfer", [(await chain.newAccount()).address, 250_000n]);
  await chain.send(market.agent, "mint", [market.agent.address, 5_000_000n]);
  await chain.pass(600);
  const learned = await learnedBy(["audit", "--wallet", market.agent.address, "--rpc", chain.url], paths.slice(0, 1));
  for (const event of learned) {
    const template = TEMPLATES_OF_AUDIT[event.event_type];
    if (template) writeFileSync(fromRoot(`plugins/x402/samples/${template}.ndjson`), `${JSON.stringify(event)}\n`);
    else for (const writer of Object.values(writers)) writer.write(event);
  }
});
// Left unreconciled. It needs a new chain, since the first one's clock is now past any new authorization.
await withMarket((market) => market.buy("/report"));
