import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Rpc } from "@haia-trace/kit/rpc";
import { generateEvents } from "../generate.js";
import { type Bench, BIN, compare, type Suite, timeCall, timeNode } from "../harness.js";

const PAYMENTS = 200;
const MOST_CALLS_A_PAYMENT = 1.5;
const BLOCKS_BETWEEN_PAYMENTS = 10;

/** Loaded late: a child's peak memory starts from its parent's, and these bring the Solidity compiler. */
const importSupport = (name: string) =>
  import(new URL(`../../test/plugins/x402/support/${name}.ts`, import.meta.url).href);

/** Real payments on anvil, each heard of and in a block of its own. */
async function withKnownTransactions({ report }: Bench, provided: string, logRange?: number): Promise<void> {
  const { startLedger } = await importSupport("ledger");
  const { provider } = await importSupport("providers");
  const { stopAll } = await importSupport("cleanup");
  const ledger = await startLedger();
  const transactions: string[] = [];
  for (const payment of await ledger.sign(PAYMENTS, { maxTimeoutSeconds: 86_400 })) {
    transactions.push(await ledger.settle([payment]));
    await ledger.report(payment, transactions.at(-1) as string);
    await ledger.chain.client.mine({ blocks: BLOCKS_BETWEEN_PAYMENTS });
  }
  await ledger.chain.pass(1);
  const endpoint = await provider(ledger.chain.url, { logRange });
  const measured = await timeCall(() => ledger.reconcile(endpoint.url));
  const calls = endpoint.calls();
  const verified = (await ledger.states()).filter((state: unknown) => state === "paid verified").length;
  await ledger.reconcile(endpoint.url);
  const callsWithNothingOpen = endpoint.calls() - calls;
  if (verified < PAYMENTS || calls > PAYMENTS * MOST_CALLS_A_PAYMENT || callsWithNothingOpen > 1) {
    throw new Error(`${verified} payments verified in ${calls} calls, then ${callsWithNothingOpen} with nothing open`);
  }
  const rpc = new Rpc(endpoint.url);
  report({
    work: `x402 reconcile: ${PAYMENTS} payments ${provided}, in ${(calls / PAYMENTS).toFixed(2)} calls each`,
    measured,
    baselineName: "fetch each transaction's receipt",
    baseline: await timeCall(async () => {
      for (const hash of transactions) await rpc.call("eth_getTransactionReceipt", hash);
    }),
  });
  stopAll();
}

/** A run in which the chain has already decided every payment. */
function writeDecidedRun(dir: string, events: number): void {
  mkdirSync(join(dir, "events"), { recursive: true });
  const file = openSync(join(dir, "events", "run.ndjson"), "w");
  let text = "";
  for (const event of generateEvents(Math.floor(events / 5) * 4)) {
    text += `${JSON.stringify(event)}\n`;
    const { transaction } = (event.payload.settle ?? {}) as { transaction?: string };
    if (transaction === undefined) continue;
    const event_type = transaction ? "chain.transfer.confirmed" : "chain.authorization.expired";
    const verdict = {
      ...event,
      event_id: `${event.event_id}-chain`,
      event_type,
      role: undefined,
      payload: { transaction },
    };
    writeFileSync(file, `${text}${JSON.stringify(verdict)}\n`);
    text = "";
  }
  closeSync(file);
}

/** With nothing open, the chain's id is all that an endpoint is asked. */
const CHAIN_ID_SERVER = `
  const server = require("node:http").createServer((request, response) => response.end('{"id":0,"result":"0x2105"}'));
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

async function withNothingOpen(bench: Bench): Promise<void> {
  const server = spawn(process.execPath, ["-e", CHAIN_ID_SERVER], { stdio: ["ignore", "pipe", "inherit"] });
  process.once("exit", () => server.kill());
  const url = `http://127.0.0.1:${Number((await once(server.stdout, "data")).join())}`;
  for (const events of bench.sizes) {
    const dir = join(bench.scratch, `chain-${events}`);
    writeDecidedRun(dir, events);
    const reconcile = [BIN, "x402", "reconcile", "--dir", dir, "--rpc", url];
    timeNode(reconcile);
    bench.report({
      work: `x402 reconcile: nothing open among ${events.toLocaleString("en")} events in the book`,
      baselineName: "`--version`",
      ...(await compare(
        3,
        () => timeNode(reconcile),
        () => timeNode([BIN, "--version"]),
      )),
    });
  }
  server.kill();
}

export const run: Suite = async (bench) => {
  await withNothingOpen(bench);
  await withKnownTransactions(bench, "under a 10-block cap on logs", 10);
  await withKnownTransactions(bench, "with no cap");
};
