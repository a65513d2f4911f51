import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client as ClientV2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { expect } from "chai";
import { cleanEnv, cli, cliJson, outcomeOf } from "../../support/cli.js";
import { filesIn, ROOT, tempDir } from "../../support/folders.js";
import {
  answering,
  CASH,
  COMPUTE,
  closedAfterEach,
  commitThenDrop,
  connect,
  idFromName,
  type Ledger,
  passOn,
  payment,
  receiptsIn,
  startLedger,
  usd,
} from "./support.js";

const READS = [
  "get_active_policy",
  "get_transaction",
  "get_obligations",
  "get_balance",
  "get_usage",
  "list_recent_intents",
  "get_spend",
  "get_receipt",
];

describe("mcp serve", () => {
  describe("with a client, against the sandbox over HTTP", () => {
    let ledger: Ledger;
    let agent: Awaited<ReturnType<typeof connect>>;
    const submit = (intent: object, options = {}) => agent.call("submit_intent", intent, options);
    const receiptOf = (id: string) => receiptsIn(agent.dir).find(({ operation }) => operation.operation_id === id);
    before(async () => {
      ledger = await startLedger();
      agent = await connect(ledger.env);
    });
    after(async () => {
      await agent.close();
      await ledger.close();
      expect(JSON.stringify(filesIn(agent.dir))).not.to.include("v4.public");
    });

    it("lists tools that the strictest hosts accept", async () => {
      const { tools } = await agent.client.listTools();
      expect(tools.map(({ name }) => name)).to.eql(["submit_intent", ...READS]);
      expect(JSON.stringify(tools)).not.to.match(/"(\$schema|\$ref|anyOf|oneOf|allOf|agent|attestation)":|"type":\[/);
      for (const { name, description, annotations, inputSchema } of tools) {
        expect(description.length).to.be.within(100, 2047);
        expect(inputSchema.additionalProperties).to.equal(false);
        expect(annotations).to.include(name === "submit_intent" ? { destructiveHint: true } : { readOnlyHint: true });
      }
    });

    for (const [action, verdict, words, state, completeness] of [
      ["post", "Permitted", "Posted.", "paid", "full"],
      ["gift", "ForbiddenRecorded", "POSTED ANYWAY", "paid", "partial"],
      ["wire", "ForbiddenRejected", "Do NOT retry", "not_paid", "partial"],
      ["unheard_of", "ForbiddenRejected", "nothing posted", "not_paid", "partial"],
    ]) {
      it(`gives ${verdict} for ${action} as an ordinary result, with a record and a receipt`, async () => {
        const [before, posted] = [ledger.spent(), state === "paid"];
        const result = await submit(payment("100", { action }));
        expect(result).to.include({ verdict, posted, isError: undefined, sandbox: true, recorded: true });
        expect(result.summary)
          .to.match(/^\[Sandbox/)
          .and.include(words);
        expect(result.text.startsWith(result.summary)).to.equal(true);
        expect(ledger.spent() - before).to.equal(posted ? 100n : 0n);
        expect(await agent.call("get_transaction", { transaction: result.transaction })).to.include({ posted });
        expect(receiptOf(result.transaction)).to.nested.include({ "money.state": state, completeness });
      });
    }

    it("opens an obligation and meets it", async () => {
      expect((await submit(payment("5", { action: "advance" }))).verdict).to.equal("ObligatedPending");
      const { pending, summary } = await agent.call("get_obligations");
      expect(summary).to.include(`${pending[0].id}: repay`);
      const met = await submit(payment("5", { action: "repay", fulfills: [pending[0].id] }));
      expect(met.verdict).to.equal("ObligatedFulfilled");
      expect((await agent.call("get_obligations")).pending).to.eql([]);
    });

    it("holds usage to its law, as an ordinary result that posts nothing", async () => {
      const move = (minor: string) => ({ usage: COMPUTE, amount: usd(minor) });
      await submit(payment("40", { consume_usage: move("100"), meter_usage: move("65"), bill_usage: move("40") }));
      const before = ledger.spent();
      for (const [moves, figures] of [
        [{ meter_usage: move("36") }, "101 metered against 100 consumed"],
        [{ bill_usage: move("26") }, "66 billed against 65 metered"],
        [{ bill_usage: move("-41") }, "-1 billed"],
      ]) {
        const result = await submit(payment("1", moves));
        expect(result).to.include({
          isError: undefined,
          outcome: "rejected",
          code: "substrate_rejected",
          posted: false,
        });
        expect(result.summary).to.include(figures).and.include("Do NOT retry this unchanged");
      }
      const usage = await agent.call("get_usage", { usage: COMPUTE });
      expect(usage.summary).to.match(
        /100 has been consumed.*up to 35 more can be metered.*up to 25 more can be billed/,
      );
      expect(ledger.spent()).to.equal(before);
    });

    it("answers alike for a rival's holding and a missing one", async () => {
      for (const [tool, key, prefix, name] of [
        ["get_balance", "account", "acc", "globex-cash"],
        ["get_usage", "usage", "usage", "globex-compute"],
      ]) {
        const rival = await agent.call(tool, { [key]: idFromName(prefix, name) });
        expect(rival).to.include({ isError: undefined, code: `unknown_${key}` });
        expect(rival).to.eql(await agent.call(tool, { [key]: idFromName(prefix, "nothing") }));
      }
    });

    it("refuses a misspelt id, an identity and a numeric amount, and sends nothing", async () => {
      const sent = ledger.posts.length;
      for (const [intent, words] of [
        [{ ...payment(), transaction_id: "x" }, 'did you mean "transaction"'],
        [{ ...payment(), transaction: null }, "transaction: must be an id"],
        [{ ...payment(), agent: "agent://example.com/boss" }, 'unknown key "agent"'],
        [payment(100 as never), "as text"],
        [{ ...payment(), entries: Array(20_000).fill({}) }, "too many"],
      ]) {
        const result = await submit(intent);
        expect(result).to.include({ isError: true, code: "invalid_arguments" });
        expect(result.summary).to.include(words);
      }
      expect(await agent.call("get_obligations", { actor: "globex" })).to.include({ code: "invalid_arguments" });
      expect(ledger.posts).to.have.length(sent);
    });

    it("gives an error its code, its extras and the id", async () => {
      const follower = answering(421, "not_primary", { primary_client_addr: "replica-2:8080" });
      ledger.faults.push(follower, follower);
      const result = await submit(payment());
      ledger.faults.length = 0;
      expect(result).to.include({ isError: true, code: "not_primary", primary_client_addr: "replica-2:8080" });
      expect(result.transaction).to.match(/^txn_/);
    });

    it("tells the model how to retry a lost answer, and replays it", async () => {
      const before = ledger.spent();
      ledger.faults.push(commitThenDrop);
      const { isError, summary, transaction } = await submit(payment());
      expect([isError, receiptOf(transaction).money.state]).to.eql([true, "unknown"]);
      expect(summary).to.include(`"transaction": "${transaction}"`);
      expect(await submit(payment("100", { transaction }))).to.include({ outcome: "posted", replayed: true });
      expect([ledger.spent() - before, receiptOf(transaction).money.state]).to.eql([100n, "paid"]);
    });

    it("records a cancelled call, lists its id, and takes the same call again for the same payment", async () => {
      const cancel = new AbortController();
      ledger.faults.push(async (exchange) => {
        cancel.abort();
        await agent.client.ping();
        await passOn(exchange);
      });
      await submit(payment("77"), { signal: cancel.signal }).catch(() => {});
      const listed = async () =>
        (await agent.call("list_recent_intents")).intents.find(({ amount }) => amount === "77");
      while ((await listed()).outcome === "unknown") await setTimeout(10);
      expect(await listed()).to.include({
        outcome: "posted",
        transaction: JSON.parse(ledger.posts.at(-1)).transaction,
      });
      const before = ledger.spent();
      expect(await submit(payment("77"))).to.include({ outcome: "posted", reused_id: true, replayed: true });
      expect(ledger.spent()).to.equal(before);
      expect(await submit(payment("77"))).to.include({ outcome: "posted", reused_id: false });
    });

    it("picks up a renewed attestation, even one dated in the future", async () => {
      const issue = (dates: object) =>
        ledger.sandbox.issuer.issue({ agent_uri: ledger.config.agentUri, capabilities: ["acme"], ...dates });
      writeFileSync(ledger.tokenFile, await issue({ exp: "2020-01-01T00:00:00Z" }));
      expect(await agent.call("get_balance", { account: CASH })).to.include({ isError: true, code: "attestation" });
      writeFileSync(ledger.tokenFile, "");
      expect(await submit(payment())).to.include({ isError: true, outcome: "not_sent", code: "config" });
      writeFileSync(ledger.tokenFile, await issue({ iat: "2100-01-01T00:00:00Z", exp: "2101-01-01T00:00:00Z" }));
      expect((await submit(payment())).outcome).to.equal("posted");
    });

    it("recovers from a policy that moves mid-flight, and says when there is none", async () => {
      ledger.faults.push((exchange) => {
        ledger.sandbox.ledger.activate([{ action: "post", effect: "permit" }]);
        return passOn(exchange);
      });
      expect(await submit(payment())).to.include({ outcome: "posted", policy: ledger.sandbox.ledger.policy });
      ledger.sandbox.ledger.activate([]);
      expect(await agent.call("get_active_policy")).to.include({ policy: null, isError: undefined });
    });
  });

  describe("as a process", () => {
    const closing = closedAfterEach();
    const requestLines = [
      {
        id: 1,
        method: "initialize",
        params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t", version: "1" } },
      },
      { id: 2, method: "tools/call", params: { name: "submit_intent", arguments: payment() } },
    ]
      .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
      .join("");
    const answersIn = (stdout: string) =>
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).result);
    const launch = (env: Record<string, string>) =>
      spawn(process.execPath, [join(ROOT, "bin/axorum-mcp.js")], { env: cleanEnv(env) });

    it("finishes a submit in flight when stdin closes, as the axorum-mcp binary", async () => {
      const [ledger, dir] = [await closing(startLedger()), tempDir()];
      ledger.faults.push((exchange) => setTimeout(200).then(() => passOn(exchange)));
      const { status, stdout } = await outcomeOf(
        launch({ ...ledger.env, HAIA_TRACE_DIR: dir }),
        `junk\n${requestLines}`,
      );
      expect([status, answersIn(stdout)[1].structuredContent.outcome]).to.eql([0, "posted"]);
      expect(receiptsIn(dir)[0].money.state).to.equal("paid");
    });

    for (const [signal, state] of [
      ["SIGTERM", "paid"],
      ["SIGKILL", "unknown"],
    ] as const) {
      it(`leaves a receipt that says ${state} after ${signal} mid-submit, and the next server does not pay again`, async () => {
        const [ledger, dir] = [await closing(startLedger()), tempDir()];
        const child = launch({ ...ledger.env, HAIA_TRACE_DIR: dir });
        ledger.faults.push(async ({ forward, reply }) => {
          const { body } = await forward();
          child.kill(signal);
          await setTimeout(100);
          reply(200, body);
        });
        child.stdin.write(requestLines);
        await once(child, "exit");
        expect(receiptsIn(dir).map(({ money }) => money.state)).to.eql([state]);

        const next = await closing(connect(ledger.env, [], dir));
        const [{ transaction }] = (await next.call("list_recent_intents")).intents;
        expect(await next.call("submit_intent", payment())).to.include({ transaction, reused_id: true, amount: "100" });
        expect(ledger.spent()).to.equal(100n);
        expect(receiptsIn(dir).map(({ money }) => money.state)).to.eql(["paid"]);
      });
    }

    it("keeps stdout for the protocol when other code prints, and submits though it cannot record", async () => {
      const cwd = tempDir({ blocked: "", "noise.cjs": 'process.stdin.once("end", () => console.log("noise"));' });
      const env = { NODE_OPTIONS: "--require ./noise.cjs" };
      const { stdout, stderr } = await cli(["mcp", "serve", "--sandbox", "--dir", "blocked"], {
        cwd,
        env,
        input: requestLines,
      });
      expect(answersIn(stdout)[1].structuredContent).to.include({ outcome: "posted", recorded: false });
      expect(stderr).to.include("noise").and.include("cannot write");
      expect(stderr).to.include("with no record").and.include(answersIn(stdout)[1].structuredContent.transaction);
    });

    it("records in the home folder when a host starts it where the default folder cannot be made", async () => {
      const [cwd, HOME] = [tempDir({ ".trace": "" }), tempDir()];
      const { stdout, stderr } = await cli(["mcp", "serve", "--sandbox"], { cwd, env: { HOME }, input: requestLines });
      expect(answersIn(stdout)[1].structuredContent).to.include({ outcome: "posted", recorded: true });
      expect(stderr).to.include(`recorded in ${join(HOME, ".trace")}`);
      expect(receiptsIn(join(HOME, ".trace")).map(({ money }) => money.state)).to.eql(["paid"]);
    });

    it("keeps to a folder that the operator chose, and warns at the start that it cannot be written", async () => {
      const [cwd, HOME] = [tempDir({ ".trace": "" }), tempDir()];
      const env = { HOME, HAIA_TRACE_DIR: ".trace" };
      const { stderr } = await cli(["mcp", "serve", "--sandbox"], { cwd, env, input: "" });
      expect(stderr).to.include("with no record");
      expect(filesIn(HOME)).to.eql({});
    });

    it("leaves out submit_intent when read-only, gives the model the guide, and starts no run", async () => {
      const ledger = await closing(startLedger());
      const guide = join(tempDir({ "guide.md": "\ufeffPay from cash.\r\nUse post.\r\n" }), "guide.md");
      const agent = await closing(connect({ ...ledger.env, AXORUM_GUIDE_FILE: guide }, ["--read-only"]));
      expect((await agent.client.listTools()).tools.map(({ name }) => name)).to.eql(READS);
      expect((await agent.call("submit_intent", payment()).catch((error) => error)).message).to.include("no tool");
      expect((await agent.call("get_spend")).summary).to.include("No payment has been recorded");
      expect(agent.client.getInstructions()).to.include("Pay from cash.\nUse post.");
      expect((await agent.call("get_active_policy")).operator_guide).to.equal("Pay from cash.\nUse post.");
      expect([ledger.posts, filesIn(agent.dir)]).to.eql([[], {}]);
    });

    it("serves the v2 client from the registration that `mcp config --sandbox` prints", async () => {
      const cwd = tempDir();
      const { mcpServers } = await cliJson(["mcp", "config", "--sandbox"], { cwd });
      const client = await closing(Promise.resolve(new ClientV2({ name: "test", version: "2" })));
      await client.connect(new StdioV2({ ...mcpServers["axorum-sandbox"], env: cleanEnv(), cwd: tempDir() }));
      expect(client.getInstructions()).to.include(CASH);
      expect((await client.listTools()).tools).to.have.length(9);
      const { structuredContent } = await client.callTool({
        name: "submit_intent",
        arguments: { ...payment("50000") },
      });
      expect(structuredContent).to.include({ outcome: "posted", sandbox: true });
      const spend = await client.callTool({ name: "get_spend", arguments: { since: "1h" } });
      expect(spend.structuredContent.summary).to.include("500 test USD");
      expect((await cli(["build", "--check"], { cwd })).status).to.equal(0);
    });
  });
});
