import { expect } from "chai";
import { createCpEventWriter } from "haia-trace/cp";
import nock from "nock";
import { runExample } from "../../support/docs.js";
import { event } from "../../support/events.js";

const HOST = "http://127.0.0.1:47402";
const KEY = "ingest-secret";

function cpWriter(options = {}) {
  const errors = [];
  const onError = (error) => errors.push(error);
  return { errors, ...createCpEventWriter({ url: HOST, apiKey: KEY, agentId: "agent", onError, ...options }) };
}

const ingest = () => nock(HOST, { reqheaders: { "x-haia-api-key": KEY } }).post("/v1/events:batch");

/** Accepts every batch, and returns the list in which they are kept. */
function acceptAll() {
  const batches = [];
  ingest()
    .times(100)
    .reply(200, (_path, { events }) => {
      batches.push(events);
      return { accepted: events.length, duplicates: 0, rejections: [] };
    });
  return batches;
}

async function faultsOfSendingOne(options = {}) {
  const { write, flush, errors } = cpWriter(options);
  expect(write(event("a.b"))).to.equal(true);
  await flush();
  return errors.map(({ message }) => message);
}

describe("the Control Plane sink", () => {
  before(() => nock.isActive() || nock.activate());
  afterEach(() => {
    nock.abortPendingRequests();
    nock.cleanAll();
  });
  after(() => nock.restore());

  it("maps an event to the wire format, as it was when written", async () => {
    const batches = acceptAll();
    const { write, flush } = cpWriter({ runId: "run", userId: "user" });
    const sent = event("a.b", { amount: "5", seq: "mine" }, { role: "client" });
    write(sent);
    sent.payload.amount = "changed";
    await flush();
    expect(batches).to.eql([
      [
        {
          event_type: "a.b",
          occurred_at: sent.occurred_at,
          client_event_id: sent.event_id,
          anonymous_id: "agent",
          user_id: "user",
          session_id: "op",
          properties: { amount: "5", seq: sent.seq, adapter: "test", role: "client", context_id: "op" },
          meta: {
            run_id: "run",
            source: "haia-trace",
            trace_schema: "v1",
            overlap: {
              envelope: { context_id: "op", seq: sent.seq, adapter: "test", role: "client" },
              payload: { seq: "mine" },
            },
          },
        },
      ],
    ]);
  });

  it("refuses an unsendable event alone, and leaves out ids that are too long", async () => {
    const batches = acceptAll();
    const { write, flush, errors } = cpWriter();
    const long = event("a.b", {}, { event_id: "i".repeat(129), context_id: "c".repeat(257) });
    expect([write(event("a/b")), write(long)]).to.eql([false, true]);
    await flush();
    expect(errors).to.have.length(1);
    expect(batches[0][0]).to.have.all.keys("event_type", "occurred_at", "anonymous_id", "properties", "meta");
  });

  it("sends at most 500 a request", async () => {
    const batches = acceptAll();
    const { write, flush } = cpWriter({ batchSize: 9999 });
    for (let count = 0; count < 501; count++) write(event("a.b"));
    await flush();
    expect(batches.map(({ length }) => length)).to.eql([500, 1]);
  });

  it("sends when the interval ends", async () => {
    const arrived = new Promise((resolve) => ingest().reply(200, () => resolve(true) ?? { accepted: 1 }));
    const { write, flush } = cpWriter({ flushIntervalMs: 5 });
    const keepAlive = setInterval(() => {}, 1000);
    write(event("a.b"));
    expect(await arrived.finally(() => clearInterval(keepAlive))).to.equal(true);
    await flush();
  });

  it("counts batches in flight against the queue, and reports what it dropped as one count", async () => {
    acceptAll();
    const { write, flush, errors } = cpWriter({ maxQueue: 4, batchSize: 2 });
    expect(Array.from({ length: 10 }, () => write(event("a.b"))).filter(Boolean)).to.have.length(4);
    await flush();
    expect(errors.map(({ message }) => message)).to.eql([
      "the Control Plane queue was full (4), so 6 event(s) were dropped",
    ]);
  });

  it("retries a rate limit, a server fault and a dropped connection", async () => {
    ingest().replyWithError("socket hang up");
    ingest().reply(429, "", { "retry-after": "0" });
    ingest().reply(503, "", { "retry-after": "0" });
    const batches = acceptAll();
    expect(await faultsOfSendingOne({ maxRetries: 3 })).to.eql([]);
    expect(batches).to.have.length(1);
  });

  it("gives up on a rate limit after maxRetries", async () => {
    ingest().times(3).reply(429, "", { "retry-after": "0" });
    const batches = acceptAll();
    expect((await faultsOfSendingOne())[0]).to.match(/1 event\(s\) were not delivered.*429/);
    expect(batches).to.eql([]);
  });

  it("neither retries a refusal nor repeats the key that it echoes", async () => {
    ingest().reply(401, `bad key ${KEY}`);
    acceptAll();
    expect(await faultsOfSendingOne()).to.eql([
      "1 event(s) were not delivered to the Control Plane: HTTP 401 bad key [key]",
    ]);
  });

  it("never follows a redirect", async () => {
    ingest().reply(307, "", { location: `${HOST}/elsewhere` });
    const elsewhere = nock(HOST).post("/elsewhere").reply(200, { accepted: 1 });
    expect((await faultsOfSendingOne())[0]).to.contain("307");
    expect(elsewhere.isDone()).to.equal(false);
  });

  it("gives up on a server that hangs", async () => {
    ingest().delay(30_000).reply(200, { accepted: 1 });
    expect((await faultsOfSendingOne({ timeoutMs: 20, maxRetries: 0 }))[0]).to.contain("timed out");
  });

  const lies = [
    "<html>Welcome</html>",
    "null",
    { accepted: 0, duplicates: 0, rejections: [] },
    { accepted: 1, rejections: [{ index: 0 }] },
  ];
  for (const answer of lies) {
    it(`does not take 200 with ${JSON.stringify(answer)} for delivery`, async () => {
      ingest().reply(200, answer);
      expect(await faultsOfSendingOne()).to.have.length(1);
    });
  }

  it("refuses a write after close", () => {
    const { write, close, errors } = cpWriter();
    close();
    expect([write(event("a.b")), errors[0].code]).to.eql([false, "writer_closed"]);
  });

  it("throws at once for a wiring mistake", () => {
    for (const wrong of [{ url: "nowhere" }, { apiKey: "" }, { agentId: undefined }, { batchSize: 0 }]) {
      expect(() => cpWriter(wrong)).to.throw(Object.keys(wrong)[0]);
    }
  });

  it("does not keep a process alive", async () => {
    const { stdout } = await runExample(`
      import { createRecorder } from "haia-trace";
      import { createCpEventWriter } from "haia-trace/cp";
      const writer = createCpEventWriter({ url: "${HOST}", apiKey: "k", agentId: "a", flushIntervalMs: 1e9 });
      console.log(createRecorder({ adapter: "app", writer }).record({ event_type: "a.b", payload: {} }));`);
    expect(stdout).to.equal("true\n");
  });
});
