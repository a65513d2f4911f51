// Real agent processes retry blindly against a bad seller, and are killed at random. Only the chain's balances judge.
// Usage: npx tsx test/plugins/x402/guard/simulation.ts [SEED...]
import { type ChildProcess, fork } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { formatUnits } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { cleanEnv } from "../../../support/cli.js";
import { tempDir } from "../../../support/folders.js";
import { stopAll, stoppedLater } from "../support/cleanup.js";
import { hex } from "../support/stubs.js";
import { PRICE, startWorld } from "../support/world.js";
import { FATES, type Fate, startGateway } from "./gateway.js";

export const FULL = { purchases: 60, budget: 50, agents: 3, tries: 5, killShare: 0.06, pauseMs: 4000 };
export const SHORT = { purchases: 10, budget: 7, agents: 2, tries: 2, killShare: 0.12, pauseMs: 0 };

const AGENT = fileURLToPath(new URL("agent.mjs", import.meta.url));
/** The official facilitator wants six seconds to spare. */
const VALID_SECONDS = 10;
const PATIENCE_MS = 1000;
const LATEST_KILL_MS = 120;
const SERVED_SHARE = 0.35;
const DUPLICATE_SHARE = 0.2;

/** The seed fixes each fate, duplicate and kill. How the processes interleave is up to the machine. */
export async function simulate(seed: number, isGuarded: boolean, size = FULL, place = tempDir()) {
  const roll = (...what: unknown[]) => createHash("sha256").update(`${seed} ${what}`).digest().readUInt32BE() / 2 ** 32;
  // Each purchase has a payee of its own, whose balance says how often it was paid.
  const payees = Array.from({ length: size.purchases }, () => hex(20) as `0x${string}`);
  const payTo = ({ path }) => payees[Number(path.slice(1))];
  const { chain, payee: minter, url } = await startWorld({ accepts: { payTo, maxTimeoutSeconds: VALID_SECONDS } });
  const key = generatePrivateKey();
  await chain.send(minter, "mint", [privateKeyToAccount(key).address, 10_000n * PRICE]);

  const requests = new Map<string, number>();
  const gateway = stoppedLater(
    await startGateway(url, (path): Fate => {
      const count = requests.set(path, (requests.get(path) ?? 0) + 1).get(path);
      return roll("served", path, count) < SERVED_SHARE
        ? "served"
        : FATES[1 + Math.floor(roll("fate", path, count) * (FATES.length - 1))];
    }),
  );
  const settings = { isGuarded, key, place, dir: tempDir(), rpc: chain.url, patienceMs: PATIENCE_MS };
  const agentSettings = JSON.stringify({ ...settings, limit: formatUnits(BigInt(size.budget) * PRICE, 6) });
  const results: Record<string, number> = {};
  const served = new Set<number>();

  async function startAgent() {
    const agent = fork(AGENT, { execArgv: [], env: cleanEnv({ AGENT: agentSettings }) });
    stoppedLater({ stop: () => agent.kill("SIGKILL") });
    if ((await replyOf(agent)) !== "ready") throw new Error("an agent could not start");
    return agent;
  }

  async function work(agent: ChildProcess, orders: [purchase: number, copy: number][], round: number) {
    for (let order = orders.shift(); order; order = orders.shift()) {
      const [purchase] = order;
      agent.send({ url: `${gateway.url}/${purchase}`, purchase: purchase % 2 ? undefined : `order-${purchase}` });
      const isDoomed = roll("kill", order, round) < size.killShare;
      const doom = isDoomed && sleep(roll("when", order, round) * LATEST_KILL_MS).then(() => agent.kill("SIGKILL"));
      const result = await replyOf(agent);
      if (result === 200) served.add(purchase);
      for (const name of isDoomed ? new Set([result, "killed"]) : [result]) results[name] = (results[name] ?? 0) + 1;
      await doom;
      if (isDoomed) agent = await startAgent();
      else if (result === "killed") throw new Error("an agent died by itself");
    }
    return agent;
  }

  let agents = await Promise.all(Array.from({ length: size.agents }, startAgent));
  const lateSettling = setInterval(() => gateway.settleLate(), 1500);
  try {
    for (let round = 0; round < size.tries; round++) {
      // A queue that delivers at least once gives some named orders to two agents at the same time.
      const orders = payees.flatMap((_, purchase) => {
        if (served.has(purchase)) return [];
        const isDuplicated = purchase % 2 === 0 && roll("duplicate", purchase, round) < DUPLICATE_SHARE;
        return (isDuplicated ? [0, 1] : [0]).map((copy) => [purchase, copy] as [number, number]);
      });
      agents = await Promise.all(agents.map((agent) => work(agent, orders, round)));
      await sleep(size.pauseMs);
      await chain.pass(0);
    }
  } finally {
    clearInterval(lateSettling);
  }
  for (const agent of agents) agent.disconnect();
  await Promise.all([...agents.map((agent) => once(agent, "exit")), gateway.settleLate()]);

  const charges = await Promise.all(payees.map(async (payee) => Number((await chain.balanceOf(payee)) / PRICE)));
  stopAll();
  return {
    served: served.size,
    paid: charges.filter((count) => count > 0).length,
    paidTwice: charges.filter((count) => count > 1).length,
    charges: charges.reduce((sum, count) => sum + count),
    results,
  };
}

function replyOf(agent: ChildProcess): Promise<string | number> {
  return new Promise((resolve) => {
    const died = () => resolve("killed");
    agent.once("exit", died).once("message", (reply: string | number) => {
      agent.off("exit", died);
      resolve(reply);
    });
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log(`${FULL.purchases} purchases, ${FULL.agents} agents, and a budget of ${FULL.budget} charges`);
  for (const seed of process.argv.length > 2 ? process.argv.slice(2) : [1]) {
    for (const isGuarded of [false, true]) {
      console.log(
        `seed ${seed}, ${isGuarded ? "guarded" : "plain"}:`,
        JSON.stringify(await simulate(Number(seed), isGuarded)),
      );
    }
  }
}
