import { once } from "node:events";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { cli, spawnCli } from "../../../support/cli.js";
import { buyerPayment, event, ndjson } from "../../../support/events.js";
import { filesIn, tempDir } from "../../../support/folders.js";
import { stopAll } from "../support/cleanup.js";
import { PERMIT2, startLedger } from "../support/ledger.js";
import { provider } from "../support/providers.js";
import { rpcError, rpcProxy } from "../support/rpc-proxy.js";
import { hex, settlementOf } from "../support/stubs.js";

const KEY = "k3yThatMustNotLeak";
const PAID = "paid verified";

/** Every second payment is settled, and the rest have expired. */
async function halfPaid(count: number) {
  const ledger = await startLedger();
  await ledger.settle((await ledger.sign(count)).filter((_, index) => index % 2 === 0));
  await ledger.chain.pass(600);
  async function expectTheTruth() {
    expect(await ledger.states()).to.eql(
      Array.from({ length: count }, (_, index) => (index % 2 ? `not_${PAID}` : PAID)),
    );
    for (const { events } of await ledger.receipts()) expect(events).to.have.length(4);
  }
  return { ...ledger, expectTheTruth };
}

async function payAndHear(ledger, count: number, option = {}) {
  const payments = await ledger.sign(count, { maxTimeoutSeconds: 86_400, ...option });
  const transaction = await ledger.settle(payments);
  for (const payment of payments) await ledger.report(payment, transaction);
}

