import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import { createFileEventReader } from "haia-trace/file";
import { BIN, cleanEnv, cli } from "../../../support/cli.js";
import { tempDir } from "../../../support/folders.js";
import { circle, escrow, newSigner, SUBSCRIPTION, transaction } from "../deliveries.js";
import {
  API_KEY,
  attachTo,
  LISTEN,
  listen,
  PINNED,
  post,
  receiptsIn,
  serve,
  serveKeys,
  stopServers,
} from "../servers.js";

const RUN = ".trace/events/circle.ndjson";
const eventsIn = (cwd: string) => createFileEventReader(join(cwd, RUN), { onTorn() {} }).read();
const paid = (id = "t1") => transaction(id, "COMPLETE");

async function openRequest(url: string, headers: Record<string, string | number>) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  await once(socket, "connect");
  const lines = Object.entries({ host: "here", ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.write(`POST / HTTP/1.1\r\n${lines.join("")}\r\n`);
  return socket;
}

describe("circle listen", () => {
  afterEach(stopServers);

  it("binds to loopback, looks keys up with CIRCLE_API_KEY, and prints a safe line for each delivery", async () => {
    const [cwd, api] = [tempDir(), await serveKeys()];
    const { url, stop } = await listen(cwd, ["--api-url", api.url, "--subscription", SUBSCRIPTION], {
      CIRCLE_API_KEY: API_KEY,
    });
    expect(url).to.match(/^http:\/\/127\.0\.0\.1:/);
    const delivery = paid("t\u001b[2J\n1");
    const outcomes = [];
    for (const value of [delivery, delivery, { ...paid(), subscriptionId: randomUUID() }])
      outcomes.push((await post(`${url}/any/path`, value)).outcome);
    expect(outcomes).to.eql(["recorded", "duplicate", "unknown_subscription"]);

    const { status, lines, stderr } = await stop("SIGINT");
    expect({ status, stderr, lookups: api.requests.length }).to.eql({ status: 0, stderr: "", lookups: 1 });
    expect(lines).to.have.length(5);
    expect(lines[2])
      .to.include("200 recorded")
      .and.include("circle.transaction.outbound.complete  t\\u001b[2J\\u000a1");
    expect(lines.join() + readFileSync(join(cwd, RUN))).not.to.include(API_KEY);
  });

  it("answers connectivity checks, refuses other methods, and warns of an open allow-list", async () => {
    const cwd = tempDir();
    const { url, stop } = await listen(cwd, [...PINNED, "--json"]);
    await fetch(url, { method: "HEAD" });
    await fetch(url, { method: "POST", body: '{"notificationType":"webhooks.test"}' });
    await fetch(url, { method: "PUT" });
    await post(url, paid(), newSigner());
    const { lines, stderr } = await stop();
    expect(lines.slice(1).map((line) => JSON.parse(line).status)).to.eql([200, 200, 405, 400]);
    expect(stderr).to.include("--subscription");
    expect(eventsIn(cwd)).to.eql([]);
  });

  it("cuts off large and slow requests, and goes on", async () => {
    const { url } = await listen(tempDir());
    const slow = text(await openRequest(url, { "content-length": 10 }));
    expect(await text(await openRequest(url, { "content-length": 1e9 }))).to.include(" 413 ");
    const chunked = await openRequest(url, { "transfer-encoding": "chunked" });
    chunked.write(`40001\r\n${"a".repeat(0x40001)}`);
    expect(await text(chunked)).to.include(" 413 ");
    expect(await slow).to.include(" 408 ");
    expect((await post(url, paid())).status).to.equal(200);
  });

  it("finishes a delivery that is under way when it is told to stop", async () => {
    const cwd = tempDir();
    const { url, stop } = await listen(cwd);
    const body = JSON.stringify(paid());
    const socket = await openRequest(url, {
      ...circle.headersFor(body),
      "content-length": body.length,
      expect: "100-continue",
    });
    await once(socket, "readable");
    const stopped = stop();
    await setTimeout(100);
    socket.write(body);
    expect(await text(socket)).to.include('{"outcome":"recorded"}');
    expect((await stopped).status).to.equal(0);
    expect(eventsIn(cwd)).to.have.length(1);
  });

  it("knows a redelivery after a restart, and still records when the book is damaged", async () => {
    const [cwd, delivery] = [tempDir(), paid()];
    async function deliverAfterStart() {
      const { url, stop } = await listen(cwd);
      return { ...(await post(url, delivery)), stderr: (await stop()).stderr };
    }
    expect((await deliverAfterStart()).outcome).to.equal("recorded");
    expect((await deliverAfterStart()).outcome).to.equal("duplicate");
    writeFileSync(join(cwd, ".trace/book/book.sqlite"), "not a database".repeat(1000));
    const { outcome, stderr } = await deliverAfterStart();
    expect(outcome).to.equal("recorded");
    expect(stderr).to.include("recording without the book");
  });

  it("goes on recording when its output is closed", async () => {
    const { url, child } = await listen(tempDir());
    child.stdout.destroy();
    for (const id of ["a", "b", "c"]) expect((await post(url, paid(id))).status).to.equal(200);
  });

  it("loses no acknowledged event to kill -9 under load, and counts none twice", async () => {
    const [cwd, at] = [tempDir(), escrow()];
    const deposits = Array.from({ length: 300 }, (_, id) => at.deposit(7, id));
    const deliveries = [...deposits, ...deposits.map(() => at.withdrawal(7))];
    const acknowledged = new Set();
    async function sendAll(url: string, onAcknowledged = () => {}) {
      const queue = deliveries.values();
      const sender = async () => {
        for (const delivery of queue) {
          expect((await post(url, delivery)).status).to.equal(200);
          acknowledged.add(delivery.notification.txHash);
          onAcknowledged();
        }
      };
      return Promise.allSettled(Array.from({ length: 32 }, sender));
    }

    for (const killAt of [100, 350]) {
      const { url, child, stop } = await listen(cwd);
      await sendAll(url, () => acknowledged.size >= killAt && child.kill("SIGKILL"));
      await stop("SIGKILL");
      expect(acknowledged.size).to.be.within(killAt, deliveries.length - 1);
      expect(eventsIn(cwd).map(({ payload }) => payload.tx_hash)).to.include.members([...acknowledged]);
    }
    await sendAll((await listen(cwd)).url);
    const { completeness, money, events } = (await receiptsIn(cwd)).get(at.id);
    expect([completeness, money.amount, events.length, acknowledged.size]).to.eql(["full", "2100", 600, 600]);
  });

  it("answers 500 from the moment its file cannot grow, and records the redelivery later", async () => {
    const cwd = tempDir();
    const limited = ["-c", 'ulimit -f 4 && exec "$@"', "bash", process.execPath, BIN, ...LISTEN, ...PINNED];
    const { url, stop } = await attachTo(spawn("bash", limited, { cwd, env: cleanEnv() }));
    const deliveries = Array.from({ length: 10 }, (_, id) => paid(`t${id}`));
    const statuses = [];
    for (const delivery of [...deliveries, deliveries[9]]) statuses.push((await post(url, delivery)).status);
    const kept = eventsIn(cwd).length;
    expect(kept).to.be.within(1, 8);
    expect(statuses).to.eql([...Array(kept).fill(200), ...Array(11 - kept).fill(500)]);
    expect((await stop()).lines.at(-1))
      .to.include("record_failed")
      .and.include(`cannot write ${RUN}`);

    const restarted = await listen(cwd);
    for (const delivery of deliveries) await post(restarted.url, delivery);
    expect((await receiptsIn(cwd)).size).to.equal(10);
  });

  it("answers 500 on a full disk", async function () {
    if (!existsSync("/dev/full")) this.skip();
    const cwd = tempDir();
    mkdirSync(join(cwd, ".trace/events"), { recursive: true });
    symlinkSync("/dev/full", join(cwd, RUN));
    const [{ url, stop }, delivery] = [await listen(cwd), paid()];
    for (const attempt of [delivery, delivery])
      expect(await post(url, attempt)).to.eql({ status: 500, outcome: "record_failed" });
    expect((await stop()).lines.at(-1)).to.include("ENOSPC");
  });

  it("reads public keys as people save them", async () => {
    const signers = [newSigner(), newSigner(), newSigner()];
    const files = {
      "key.pem": `\ufeff${signers[0].publicKey.export({ type: "spki", format: "pem" })}`.replaceAll("\n", "\r\n"),
      "key.txt": ` ${signers[1].spki}\n\n`,
      "key.json": JSON.stringify({ data: { publicKey: signers[2].spki } }, null, 2),
    };
    const { url } = await listen(
      tempDir(files),
      Object.keys(files).flatMap((file) => ["--public-key", file]),
    );
    for (const signer of signers) expect((await post(url, paid(), signer)).status).to.equal(200);
    expect((await post(url, paid())).status).to.equal(400);
  });

  const pem = circle.publicKey.export({ type: "spki", format: "pem" });
  const files = {
    "private.pem": circle.privateKey.export({ type: "pkcs8", format: "pem" }),
    "two.pem": `${pem}${pem}`,
    file: "",
  };
  for (const [flags, message] of [
    [[], "--trust-test-key"],
    [["--public-key", API_KEY], "neither a file nor"],
    [["--public-key", "private.pem"], "private.pem does not hold exactly one"],
    [["--public-key", "two.pem"], "two.pem does not hold exactly one"],
    [["--subscription", "mine", ...PINNED], "not a UUID"],
    [["--run", "../out", ...PINNED], "--run must be a name"],
    [["--dir", "file", ...PINNED], "part of it is a file"],
  ]) {
    it(`does not start with ${flags.slice(0, 2).join(" ") || "no key"}`, async () => {
      const { status, stderr } = await cli([...LISTEN, ...flags], { cwd: tempDir(files) });
      expect(status).to.equal(1);
      expect(stderr).to.include(message).and.not.include(API_KEY);
    });
  }

  it("says when its port is taken", async () => {
    const { port } = new URL(await serve(() => {}));
    const { status, stderr } = await cli(["circle", "listen", "--port", port, ...PINNED], { cwd: tempDir() });
    expect(status).to.equal(1);
    expect(stderr).to.include("EADDRINUSE").and.include("--port");
  });
});
