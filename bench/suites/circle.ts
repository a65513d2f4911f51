import assert from "node:assert";
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID, sign, verify } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { createVerifier, createWebhookHandler } from "haia-trace/circle";
import { createFileEventWriter } from "haia-trace/file";
import { notificationsOf } from "../../plugins/circle/dist/trigger/scenarios.js";
import { type Bench, BIN, compare, type Suite, type Timing, timeCall } from "../harness.js";

interface Delivery {
  body: Buffer;
  headers: Record<string, string>;
  der: Buffer;
  /** The signature in the form that Web Crypto takes, so that the baseline converts nothing. */
  raw: Buffer;
}

/** The cost of a delivery does not depend on how many came before it. */
const MOST_DELIVERIES = 10_000;
const CONNECTIONS = 32;
const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const BARE_SERVER = `
  const server = require("node:http").createServer((request, response) => request.resume().on("end", () => response.end()));
  server.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));`;

export const run: Suite = async (bench) => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const spki = publicKey.export({ type: "spki", format: "der" });
  const webKey = await crypto.subtle.importKey("spki", spki, ECDSA, false, ["verify"]);

  for (const size of new Set(bench.sizes.map((events) => Math.min(events, MOST_DELIVERIES)))) {
    const deliveries = bodiesFor(size).map((body): Delivery => {
      const der = sign("sha256", body, privateKey);
      const headers = { "x-circle-key-id": "bench", "x-circle-signature": der.toString("base64") };
      return { body, headers, der, raw: sign("sha256", body, { key: privateKey, dsaEncoding: "ieee-p1363" }) };
    });
    const count = size.toLocaleString("en-US");
    const webCrypto = (): Promise<Timing> =>
      timeEach(deliveries, 1, ({ body, raw }) => crypto.subtle.verify(ECDSA, webKey, raw, body));
    const nodeCrypto = (): Promise<Timing> =>
      timeEach(deliveries, 1, ({ body, der }) => verify("sha256", body, publicKey, der));
    for (const [atOnce, baselineName, baseline] of [
      [1, "Web Crypto verification alone", webCrypto],
      [1, "`node:crypto` verification alone", nodeCrypto],
      [CONNECTIONS, "`node:crypto` verification alone", nodeCrypto],
    ] as const) {
      const handler = (): Promise<Timing> => timeHandler(deliveries, atOnce, spki.toString("base64"), bench);
      const work = `Circle handler, ${count} deliveries to a file, ${atOnce} at a time`;
      bench.report({ work, baselineName, ...(await compare(5, handler, baseline)) });
    }

    const listen = [BIN, "circle", "listen", "--port", "0", "--public-key", spki.toString("base64")];
    bench.report({
      work: `\`circle listen\`, ${count} deliveries on ${CONNECTIONS} connections`,
      baselineName: "an HTTP server that discards them",
      ...(await compare(
        3,
        () => timeServer([...listen, "--dir", join(bench.scratch, randomUUID())], deliveries),
        () => timeServer(["--eval", BARE_SERVER], deliveries),
      )),
    });
  }
};

function bodiesFor(size: number): Buffer[] {
  const stories = Array.from({ length: Math.ceil(size / 6) }, () => [
    ...notificationsOf("transfer"),
    ...notificationsOf("escrow"),
  ]);
  return stories
    .flat()
    .slice(0, size)
    .map((envelope) => Buffer.from(JSON.stringify(envelope)));
}

/** A refusal is quick, and must not pass for speed. */
function timeEach(
  deliveries: Delivery[],
  atOnce: number,
  accepts: (delivery: Delivery) => boolean | Promise<boolean>,
): Promise<Timing> {
  const queue = deliveries.values();
  const drain = async (): Promise<void> => {
    for (const delivery of queue) assert(await accepts(delivery), "a delivery was refused");
  };
  return timeCall(() => Promise.all(Array.from({ length: atOnce }, drain)));
}

function timeHandler(deliveries: Delivery[], atOnce: number, spki: string, { scratch }: Bench): Promise<Timing> {
  const { write, close } = createFileEventWriter(join(scratch, `${randomUUID()}.ndjson`));
  const { handle } = createWebhookHandler({ verifier: createVerifier({ resolveKey: () => spki }), write });
  return timeEach(
    deliveries,
    atOnce,
    async ({ body, headers }) => (await handle(body, headers)).outcome === "recorded",
  ).finally(close);
}

async function timeServer(args: string[], deliveries: Delivery[]): Promise<Timing> {
  const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  const [agent, closed] = [new Agent({ keepAlive: true }), once(server, "close")];
  try {
    const lines = createInterface(server.stdout);
    const [greeting] = await Promise.race([once(lines, "line"), closed]);
    const url = /http:\S+/.exec(greeting)?.[0];
    assert(url, "the server did not start");
    return await timeEach(deliveries, CONNECTIONS, async ({ body, headers }) => {
      const [response] = await once(request(url, { method: "POST", headers, agent }).end(body), "response");
      await once(response.resume(), "end");
      return response.statusCode === 200;
    });
  } finally {
    agent.destroy();
    server.kill();
    await closed;
  }
}