describe("x402 reconcile: providers and faults", () => {
  afterEach(stopAll);

  it("spends about one call on each payment with a known transaction, under a 10-block cap", async () => {
    const ledger = await startLedger();
    for (let count = 0; count < 10; count++) {
      await payAndHear(ledger, 1, count % 2 ? PERMIT2 : {});
      await ledger.chain.client.mine({ blocks: 20, interval: 180 });
    }
    await ledger.chain.pass(1);
    const capped = await provider(ledger.chain.url, { logRange: 10 });
    await ledger.reconcile(capped.url);
    expect(await ledger.states()).to.eql(Array(10).fill(PAID));
    const spent = capped.calls();
    expect(spent).to.be.at.most(15);
    await ledger.reconcile(capped.url);
    expect(capped.calls() - spent, "with nothing open").to.equal(1);
  });

  it("spends far fewer where ranges are wide", async () => {
    const ledger = await startLedger();
    for (let count = 0; count < 20; count++) await payAndHear(ledger, 3);
    await ledger.chain.pass(1);
    const wide = await provider(ledger.chain.url, {});
    await ledger.reconcile(wide.url);
    expect(await ledger.states()).to.eql(Array(60).fill(PAID));
    expect(wide.calls()).to.be.below(8);
  });

  it("leaves only the payment that is older than the node's history unchecked", async () => {
    const ledger = await startLedger();
    await payAndHear(ledger, 1);
    await ledger.chain.pass(3600);
    await ledger.chain.pass(3600);
    const later = await ledger.sign(2, { maxTimeoutSeconds: 86_400 });
    await ledger.report(later[0], await ledger.settle(later));
    await ledger.chain.pass(1);
    // The later payments were made when the chain's clock says that they were.
    const lines = (await ledger.receipts()).flatMap(({ events }, index) =>
      events.map((event) => ({
        ...event,
        occurred_at: new Date(Date.parse(event.occurred_at) + (index && 7_200_000)).toISOString(),
      })),
    );
    const dir = tempDir({ "events/run.ndjson": ndjson(lines) });
    const { url } = await provider(ledger.chain.url, { firstBlock: 30 });
    const { status, stdout, stderr } = await cli(["x402", "reconcile", "--dir", dir, "--rpc", url, "--json"]);
    expect(JSON.parse(stdout).runs[0].totals).to.include({ paid: 2, unchecked: 1 });
    expect([status, stderr.split("\n")[0]]).to.eql([
      1,
      "Error: 1 payment could not be checked: the endpoint does not keep history that old",
    ]);
  });

  it("calls nothing missing on the word of a node that does not index its transaction", async () => {
    const ledger = await startLedger();
    await payAndHear(ledger, 1);
    await payAndHear(ledger, 1, PERMIT2);
    const settle = settlementOf({
      transaction: await ledger.settle(await ledger.signUntraced(1)),
      payer: ledger.wallet,
    });
    const occurred_at = new Date().toISOString();
    const noNonce = buyerPayment("no nonce").map((event) => ({
      ...{ ...event, occurred_at },
      payload: { ...event.payload, settle: event.payload.settle && settle },
    }));
    writeFileSync(ledger.path.replace("run.", "old."), ndjson(noNonce));
    await ledger.chain.pass(600);
    await ledger.reconcile((await provider(ledger.chain.url, { firstIndexed: 30 })).url);
    expect(await ledger.states()).to.eql([PAID, "paid", "paid"]);
    await ledger.reconcile();
    expect(await ledger.states()).to.eql([PAID, PAID, PAID]);
  });

  it("waits out each form of rate limit, and says that it is waiting", async () => {
    const ledger = await halfPaid(6);
    const limited = new Set<string>();
    const proxy = await rpcProxy(ledger.chain.url, (calls) => {
      const { method } = calls[0];
      if (limited.has(method) || !limited.add(method)) return undefined;
      if (method === "eth_call") return { body: rpcError(calls[0], -32016, "over rate limit") };
      return { status: method === "eth_getLogs" ? 429 : 503, body: "busy" };
    });
    const waits = new Set();
    await ledger.reconcile(proxy.url, { onWait: (status) => waits.add(status) });
    await ledger.expectTheTruth();
    expect(waits).to.include("Waiting: the endpoint is limiting the rate of requests");
  });

  it("asks again for calls that are throttled inside a batch, and keeps the answers from before it gives up", async () => {
    const ledger = await startLedger();
    for (let count = 0; count < 6; count++) await payAndHear(ledger, 1);
    await ledger.chain.pass(1);
    let allowed = 2;
    const throttles = ({ method }) => method === "eth_getTransactionReceipt" && allowed-- <= 0;
    const { url } = await provider(ledger.chain.url, { throttles });
    const outcomes = await ledger.reconcile(url, { patienceMs: 3000 });
    expect(outcomes.map(({ state }) => state)).to.eql(["paid", "paid", ...Array(4).fill("unchecked")]);
    allowed = 1;
    await ledger.reconcile(url, { onWait: () => (allowed = 1) });
    expect(await ledger.states()).to.eql(Array(6).fill(PAID));
  });

  it("takes no fault or nonsense for a verdict", async () => {
    const ledger = await halfPaid(2);
    const faults = [
      (calls) => ({ body: calls.map((call) => rpcError(call, -32000, "missing trie node")) }),
      () => ({ status: 401, body: "bad key" }),
      (calls) => ({ body: calls.map(({ id }) => ({ id, result: "0x0" })) }),
      (calls) => ({ body: calls.map(({ id }) => ({ id, result: null })) }),
    ];
    for (const method of ["eth_call", "eth_getBlockByNumber"]) {
      for (const fault of faults) {
        const proxy = await rpcProxy(ledger.chain.url, (calls) => calls[0].method === method && fault(calls));
        expect((await ledger.reconcile(proxy.url)).map(({ state, lacks }) => `${state} ${lacks}`)).to.eql(
          Array(2).fill("unchecked answer"),
        );
      }
    }
    const withoutLogs = ({ method }, result) => (method === "eth_getLogs" ? [] : result);
    await ledger.reconcile((await provider(ledger.chain.url, { edit: withoutLogs })).url);
    expect(await ledger.states()).to.eql(["unknown", `not_${PAID}`]);
  });

  it("does not call a settlement missing on the word of a node that is behind, or verify without finality", async () => {
    const ledger = await startLedger();
    await ledger.report((await ledger.sign(1))[0], hex(32));
    const timestamp = `0x${(Math.floor(Date.now() / 1000) - 30).toString(16)}`;
    const reasonWith = async (edit) =>
      (await ledger.reconcile((await provider(ledger.chain.url, { edit })).url))[0].reason;
    expect(await reasonWith((_call, result) => (result?.timestamp ? { ...result, timestamp } : result))).to.include(
      "older than",
    );
    expect(await reasonWith(({ params }, result) => (params[0] === "finalized" ? null : result))).to.include(
      "--confirmations",
    );
    expect(await ledger.states()).to.eql(["paid"]);
  });

  it("refuses a wrong chain or a mistyped command line, and never shows or stores the URL", async () => {
    const ledger = await halfPaid(1);
    const url = `${(await rpcProxy(ledger.chain.url)).url.replace("//", `//me:${KEY}@`)}/${KEY}`;
    const mainnet = await rpcProxy(ledger.chain.url, ([{ id }]) => ({ body: { id, result: "0x1" } }));
    const echo = await rpcProxy(ledger.chain.url, (calls, path) => ({
      body: rpcError(calls[0], -32000, `bad key ${path}`),
    }));
    const cases: [string[], string][] = [
      [["--rpc", `base=${url}`], "serves eip155:84532, not eip155:8453"],
      [["--rpc", `${mainnet.url}/${KEY}`], "no --rpc serves the network"],
      [["--rpc", `${echo.url}/${KEY}`], "cannot use --rpc: the endpoint answered with error -32000"],
      [["--rpc", url, "--rpc", url], "two endpoints serve"],
      [["--rpc", url.replace("http://", "")], "is not an http or https URL"],
      [[`--rcp=${url}`], "--rcp"],
      [[url, "--rpc", url], "there is no file [URL]"],
      [[], "needs an endpoint"],
    ];
    const reconcile = ["x402", "reconcile", "--dir", ledger.dir];
    for (const [args, message] of cases) {
      const { status, stdout, stderr } = await cli([...reconcile, ...args]);
      expect(status).to.equal(1);
      expect(stderr).to.include(message);
      expect(stdout + stderr).not.to.include(KEY);
    }
    expect(await ledger.states()).to.eql(["unknown"]);
    const { status } = await cli(reconcile, {
      env: { HAIA_TRACE_RPC: `${echo.url} ${mainnet.url} base-sepolia=${url}` },
    });
    expect(status, "one endpoint failed").to.equal(1);
    await ledger.expectTheTruth();
    expect(JSON.stringify([filesIn(ledger.dir), await ledger.receipts()])).not.to.include(KEY);
  });

  it("lists every payment of a run file that is named, wherever it is, and keeps the answers", async () => {
    const ledger = await halfPaid(3);
    const path = join(tempDir(), "run.ndjson");
    renameSync(ledger.path, path);
    writeFileSync(ledger.path, ndjson([event("namesake.started")]));
    for (const appended of [3, 0]) {
      const { status, runs } = await ledger.command("x402", "reconcile", path, "--rpc", ledger.chain.url);
      const totals = { paid: 2, not_paid: 1, unknown: 0, unchecked: 0 };
      expect([status, runs.length]).to.eql([0, 1]);
      expect(runs[0]).to.deep.include({ run: "run~2", path, appended, totals });
      expect(runs[0].payments.filter(({ transaction }) => transaction)).to.have.length(2);
    }
    const { runs } = await ledger.command("build", path);
    expect(runs[0].receipts.map(({ money }) => money.verified)).to.eql([true, true, true]);
  });

  it("keeps what it learned before a kill -9, and goes on from there", async () => {
    const ledger = await halfPaid(10);
    const proxy = await rpcProxy(
      ledger.chain.url,
      ([{ method }]) => method === "eth_getLogs" && child.kill("SIGKILL") && { status: 500 },
    );
    const child = spawnCli(["x402", "reconcile", "--dir", ledger.dir, "--rpc", proxy.url]);
    expect((await once(child, "exit"))[1]).to.equal("SIGKILL");
    expect(await ledger.reconcile()).to.have.length(5);
    await ledger.expectTheTruth();
  });
});
