import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { paymentMiddleware } from "@x402/express";
import { wrapFetchWithPayment } from "@x402/fetch";
import { expect } from "chai";
import express from "express";
import { decodeEventLines, type EventWriter } from "haia-trace";
import { createFileEventWriter } from "haia-trace/file";
import { trace, traceFetch, traceMiddleware } from "haia-trace/x402";
import { listen } from "../../../../examples/x402-agent/parties.js";
import { cleanEnv, outcomeOf } from "../../../support/cli.js";
import { stopAll, stoppedLater } from "../support/cleanup.js";
import { memoryWriter } from "../support/receipts.js";
import { eip3009Payload, header, hex, OPTION, stubParties } from "../support/stubs.js";

const [payload, transaction] = [eip3009Payload(), hex(32)];

function breaking(): never {
  throw new RangeError("broken");
}

/** All that a buyer sees of a paid request, a failed one and a refused one. */
async function observe(options?: { writer: EventWriter; onError(error: Error): void }) {
  const { client, server, facilitator } = await stubParties({
    payload: () => payload,
    settle: () => ({ transaction }),
  });
  const app = express();
  if (options) {
    for (const party of [client, server, facilitator]) trace(party, options);
    app.use(traceMiddleware(options));
  }
  app.use(paymentMiddleware({ "GET /*": { accepts: { ...OPTION, price: "1" } } }, server));
  const { url } = stoppedLater(
    await listen(app.use(({ path }, response) => response.status(Number(path.slice(1))).send("goods"))),
  );
  const pay = wrapFetchWithPayment(options ? traceFetch(fetch, options) : fetch, client);
  const seen = [];
  for (const status of [200, 500]) {
    const response = await pay(`${url}/${status}`);
    seen.push(
      response.status,
      [...response.headers].filter(([name]) => name !== "date"),
      await response.text(),
    );
  }
  client.registerPolicy(() => []);
  return [...seen, await pay(`${url}/200`).catch(String)];
}

function runSupport(script: string, args: string[], env = {}) {
  const path = fileURLToPath(new URL(`../support/${script}`, import.meta.url));
  return outcomeOf(spawn(process.execPath, ["--import=tsx", "--expose-gc", path, ...args], { env: cleanEnv(env) }));
}

describe("x402 capture is passive", () => {
  afterEach(stopAll);

  const sinks: Record<string, () => EventWriter> = {
    "a sink that throws": () => ({ write: breaking, close() {} }),
    "a sink that refuses": () => ({ write: () => false, close() {} }),
    ...(existsSync("/dev/full") && { "a full disk": () => createFileEventWriter("/dev/full", () => {}) }),
  };
  for (const [name, sink] of Object.entries(sinks)) {
    it(`changes no result with ${name}, and reports the loss`, async () => {
      const errors: Error[] = [];
      const onError = (error: Error) => errors.push(error) && breaking();
      expect(await observe({ writer: sink(), onError })).to.eql(await observe());
      expect(errors).to.have.length.above(20);
    });
  }

  it("changes no result or error for malformed arguments", async () => {
    const hostile = new Proxy({}, { get: (_target, key) => (key === "then" ? undefined : breaking()) });
    const junk = [
      undefined,
      null,
      7,
      "text",
      [],
      {},
      { payload: { authorization: 5 }, accepts: 3, accepted: [] },
      hostile,
    ];
    const writer = memoryWriter();
    async function outcomes(isTraced: boolean) {
      const { client, server, facilitator } = await stubParties({ settle: () => ({ transaction }) });
      if (isTraced) for (const party of [client, server, facilitator]) trace(party, { writer, onError() {} });
      const calls = junk.flatMap((value) => [
        client.createPaymentPayload(value),
        client.handlePaymentResponse(value),
        server.verifyPayment(value, OPTION),
        server.settlePayment(value, value),
        facilitator.verify(value, value),
        facilitator.settle(value, OPTION),
      ]);
      return Promise.all(calls.map((call) => call.catch(String)));
    }
    expect(await outcomes(true)).to.eql(await outcomes(false));
    expect(writer.events.map(({ event_type }) => event_type)).to.include("trace.capture_failed");
  });

  it("lets a request with a malformed payment header through untouched", async () => {
    const watch = traceMiddleware({ writer: memoryWriter() });
    const { url } = stoppedLater(
      await listen((request, response) => watch(request, response, () => response.end(request.headers["x-payment"]))),
    );
    for (const value of ["%%%", header(null), header({ payload: 1, accepted: "x" }), btoa("{")]) {
      const response = await traceFetch(fetch, { writer: memoryWriter() })(url, { headers: [["x-payment", value]] });
      expect(await response.text()).to.equal(value);
    }
  });

  it("gives one id in three processes, on stderr by default and never on stdout", async () => {
    const buyer = await runSupport("party-process.ts", ["buyer"]);
    const others = await Promise.all(
      ["seller", "facilitator"].map((side) => runSupport("party-process.ts", [side, buyer.stdout])),
    );
    expect(others.map(({ stdout }) => stdout)).to.eql(["", ""]);
    const events = [buyer, ...others]
      .flatMap(({ stderr }) => decodeEventLines(stderr))
      .filter(({ context_id }) => context_id);
    expect(new Set(events.map(({ role }) => role))).to.eql(new Set(["client", "server", "facilitator"]));
    expect(new Set(events.map(({ context_id }) => context_id)).size).to.equal(1);
  });

  it("tells a terminal once that events with no writer are not kept", async () => {
    const env = { NODE_OPTIONS: "--import=data:text/javascript,process.stderr.isTTY=true" };
    const [advice, ...events] = (await runSupport("party-process.ts", ["buyer"], env)).stderr.split("\n");
    expect(advice).to.include("createRunEventWriter");
    expect(decodeEventLines(events.join("\n"))).to.have.length(7);
  });

  it("records nothing with HAIA_TRACE_DISABLE=1", async () => {
    const env = { HAIA_TRACE_DISABLE: "1" };
    const buyer = await runSupport("party-process.ts", ["buyer"], env);
    for (const outcome of [buyer, await runSupport("party-process.ts", ["seller", buyer.stdout], env)]) {
      expect(outcome).to.include({ status: 0, stderr: "" });
    }
  });

  it("keeps memory flat over 100,000 payments, abandoned ones included", async () => {
    const { heaps, events } = JSON.parse((await runSupport("heap-process.ts", [])).stdout);
    expect(events).to.be.above(400_000);
    expect(heaps[1] - heaps[0]).to.be.below(2 * 1024 * 1024);
  });
});
