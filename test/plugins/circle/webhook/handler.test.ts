import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { createMemoryDedupeStore, createWebhookHandler } from "haia-trace/circle";
import {
  circle,
  circleVerifier,
  envelope,
  escrow,
  handlerFor,
  newSigner,
  SUBSCRIPTION,
  transaction,
} from "../deliveries.js";

const answerOf = ({ status, outcome }) => `${status} ${outcome}`;
const ZERO_ID = "00000000-0000-0000-0000-000000000000";
const check = { ...envelope("webhooks.test", { hello: "world" }), subscriptionId: ZERO_ID, notificationId: ZERO_ID };

describe("createWebhookHandler", () => {
  const paid = transaction("t1", "COMPLETE", { refId: "café ☕" });
  const body = JSON.stringify(paid);
  const headers = circle.headersFor(body);

  it("records a delivery once, whatever form its body and headers take", async () => {
    const { handle, written } = handlerFor();
    const capitalised = {
      "X-Circle-Signature": [headers["x-circle-signature"]],
      "X-Circle-Key-Id": headers["x-circle-key-id"],
    };
    expect(answerOf(await handle(Buffer.from(body), headers))).to.equal("200 recorded");
    expect(answerOf(await handle(body, new Headers(headers)))).to.equal("200 duplicate");
    expect(answerOf(await handle(await new Response(body).arrayBuffer(), capitalised))).to.equal("200 duplicate");
    expect(written.map(({ adapter, payload }) => [adapter, payload.ref_id])).to.eql([["trace-circle", "café ☕"]]);
  });

  it("makes the same events in any process, in any order", async () => {
    const at = escrow();
    const deliveries = [paid, at.deposit(1), at.withdrawal(1), envelope("cpn.payment.completed", {})];
    const [first, second] = [handlerFor(), handlerFor()];
    for (const delivery of deliveries) await first.deliver(delivery);
    for (const delivery of deliveries.toReversed()) await second.deliver(delivery);
    expect(second.written.reverse()).to.have.length(4).and.eql(first.written);
  });

  it("refuses what Circle did not sign, before parsing it", async () => {
    const { handle, written } = handlerFor();
    expect(answerOf(await handle(body, {}))).to.equal("400 missing_signature");
    expect(answerOf(await handle(undefined, {}))).to.equal("400 missing_signature");
    expect(answerOf(await handle(body, { ...headers, "x-circle-key-id": "" }))).to.equal("400 missing_signature");
    expect(answerOf(await handle(`${body} `, headers))).to.equal("400 invalid_signature");
    expect(answerOf(await handle("not JSON", headers))).to.equal("400 invalid_signature");
    expect(answerOf(await handle(body, newSigner().headersFor(body)))).to.equal("400 invalid_signature");
    expect(answerOf(await handle(body, circle.headersFor(body, ZERO_ID)))).to.equal("400 invalid_signature");
    expect(written).to.eql([]);
  });

  it("names every fault of a signed envelope", async () => {
    const result = await handlerFor().deliver({ ...paid, version: 1, timestamp: "noon" });
    expect(answerOf(result)).to.equal("400 invalid_envelope");
    expect(result.reason).to.include('"timestamp"').and.include('"version"');
  });

  it("answers Circle's connectivity check, signed or not, and records nothing", async () => {
    const { handle, deliver, written } = handlerFor({ subscriptions: [SUBSCRIPTION] });
    expect(answerOf(await deliver(check))).to.equal("200 connectivity_check");
    expect(answerOf(await handle(JSON.stringify(check), {}))).to.equal("200 connectivity_check");
    expect(answerOf(await handle(JSON.stringify(check), headers))).to.equal("400 invalid_signature");
    expect(written).to.eql([]);
  });

  it("accepts only the subscriptions on its allow-list", async () => {
    const { deliver, written } = handlerFor({ subscriptions: [SUBSCRIPTION.toUpperCase()] });
    expect(answerOf(await deliver({ ...paid, subscriptionId: ZERO_ID }))).to.equal("400 unknown_subscription");
    expect(written).to.eql([]);
    expect(answerOf(await deliver(paid))).to.equal("200 recorded");
  });

  it("marks what the test key signed, and keeps it from hiding a real delivery", async () => {
    const asTest = circle.headersFor(body, "haia-trace-test");
    expect(answerOf(await handlerFor().handle(body, asTest))).to.equal("400 invalid_signature");
    const { handle, written } = handlerFor({ testVerifier: { verify: async () => true } });
    await handle(body, asTest);
    await handle(body, headers);
    expect(written.map(({ context_id, payload }) => [context_id, payload.blockchain, payload.test])).to.eql([
      ["test:t1", "test:ARC-TESTNET", true],
      ["t1", "ARC-TESTNET", false],
    ]);
    expect(written[0].payload.payment_key).not.to.equal(written[1].payload.payment_key);
  });

  it("answers 500 when the key cannot be looked up", async () => {
    const { deliver } = handlerFor({ verifier: { verify: () => Promise.reject(new Error("down")) } });
    expect(await deliver(paid)).to.include({ status: 500, outcome: "key_resolution_failed", reason: "down" });
  });

  const full = () => {
    throw new Error("full");
  };
  const refusals = {
    "returns false": () => false,
    throws: full,
    "resolves to false": async () => false,
    rejects: async () => full(),
  };
  for (const [how, refuse] of Object.entries(refusals)) {
    it(`answers 500 when write ${how}, and records the redelivery`, async () => {
      let writes = 0;
      const { deliver } = handlerFor({ write: () => (writes++ === 0 ? refuse() : undefined) });
      expect(answerOf(await deliver(paid))).to.equal("500 record_failed");
      expect(answerOf(await deliver(paid))).to.equal("200 recorded");
    });
  }

  for (const [succeeds, answers] of [
    [true, ["200 duplicate", "200 recorded"]],
    [false, Array(2).fill("500 record_failed")],
  ]) {
    it(`holds a copy until the first write ${succeeds ? "succeeds" : "fails"}`, async () => {
      const verifier = { verify: async () => true };
      const { deliver } = handlerFor({ verifier, write: () => setImmediate(succeeds) });
      expect((await Promise.all([deliver(paid), deliver(paid)])).map(answerOf).sort()).to.eql(answers);
    });
  }

  it("records a redelivery even if an async store could not forget it", async () => {
    const store = createMemoryDedupeStore();
    const dedupe = { firstSeen: async (id) => store.firstSeen(id), forget: async () => full() };
    let writes = 0;
    const { deliver } = handlerFor({ dedupe, write: () => writes++ > 0 });
    const answers = [await deliver(paid), await deliver(paid), await deliver(paid)];
    expect(answers.map(answerOf)).to.eql(["500 record_failed", "200 recorded", "200 duplicate"]);
  });

  describe("with an app's own normalize", () => {
    const normalize = () => ["shop.a", "shop.b"].map((event_type) => ({ event_type, payload: {} }));

    it("derives ids and times, and writes only what is missing after a failure", async () => {
      const offered = [];
      const { deliver } = handlerFor({ normalize, write: (event) => offered.push(event) !== 2 });
      expect([await deliver(paid), await deliver(paid)].map(answerOf)).to.eql(["500 record_failed", "200 recorded"]);
      expect(offered.map(({ event_id }) => event_id)).to.eql(
        [0, 1, 1].map((n) => `circle:${paid.notificationId}:${n}`),
      );
      expect(offered[0].occurred_at).to.equal(paid.timestamp.replace("932910", ""));
    });

    it("takes an injected clock and ids, and still knows a duplicate", async () => {
      let ids = 0;
      const { deliver, written } = handlerFor({
        normalize,
        now: () => "2030-01-01T00:00:00Z",
        newId: () => `n${ids++}`,
      });
      expect([await deliver(paid), await deliver(paid)].map(answerOf)).to.eql(["200 recorded", "200 duplicate"]);
      expect(written[1]).to.include({ event_id: "n1", occurred_at: "2030-01-01T00:00:00.000Z" });
    });

    it("leaves a trace of a notification that it maps to nothing, and answers 500 if it throws", async () => {
      const { events } = await handlerFor({ normalize: () => [] }).deliver(paid);
      expect(events.map(({ event_type }) => event_type)).to.eql(["circle.notification.unmapped"]);
      expect(answerOf(await handlerFor({ normalize: full }).deliver(paid))).to.equal("500 record_failed");
    });
  });

  it("names the fix for a wiring mistake", async () => {
    expect(() => createWebhookHandler({ verifier: circleVerifier() })).to.throw(TypeError, "write");
    for (const subscriptions of [[], [undefined], SUBSCRIPTION])
      expect(() => handlerFor({ subscriptions })).to.throw("subscription ids");
    expect(await handlerFor().handle(paid, headers).catch(String)).to.include("express.raw()");
  });
});

describe("createMemoryDedupeStore", () => {
  it("keeps the latest ids and lets old ones go", () => {
    const store = createMemoryDedupeStore({ capacity: 10 });
    for (let id = 0; id < 25; id++) expect(store.firstSeen(`${id}`)).to.equal(true);
    store.forget("16");
    expect(["15", "24", "16", "0"].map(store.firstSeen)).to.eql([false, false, true, true]);
  });
});
