// Records the x402 pack's samples afresh: npx tsx examples/x402-agent/write-samples.ts
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createFileEventWriter } from "haia-trace/file";
import { LocalChain } from "./chain.js";
import { type Market, openMarket, type Writers } from "./market.js";

const fromRoot = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const sampleOf = (side: string): string => fromRoot(`plugins/x402/samples/x402-${side}.ndjson`);
const paths = ["buyer", "seller", "facilitator"].map(sampleOf);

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

await withMarket(async (market, chain) => {
  await market.buy("/weather");
  await market.buy("/forecast");
  await chain.pass(600);
  execFileSync(process.execPath, [fromRoot("bin/run.js"), "x402", "reconcile", ...paths, "--rpc", chain.url]);
});
// Left unreconciled. It needs a new chain, since the first one's clock is now past any new authorization.
await withMarket((market) => market.buy("/report"));
