import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { expect } from "chai";
import { encodeEventTopics, toEventSignature } from "viem";
import { LocalChain } from "../../../../examples/x402-agent/chain.js";
import { compile } from "../../../../examples/x402-agent/solidity.js";
import { cli } from "../../../support/cli.js";
import { filesIn, tempDir } from "../../../support/folders.js";
import { envelope, escrow, PAYEE, PAYER, randomHex } from "../deliveries.js";
import { recordIn, serve, stopServers, totalsIn } from "../servers.js";

const BLOCKCHAIN = "BASE-SEPOLIA";
const SECRET = "s3cretProviderKey";

describe("circle backfill, of escrows on anvil", () => {
  let chain: LocalChain;
  let account: Awaited<ReturnType<LocalChain["newAccount"]>>;
  before(async () => {
    chain = await LocalChain.start();
    account = await chain.newAccount();
  });
  after(() => chain?.stop());
  afterEach(stopServers);

  /** anvil finalizes a block once 64 follow it. */
  const finalize = () => chain.client.mine({ blocks: 66 });

  /** A new contract. Each call gives the webhooks that Circle would send, timed a little after the block. */
  async function deploy() {
    const { abi, code } = compile(new URL("Escrow.sol", import.meta.url), "Escrow");
    const address = randomHex(20);
    await chain.client.setCode({ address, bytecode: code });
    const monitored = abi.filter(({ type, name }) => type === "event" && name !== "Unrelated");
    async function call(functionName: string, ...args: unknown[]) {
      const hash = await chain.client.writeContract({ account, address, abi, functionName, args });
      const { logs, blockNumber } = await chain.client.waitForTransactionReceipt({ hash });
      const { timestamp } = await chain.client.getBlock({ blockNumber });
      const firstConfirmDate = new Date(Number(timestamp + 5n) * 1000).toISOString();
      const common = { contractAddress: address, blockchain: BLOCKCHAIN, txHash: hash, firstConfirmDate };
      return logs.flatMap(({ topics, data }) =>
        monitored
          .filter((event) => encodeEventTopics({ abi: [event] })[0] === topics[0])
          .map((event) => ({ ...common, eventSignature: toEventSignature(event), topics, data }))
          .map((log) => envelope("contracts.eventLog", { ...log, idempotencyKey: randomUUID() })),
      );
    }
    return {
      id: `${BLOCKCHAIN}:${address}`,
      address,
      deposit: (amount: number) => call("deposit", PAYEE, amount, PAYER),
      release: (...amounts: number[]) => call("release", PAYEE, amounts),
      giveBack: (id: number) => call("giveBack", id),
      owed: () => chain.client.readContract({ address, abi, functionName: "owed" }),
    };
  }

  /** A provider in front of anvil, with a key in its URL. `answer` may replace a reply's result or error. */
  async function provider(answer = (_call, _result): object | undefined => undefined) {
    const calls = [];
    const url = await serve(async (request, response) => {
      const body = JSON.parse(await text(request));
      const replies = [];
      for (const call of [body].flat()) {
        calls.push(call);
        const result = await chain.client.request(call).catch(() => null);
        replies.push({ jsonrpc: "2.0", id: call.id, ...(answer(call, result) ?? { result }) });
      }
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify(Array.isArray(body) ? replies : replies[0]));
    });
    return { url: `${url}/v2/${SECRET}`, calls };
  }

  async function backfill(cwd: string, ...args: string[]) {
    const { status, stdout, stderr } = await cli(["circle", "backfill", "--json", ...args], { cwd });
    expect(stdout + stderr).not.to.match(new RegExp(`${SECRET}|127\\.0\\.0\\.1`));
    expect(stdout, stderr).not.to.equal("");
    return { status, operations: JSON.parse(stdout).operations };
  }

  it("finds the missed first deposit through a narrow provider, and stores no URL", async () => {
    const at = await deploy();
    await at.deposit(500);
    await chain.client.mine({ blocks: 30 });
    const cwd = await recordIn(tempDir(), [...(await at.deposit(3)), ...(await at.release(3))]);
    await finalize();
    const { url } = await provider(({ method, params: [range] = [] }) => {
      const isTooWide = method === "eth_getLogs" && range.toBlock - range.fromBlock >= 10;
      return isTooWide ? { error: { code: -32600, message: `10 blocks at most for ${SECRET}` } } : undefined;
    });
    const { status, operations } = await backfill(cwd, "--rpc", url);
    expect(status).to.equal(0);
    expect(operations[0]).to.deep.include({
      operation: at.id,
      before: { completeness: "partial", state: "unknown" },
      after: { completeness: "partial", state: "held" },
    });
    expect(await totalsIn(cwd)).to.eql([`relayed held ${await at.owed()}`, "relayed paid 3"]);
    expect(JSON.stringify(filesIn(cwd))).not.to.include(SECRET);
  });

  it("counts each log once, whether its webhook comes before, after or never", async () => {
    const at = await deploy();
    const [first, second] = [await at.deposit(100), await at.deposit(40)];
    const [halfA, halfB] = await at.release(30, 30);
    await at.giveBack(1);
    await finalize();
    const cwd = await recordIn(tempDir(), [...first, halfA]);
    const truth = [`relayed held ${await at.owed()}`, "relayed paid 60", "relayed refunded 40"];
    await backfill(cwd, "--rpc", chain.url);
    expect(await totalsIn(cwd)).to.eql(truth);
    await recordIn(cwd, [...second, halfB], "late");
    expect((await backfill(cwd, at.id, "--rpc", chain.url)).operations[0].events_added).to.equal(0);
    expect(await totalsIn(cwd)).to.eql(truth);
  });

  it("takes only finalized logs, and goes on from where it ended", async () => {
    const at = await deploy();
    const cwd = await recordIn(tempDir(), await at.deposit(7));
    await finalize();
    await at.release(7);
    const [early] = (await backfill(cwd, "--rpc", chain.url)).operations;
    expect(early).to.deep.include({ logs_not_final: 1, after: { completeness: "partial", state: "held" } });

    await finalize();
    const { url, calls } = await provider();
    const { stdout } = await cli(["circle", "backfill"], { cwd, env: { HAIA_TRACE_RPC: url } });
    expect(stdout).to.include(`${at.id}  partial, held -> full, paid`);
    const starts = calls.filter(({ method }) => method === "eth_getLogs").map(({ params }) => +params[0].fromBlock);
    expect(starts).to.eql([early.through_block + 1]);

    calls.length = 0;
    expect((await backfill(cwd, "--rpc", url)).operations).to.eql([]);
    expect(calls).to.eql([]);
    await at.deposit(2);
    await finalize();
    expect((await backfill(cwd, "--all", "--rpc", url)).operations[0].after.state).to.equal("held");
  });

  describe("gives no verdict", () => {
    let at: Awaited<ReturnType<typeof deploy>>;
    let cwd: string;
    before(async () => {
      at = await deploy();
      await at.deposit(5);
      cwd = await recordIn(tempDir(), await at.release(5));
      await at.deposit(9);
      await chain.client.increaseTime({ seconds: 60 });
      await finalize();
    });

    const logs = (change) => (call, result) => (call.method === "eth_getLogs" ? change(result) : undefined);
    const without = (index: number) => {
      const hidden = (log) => log.topics.length === (index < 0 ? 2 : 4) && (index < 0 || +log.topics[1] === index);
      return logs((result) => ({ result: result.filter((log) => !hidden(log)) }));
    };
    for (const [what, answer, reason] of [
      ["another chain", ({ method }) => (method === "eth_chainId" ? { result: "0x1" } : undefined), "serves chain 1"],
      ["a malformed reply", logs(() => ({ result: "0x" })), "not the JSON-RPC"],
      ["cut-off data", logs((result) => ({ result: result.map((log) => ({ ...log, data: "0x" })) })), "not laid out"],
      ["pruned history", logs(() => ({ error: { code: 4444, message: "pruned" } })), "history"],
      ["a node that leaves out the first deposit", without(0), "deposit 0"],
      ["a node that leaves out the last deposit", without(1), "deposit 1"],
      ["a node that leaves out what Circle reported", without(-1), "that Circle reported"],
    ]) {
      it(`on ${what}`, async () => {
        const { status, operations } = await backfill(cwd, "--rpc", (await provider(answer)).url);
        expect(status).to.equal(1);
        expect(operations[0]).to.include({ checked: false, events_added: 0 });
        expect(operations[0].reason).to.include(reason);
      });
    }

    it("on an address with no contract, or a chain with no endpoint, and still reads the rest", async () => {
      const [empty, onArc] = [escrow(randomHex(20), BLOCKCHAIN), escrow()];
      await recordIn(cwd, [empty.deposit(1), onArc.deposit(1)]);
      const { operations } = await backfill(cwd, "--rpc", chain.url);
      const resultFor = ({ id }) => operations.find(({ operation }) => operation === id);
      expect(resultFor(empty).reason).to.include("no RefundProtocol contract");
      expect(resultFor(onArc).reason).to.include("no endpoint for ARC-TESTNET");
      expect(resultFor(at).after).to.eql({ completeness: "partial", state: "held" });
    });
  });

  it("does not quote a URL that is given in place of an operation", async () => {
    const { status, stderr } = await cli(["circle", "backfill", `http://127.0.0.1:1/${SECRET}`], { cwd: tempDir() });
    expect(status).to.equal(1);
    expect(stderr).to.include("names no operation").and.not.include(SECRET);
  });
});
