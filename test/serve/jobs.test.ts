import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { stopAll } from "../plugins/x402/support/cleanup.js";
import { startLedger } from "../plugins/x402/support/ledger.js";
import { cli } from "../support/cli.js";
import { tempDir } from "../support/folders.js";
import { eventually, newSite, startServe } from "./support.js";

const HOOK = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
const here = (name) => new URL(name, import.meta.url);

export default () => [
  {
    name: "steady",
    everySeconds: 0.01,
    async run() {
      appendFileSync(here("turns"), "(");
      await setTimeout(1100);
      appendFileSync(here("turns"), ")");
    },
  },
  {
    name: "shaky",
    everySeconds: 0.01,
    async run() {
      if (!existsSync(here("broken"))) return;
      Promise.reject(new Error("left behind"));
      throw new Error("the node is down");
    },
  },
];`;

describe("a plugin's jobs", () => {
  afterEach(stopAll);

  it("include x402's, which asks the chain when HAIA_TRACE_RPC is set", async function () {
    const [site, ledger] = await Promise.all([newSite("SQLite", this), startLedger()]);
    await ledger.settle(await ledger.sign(1));
    await ledger.chain.pass(1);
    const { stdout } = await cli(["book", "export", "--dir", ledger.dir]);
    mkdirSync(join(site.dir, "events"));
    writeFileSync(join(site.dir, "events/run.ndjson"), stdout);
    const server = await startServe(site, { env: { HAIA_TRACE_RPC: ledger.chain.url } });
    await eventually("the job", async () => (await server.get("/metrics")).includes('{name="x402 reconcile"}'));
    expect((await server.get("/v1/report")).totals[0]).to.include({ state: "paid", verified: 1 });
    expect(await server.stop()).to.equal(0);
  });

  it("run on one replica at a time, and one that fails is a finding until it succeeds", async function () {
    const site = await newSite("PostgreSQL", this);
    const manifest = { name: "jobs", version: "1.0.0", type: "module", oclif: { hooks: { serve_jobs: "./hook.js" } } };
    const root = tempDir({ "package.json": JSON.stringify(manifest), "hook.js": HOOK, broken: "" });
    const linked = { oclif: { schema: 1, plugins: [{ name: "jobs", type: "link", root }] } };
    const env = { HAIA_TRACE_DATA_DIR: tempDir({ "package.json": JSON.stringify(linked) }) };
    const replicas = await Promise.all([startServe(site, { env }), startServe(site, { env })]);
    const findings = async () => (await replicas[0].get("/v1/findings")).findings;

    const finding = await eventually("the finding", async () => (await findings())[0]);
    expect(finding).to.include({ kind: "job_failed", detail: "The job shaky failed: the node is down" });
    rmSync(join(root, "broken"));
    await eventually("it to close", async () => (await findings()).length === 0);

    const turns = () => (existsSync(join(root, "turns")) ? readFileSync(join(root, "turns"), "utf8") : "");
    await eventually("a third turn to begin", () => turns().length >= 5);
    expect(await replicas[1].get("/metrics")).to.match(/^haia_trace_job_success_age_seconds\{name="steady"\} \d/m);
    expect(await Promise.all(replicas.map(({ stop }) => stop()))).to.eql([0, 0]);
    expect(turns()).to.match(/^(\(\))+$/);
  });
});
