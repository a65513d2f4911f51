import { decodeCpBatch, MOST_BYTES_A_REQUEST } from "@haia-trace/core/cp";
import { expect } from "chai";
import fc from "fast-check";
import { encodeEventLine } from "haia-trace";
import { createCpEventWriter } from "haia-trace/cp";
import { event } from "../../support/events.js";

const decode = (body: string) => decodeCpBatch(Buffer.from(body), (text) => `hash of ${text.length}`);

async function bodiesOf(events) {
  const bodies: string[] = [];
  const fetch = async (_url, { body }) => bodies.push(body) && Response.json({ accepted: 500 });
  const sink = createCpEventWriter({ url: "http://127.0.0.1:1", apiKey: "k", agentId: "me", fetch });
  for (const item of events) expect(sink.write(item)).to.equal(true);
  await sink.flush();
  return bodies;
}

describe("the collector's side of the Control Plane protocol", () => {
  it("gives back what went into the sink, byte for byte, plus the tag", async () => {
    const key = fc.constantFrom("seq", "adapter", "role", "context_id", "event_id", "__proto__", "meta", "amount", "7");
    const id = fc.oneof(fc.string({ minLength: 1 }), fc.string({ minLength: 257, maxLength: 300 }));
    const envelope = fc.record({ event_id: id, context_id: fc.option(id), role: fc.option(fc.constant("client")) });
    const property = fc.asyncProperty(fc.dictionary(key, fc.jsonValue()), envelope, async (payload, fields) => {
      const sent = event("a.b", payload, fields);
      const [{ event: back }] = decode((await bodiesOf([sent]))[0]);
      const tagged = { ...sent, payload: { ...sent.payload, tags: { agent: "me" } } };
      expect(`${typeof back === "string" ? back : JSON.stringify(back)}\n`).to.equal(encodeEventLine(tagged));
    });
    await fc.assert(property, { seed: 15, numRuns: 300 });
  });

  it("leaves an event's own tags as they are", async () => {
    const payloads = [{ tags: { team: "a" } }, { tags: { agent: "own" } }, { tags: ["x"] }];
    const [body] = await bodiesOf(payloads.map((payload) => event("a.b", payload)));
    const tags = decode(body).map(({ event }) => event.payload.tags);
    expect(tags).to.eql([{ team: "a", agent: "me" }, { agent: "own" }, ["x"]]);
  });

  it("keeps each request under the server's limit, and an event of the largest size within its own", async () => {
    const largest = Array.from({ length: 12 }, () => {
      const item = event("a.b", { text: "" });
      item.payload.text = "€".repeat((1024 * 1024 - encodeEventLine(item).length) / 3);
      return item;
    });
    const bodies = await bodiesOf(largest);
    for (const body of bodies) expect(Buffer.byteLength(body)).to.be.at.most(MOST_BYTES_A_REQUEST);
    expect(bodies.flatMap(decode).map(({ event }) => event)).to.eql(largest);
  });

  it("keeps another sender's long numbers digit for digit, and fills in what it leaves out", () => {
    const sent = '{"event_type":"a.b","occurred_at":"t","session_id":"s","properties":{"n":12345678901234567890123}}';
    expect(decode(`{"events":[${sent}]}`)[0].event).to.equal(
      `{"event_id":"hash of ${sent.length}","event_type":"a.b","occurred_at":"t","context_id":"s","seq":0,` +
        '"adapter":"http","payload":{"n":12345678901234567890123}}',
    );
  });
});
