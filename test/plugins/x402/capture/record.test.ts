import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { createFileEventReader, createFileEventWriter } from "haia-trace/file";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { cli, outcomeOf as ended, spawnCli } from "../../../support/cli.js";
import { tempDir } from "../../../support/folders.js";
import { stopAll, stoppedLater } from "../support/cleanup.js";
import { outcomeOf } from "../support/delivery.js";
import { eip3009Payload, header, OPTION } from "../support/stubs.js";
import { PRICE, startWorld } from "../support/world.js";

const BUYER = fileURLToPath(new URL("../support/untraced-buyer.mjs", import.meta.url));
const record = (dir: string, ...command: string[]) => ["x402", "record", "--dir", dir, "--", ...command];
const node = (script: string) => [process.execPath, "-e", script, "--"];

function eventsIn(dir: string) {
  const runs = readdirSync(join(dir, "events")).filter((name) => name.endsWith(".ndjson"));
  return runs.map((run) => createFileEventReader(join(dir, "events", run)).read());
}

describe("x402 record", () => {
  afterEach(stopAll);

  it("records a program's fetch and its child's node:http: served, handler fails, answer lost, body cut", async () => {
    const world = await startWorld({
      handler: ({ path }, response) => response.status(path === "/fails" ? 500 : 200).end("goods"),
      onSettlementHeader(_settlement, { path, socket }, response) {
        if (path === "/lost") socket.resetAndDestroy();
        if (path === "/cut") response.setHeader("content-length", 1000).once("finish", () => socket.end());
        return undefined;
      },
    });
    const [dir, PRIVATE_KEY] = [join(tempDir(), "a folder"), generatePrivateKey()];
    await world.chain.send(world.payee, "mint", [privateKeyToAccount(PRIVATE_KEY).address, 10n * PRICE]);
    const urls = ["served", "fails", "lost", "cut"].map((outcome) => `${world.url}/${outcome}`);
    const env = { PRIVATE_KEY, HAIA_TRACE_TAGS: "team=ops" };
    const { stdout, stderr, status } = await cli(record(dir, process.execPath, BUYER, "fetch", ...urls), { env });
    expect(stdout).to.equal("goods\ngoods\nTypeError\nTypeError\ngoods\nAxiosError\nError\nAxiosError\n");
    expect([status, stderr.includes("recorded to")]).to.eql([0, true]);
    expect(await world.chain.balanceOf(world.payee.address)).to.equal(6n * PRICE);

    const [events, ...otherRuns] = eventsIn(dir);
    expect(otherRuns).to.eql([]);
    expect(events[0].payload.tags).to.eql({ team: "ops" });
    const hashes = events.flatMap(({ payload }) => payload.request?.hash ?? []);
    expect([new Set(hashes).size, hashes.slice(4)]).to.eql([4, hashes.slice(0, 4)]);
    const writer = createFileEventWriter(world.pathOf("buyer"));
    for (const event of events) writer.write(event);
    await world.reconcile(600);
    const table = [
      "full paid verified, delivered",
      "partial not_paid verified, failed",
      ...Array(2).fill("partial paid verified, failed"),
    ];
    expect(world.receipts().map(outcomeOf)).to.eql([...table, ...table]);
  });

  it("reads a v1 offer and a refusal from compressed bodies", async () => {
    const option = { ...OPTION, network: "base-sepolia", amount: undefined, maxAmountRequired: OPTION.amount };
    const { url } = stoppedLater(
      await listen((request, response) => {
        const error = request.headers["x-payment"] ? "insufficient_funds" : "pay";
        response
          .writeHead(402, { "content-encoding": "gzip" })
          .end(gzipSync(JSON.stringify({ error, accepts: [option] })));
      }),
    );
    const payment = header({ x402Version: 1, scheme: "exact", network: "base-sepolia", payload: eip3009Payload() });
    const script = `const get = (url, options = {}) => require("node:http").get(url, options, (response) => response.resume());
      get("${url}").on("close", () => setImmediate(get, "${url}", { headers: { "X-PAYMENT": "${payment}" } }));`;
    const dir = tempDir();
    await cli(record(dir, ...node(script)));
    const { requirements, verify } = eventsIn(dir)[0].at(-1).payload;
    expect([requirements.asset, verify.invalid_reason]).to.eql([OPTION.asset, "insufficient_funds"]);
  });

  it("leaves stdin, stdout, arguments and the exit status alone, and keeps no empty run", async () => {
    const dir = tempDir();
    const script =
      "console.log(process.argv.slice(1).join()); process.stdin.pipe(process.stdout); process.exitCode = 7";
    const outcome = await ended(spawnCli(record(dir, ...node(script), "--help", "--dir", "a b", "")), "typed");
    expect(outcome).to.include({
      status: 7,
      stdout: "--help,--dir,a b,\ntyped",
      stderr: "haia-trace: saw no x402 payment\n",
    });
    expect(eventsIn(dir)).to.eql([]);
  });

  it("passes a signal on, and ends by the signal that ended the program", async () => {
    const script =
      'process.on("SIGINT", () => console.log("heard")); console.log("ready"); setInterval(() => {}, 1000)';
    const child = spawnCli(record(tempDir(), ...node(script)));
    await once(child.stdout, "data");
    child.kill("SIGINT");
    expect(String(await once(child.stdout, "data"))).to.equal("heard\n");
    child.kill("SIGTERM");
    expect(await once(child, "exit")).to.eql([null, "SIGTERM"]);
  });

  it("starts nothing if it cannot record, and fails as a shell does on a missing command", async () => {
    const file = join(tempDir(), "file");
    writeFileSync(file, "");
    expect(await cli(record(file, ...node('console.log("ran")')))).to.include({ status: 1, stdout: "" });
    expect(await cli(record(tempDir(), "no-such-program"))).to.include({ status: 127 });
  });
});
