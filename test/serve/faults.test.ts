import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { openBook } from "haia-trace/book";
import { POSTGRES_PASSWORD, sharedPostgres } from "../support/postgres.js";
import { DATABASES, eventually, IS_SOAK, newSite, onWire, payment, type Server, startServe } from "./support.js";

const PAYMENTS_A_BATCH = 10;
const BATCHES = IS_SOAK ? 300 : 30;

const newBatch = () =>
  Array.from({ length: PAYMENTS_A_BATCH }, () => payment())
    .flat()
    .map((item) => onWire(item));

/** Four senders share the batches, and send each until it is acknowledged. `halfway` is the fault. */
async function sendThrough(pick: (turn: number) => Server, halfway: () => Promise<unknown>) {
  const batches = Array.from({ length: BATCHES }, newBatch).entries();
  let turn = 0;
  let fault: Promise<unknown> | undefined;
  async function sender() {
    for (const [index, batch] of batches) {
      if (index === BATCHES / 2) fault = sleep(3).then(halfway);
      if (index === BATCHES - 1) await fault;
      await eventually(
        "a 2xx",
        async () =>
          (
            await pick(turn++)
              .post(batch)
              .catch(() => undefined)
          )?.status === 200,
      );
    }
  }
  await Promise.all([sender(), sender(), sender(), sender()]);
}

async function expectExactly(batches: number, server: Server) {
  const count = batches * PAYMENTS_A_BATCH;
  const { totals, findings } = await server.get("/v1/report");
  expect(totals).to.have.length(1);
  expect(totals[0]).to.include({ state: "paid", count, amount: `${count * 10_000}` });
  expect(findings).to.eql([]);
  expect(await server.get("/metrics")).to.contain(`haia_trace_events_total ${count * 3}\n`);
}

describe("serve under faults", () => {
  for (const database of DATABASES) {
    it(`loses and doubles nothing when a replica on ${database} is killed under load`, async function () {
      const site = await newSite(database, this);
      const replicas = await Promise.all([startServe(site), startServe(site)]);
      await sendThrough(
        (turn) => replicas[turn % 2],
        () => replicas[0].stop("SIGKILL"),
      );
      await expectExactly(BATCHES, replicas[1]);
      await replicas[1].stop();
    });
  }

  it("makes one right receipt of events that two replicas get at once, and outlasts a crash of PostgreSQL", async function () {
    const site = await newSite("PostgreSQL", this);
    const replicas = await Promise.all([startServe(site), startServe(site)]);
    await Promise.all(
      newBatch().flatMap((item, index) => [replicas[index % 2].post([item]), replicas[0].post([item])]),
    );
    await expectExactly(1, replicas[1]);

    const postgres = await sharedPostgres();
    await sendThrough(
      (turn) => replicas[turn % 2],
      async () => {
        postgres.stop();
        const [health, ingest] = await Promise.all([
          replicas[0].call("/healthz"),
          replicas[0].post(newBatch()),
        ]).finally(postgres.start);
        expect([health.status, ingest.status, ingest.headers.get("retry-after")]).to.eql([503, 503, "3"]);
      },
    );
    await expectExactly(BATCHES + 1, replicas[1]);
    expect(await Promise.all(replicas.map(({ stop }) => stop()))).to.eql([0, 0]);
    expect(replicas[0].log()).to.contain("PostgreSQL at").and.not.contain(POSTGRES_PASSWORD);
  });

  it("keeps apart, in one commit, the answers to batches that repeat and contradict each other", async function () {
    const site = await newSite("SQLite", this);
    const book = await openBook(site.dir);
    const [first, second, third] = payment();
    const results = await book.write((writer) =>
      writer.appendAll([
        { run: "a", events: [first, "{", second] },
        { run: "b", events: [second, third] },
        { run: "a", events: [{ ...third, event_type: "x402.payment.failed" }] },
      ]),
    );
    const outcomes = results.map(({ accepted, duplicates, rejections }) => [
      accepted,
      duplicates,
      rejections.map(({ index }) => index),
    ]);
    expect(outcomes).to.eql([
      [2, 0, [1]],
      [1, 1, []],
      [0, 0, [0]],
    ]);
    expect((await book.totals()).map(({ state, count }) => [state, count])).to.eql([["paid", 1]]);
    await book.close();
  });

  it("acknowledges nothing that a full disk did not take", async function () {
    const site = await newSite("SQLite", this);
    // A limit on file size fails writes as a full disk does, and needs no mount.
    const cramped = await startServe(site, { shell: "ulimit -f 1500" });
    let acknowledged = 0;
    let refused = newBatch();
    for (; acknowledged < 500 && (await cramped.post(refused)).status === 200; acknowledged++) refused = newBatch();
    expect(acknowledged).to.be.within(1, 499);
    expect((await cramped.post(refused)).status).to.equal(503);
    await expectExactly(acknowledged, cramped);
    await cramped.stop("SIGKILL");

    const roomy = await startServe(site);
    expect((await roomy.post(refused)).body).to.include({ accepted: refused.length });
    await expectExactly(acknowledged + 1, roomy);
    await roomy.stop();
  });

  it("finishes a request that is under way at SIGTERM", async function () {
    const site = await newSite("SQLite", this);
    const server = await startServe(site);
    const body = JSON.stringify({ events: newBatch() });
    const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
    const head = `x-haia-api-key: ${site.keys.ingest}\r\nexpect: 100-continue\r\ncontent-length: ${body.length}`;
    socket.write(`POST /v1/events:batch HTTP/1.1\r\nhost: x\r\n${head}\r\n\r\n`);
    await once(socket, "readable");
    const stopped = server.stop();
    await eventually("the port to close", () =>
      server.call("/healthz").then(
        () => false,
        () => true,
      ),
    );
    socket.write(body);
    expect(await text(socket)).to.contain('"accepted":30');
    expect(await stopped).to.equal(0);
  });

  (IS_SOAK ? it : it.skip)("cuts off requests that never end, and serves others meanwhile", async function () {
    const site = await newSite("SQLite", this);
    const server = await startServe(site);
    const start = `POST /v1/events:batch HTTP/1.1\r\nhost: x\r\nx-haia-api-key: ${site.keys.ingest}\r\n`;
    const answers = [start, `${start}content-length: 100\r\n\r\n{`].map((sent) => {
      const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
      socket.write(sent);
      return text(socket);
    });
    expect(await server.send(payment())).to.eql([]);
    for (const answer of await Promise.all(answers)) expect(answer).to.contain("408");
    expect(await server.stop()).to.equal(0);
  });
});
