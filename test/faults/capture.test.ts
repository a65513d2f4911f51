import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import fc from "fast-check";
import { SEED } from "../support/arbitraries.js";
import { outcomeOf } from "../support/cli.js";
import { ROOT } from "../support/folders.js";
import { project } from "../support/projects.js";

/** `limit` is a shell command that runs first. */
function startAgent(path: string, name: string, payments: number, limit = ":") {
  const agent = [process.execPath, join(ROOT, "test/faults/agent.mjs"), path, name, String(payments)];
  const child = spawn("sh", ["-c", `${limit}; exec "$@"`, "sh", ...agent]);
  const started = once(child.stdout, "readable");
  const outcome = outcomeOf(child);
  const acknowledged = outcome.then(({ stdout }) => stdout.split("\n").slice(0, -1));
  return { child, started, outcome, acknowledged };
}

async function expectAllKept({ json }: ReturnType<typeof project>, agents: ReturnType<typeof startAgent>[]) {
  const acknowledged = (await Promise.all(agents.map((agent) => agent.acknowledged))).flat();
  const [run] = (await json("build")).runs;
  const kept = new Set(run.receipts.flatMap(({ events }) => events.map(({ event_id }) => event_id)));
  expect(acknowledged).not.to.be.empty;
  expect(acknowledged.filter((id) => !kept.has(id))).to.eql([]);
  expect(run).to.include({ full: 0, duplicates: 0 });
  return run;
}

describe("capture under faults", () => {
  it("loses no acknowledged event to kill -9", async () => {
    const shop = project();
    const agents = [];
    for (const delay of fc.sample(fc.nat(30), { ...SEED, numRuns: 8 })) {
      const agent = startAgent(shop.runPath("run"), `agent${agents.length}`, Infinity);
      await agent.started.then(() => setTimeout(delay));
      agent.child.kill("SIGKILL");
      agents.push(agent);
    }
    await expectAllKept(shop, agents);
  });

  it("keeps every line whole when several processes append to one run", async () => {
    const shop = project();
    const agents = ["a", "b", "c", "d"].map((name) => startAgent(shop.runPath("run"), name, 1000));
    expect(await expectAllKept(shop, agents)).to.include({ events: 12_000, torn_count: 0 });
  });

  it("refuses what does not fit on the disk, and goes on after the half line when there is room", async () => {
    const shop = project();
    const cramped = startAgent(shop.runPath("run"), "cramped", 200, "ulimit -f 41");
    expect((await cramped.outcome).stderr).to.contain("cannot write");
    expect((await cramped.acknowledged).length).to.be.below(600);
    const run = await expectAllKept(shop, [cramped, startAgent(shop.runPath("run"), "roomy", 5)]);
    expect(run.torn_count).to.equal(1);
  });

  it("lets a build run while the run is being written", async () => {
    const shop = project();
    const agent = startAgent(shop.runPath("run"), "busy", 6000);
    await agent.started;
    const [{ events, full }] = (await shop.json("build", "--status", "full")).runs;
    expect([events > 0, full]).to.eql([true, 0]);
    expect((await shop.json("receipt", "list", "--status", "full")).unreadable).to.eql([]);
    expect(await expectAllKept(shop, [agent])).to.include({ events: 18_000 });
  });
});
