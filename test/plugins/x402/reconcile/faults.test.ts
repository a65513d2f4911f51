import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { expect } from "chai";
import { createFileEventReader } from "haia-trace/file";
import { BIN, cleanEnv, cli, outcomeOf, spawnCli } from "../../../support/cli.js";
import { stopAll } from "../support/cleanup.js";
import { startLedger } from "../support/ledger.js";
import { rpcError, rpcProxy } from "../support/rpc-proxy.js";
import { OPTION, settlementOf } from "../support/stubs.js";

const KEY = "k3yThatMustNotLeak";

/** Every second payment is settled, and the rest have expired. */
async function halfPaid(count: number) {
  const ledger = await startLedger();
  await ledger.settle((await ledger.sign(count)).filter((_, index) => index % 2 === 0));
  await ledger.chain.pass(600);
  const expectTheTruth = () => {
    expect(ledger.verdicts()).to.eql(
      Array.from({ length: count }, (_, index) => `partial ${index % 2 ? "not_paid" : "paid"} verified`),
    );
    for (const { events } of ledger.receipts()) expect(events).to.have.length(4);
  };
  return { ...ledger, expectTheTruth };
}

describe("x402 reconcile: providers and faults", () => {
  afterEach(stopAll);

  it("asks about 1,000 payments in a few dozen log queries, within a provider's limits", async () => {
    const ledger = await startLedger();
    const payments = await ledger.sign(1000, { maxTimeoutSeconds: 3600 });
    while (payments.length > 0) {
      await ledger.settle(payments.splice(0, 100));
      await ledger.chain.client.mine({ blocks: 15 });
    }
    const proxy = await rpcProxy(ledger.chain.url, (calls) => {
      const [{ method, params }] = calls;
      if (calls.length > 30) return { body: rpcError(calls[0], -32600, "batch too large") };
      const isTooWide = method === "eth_getLogs" && params[0].toBlock - params[0].fromBlock >= 50;
      return isTooWide && { status: 400, body: rpcError(calls[0], -32602, "up to a 50 block range") };
    });
    expect((await ledger.reconcile(proxy.url)).totals).to.include({ paid: 1000 });
    expect(await ledger.chain.balanceOf(ledger.payer.address)).to.equal(90_000_000n);
    expect(proxy.count("eth_getLogs")).to.be.within(1, 36);
    expect(proxy.requests()).to.be.below(120);
  });

  it("backs off from each form of rate limit", async () => {
    const ledger = await halfPaid(6);
    const limited = new Set<string>();
    const proxy = await rpcProxy(ledger.chain.url, (calls) => {
      const { method } = calls[0];
      if (calls.length > 3) return { status: 429, body: "too many calls at once" };
      if (limited.has(method) || !limited.add(method)) return undefined;
      if (method === "eth_call") return { body: calls.map((call) => rpcError(call, -32016, "over rate limit")) };
      return { status: method === "eth_getLogs" ? 429 : 503, body: "busy" };
    });
    expect(await ledger.reconcile(proxy.url)).to.include({ status: 0 });
    ledger.expectTheTruth();
  });

  it("takes no fault or nonsense for a verdict, and never shows the URL", async () => {
    const ledger = await halfPaid(2);
    const before = readFileSync(ledger.path, "utf8");
    const faults = [
      (calls, url) => ({ body: calls.map((call) => rpcError(call, -32000, `missing trie node at ${url}`)) }),
      (_calls, url) => ({ status: 401, body: `bad key ${url}` }),
      (calls) => ({ body: calls.map(({ id }) => ({ id, result: "0x0" })) }),
      (calls) => ({ body: calls.map(({ id }) => ({ id, result: null })) }),
    ];
    const statuses = [];
    for (const fault of faults) {
      const proxy = await rpcProxy(
        ledger.chain.url,
        (calls, url) => calls[0].method === "eth_call" && fault(calls, url),
      );
      const { totals, status, stdout, stderr } = await ledger.reconcile(
        `${proxy.url.replace("//", `//me:${KEY}@`)}/${KEY}?key=${KEY}`,
      );
      expect(totals).to.include({ unchecked: 2 });
      expect(stdout + stderr).not.to.include(KEY);
      statuses.push(status);
    }
    expect(statuses.slice(0, 2)).to.eql([1, 1]);
    expect(readFileSync(ledger.path, "utf8")).to.equal(before);
  });

  it("leaves a used authorization unknown when the endpoint has lost its logs", async () => {
    const ledger = await halfPaid(2);
    const proxy = await rpcProxy(
      ledger.chain.url,
      ([{ id, method }]) => method === "eth_getLogs" && { body: { id, result: [] } },
    );
    await ledger.reconcile(proxy.url);
    expect(ledger.verdicts()).to.eql(["partial unknown", "partial not_paid verified"]);
  });

  it("does not call a settlement missing on the word of a node that is far behind", async () => {
    const ledger = await startLedger();
    const [paymentPayload] = await ledger.sign(1);
    await ledger.client.handlePaymentResponse({ paymentPayload, requirements: OPTION, settleResponse: settlementOf() });
    const timestamp = `0x${(Math.floor(Date.now() / 1000) - 3600).toString(16)}`;
    const proxy = await rpcProxy(
      ledger.chain.url,
      ([{ id, params }]) => params[0] === "latest" && { body: { id, result: { number: "0x1", timestamp } } },
    );
    const { appended, payments } = await ledger.reconcile(proxy.url);
    expect([appended, payments[0].reason]).to.eql([0, "the endpoint's latest block is older than the payment"]);
    expect(ledger.verdicts()).to.eql(["full paid"]);
  });

  it("believes nothing of blocks that a re-org then drops", async () => {
    const ledger = await startLedger();
    const payments = await ledger.sign(2);
    await ledger.chain.pass(1);
    const id = await ledger.chain.client.snapshot();
    await ledger.settle([payments[0]]);
    await ledger.chain.client.increaseTime({ seconds: 600 });
    await ledger.chain.client.mine({ blocks: 5 });
    expect(await ledger.reconcile()).to.include({ appended: 0 });
    await ledger.chain.client.revert({ id });
    await ledger.settle([payments[1]]);
    await ledger.chain.pass(600);
    await ledger.reconcile();
    expect(ledger.verdicts()).to.eql(["partial not_paid verified", "partial paid verified"]);
  });

  it("loses nothing beside a writer that is still appending", async () => {
    const ledger = await halfPaid(10);
    let [signed, isDone] = [10, false];
    const reconciling = ledger.reconcile().finally(() => {
      isDone = true;
    });
    while (!isDone) {
      signed += (await ledger.sign(1, { maxTimeoutSeconds: 3600 })).length;
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    expect(await reconciling).to.include({ status: 0, appended: 10 });
    expect(createFileEventReader(ledger.path).read()).to.have.length(1 + 3 * signed + 10);
  });

  it("refuses a wrong chain or a mistyped command line without quoting the URL", async () => {
    const ledger = await halfPaid(1);
    const url = `${(await rpcProxy(ledger.chain.url)).url}/${KEY}`;
    const mainnet = await rpcProxy(ledger.chain.url, ([{ id }]) => ({ body: { id, result: "0x1" } }));
    const cases: [string[], string][] = [
      [["--rpc", `base=${url}`], "serves eip155:84532, not eip155:8453"],
      [["--rpc", `${mainnet.url}/${KEY}`], "no --rpc serves the network"],
      [["--rpc", url, "--rpc", url], "two endpoints serve"],
      [["--rpc", url.replace("http://", "")], "is not an http or https URL"],
      [[`--rcp=${url}`], "--rcp"],
      [[url], "there is no file [URL]"],
      [[], "needs an endpoint"],
    ];
    for (const [args, message] of cases) {
      const { status, stdout, stderr } = await cli(["x402", "reconcile", ledger.path, ...args]);
      expect(status).to.equal(1);
      expect(stderr).to.include(message);
      expect(stdout + stderr).not.to.include(KEY);
    }
    expect(ledger.verdicts()).to.eql(["partial unknown"]);
    await cli(["x402", "reconcile", ledger.path], { env: { HAIA_TRACE_RPC: `${mainnet.url} base-sepolia=${url}` } });
    ledger.expectTheTruth();
  });

  it("keeps what it learned before a kill -9, and goes on from there", async () => {
    const ledger = await halfPaid(220);
    let lots = 0;
    const proxy = await rpcProxy(
      ledger.chain.url,
      ([{ params }]) => params[0] === "latest" && ++lots === 2 && child.kill("SIGKILL") && { status: 500 },
    );
    const child = spawnCli(["x402", "reconcile", ledger.path, "--rpc", proxy.url]);
    expect((await once(child, "exit"))[1]).to.equal("SIGKILL");
    expect(await ledger.reconcile()).to.include({ status: 0, appended: 20 });
    ledger.expectTheTruth();
  });

  it("stops with a clear error on a full disk, and finishes once there is room", async () => {
    const ledger = await halfPaid(20);
    const kibibytes = Math.ceil(statSync(ledger.path).size / 1024) + 2;
    const command = [process.execPath, BIN, "x402", "reconcile", ledger.path, "--rpc", ledger.chain.url];
    const { status, stdout, stderr } = await outcomeOf(
      spawn("bash", ["-c", `ulimit -f ${kibibytes}; exec "$@"`, "-", ...command], { env: cleanEnv() }),
    );
    expect([status, stdout]).to.eql([1, ""]);
    expect(stderr).to.include("cannot write").and.include("Free some disk space");
    expect(statSync(ledger.path).size).to.equal(kibibytes * 1024);
    expect((await ledger.reconcile()).appended).to.be.within(1, 19);
    ledger.expectTheTruth();
  });
});
