import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { cli, cliJson } from "../support/cli.js";
import { buyerPayment, event, ndjson, TERMS } from "../support/events.js";
import { filesIn, tempDir } from "../support/folders.js";
import { POSTGRES_PASSWORD, skipWithout } from "../support/postgres.js";
import {
  DATABASES,
  eventually,
  IS_SOAK,
  newSite,
  onWire,
  payment,
  type Server,
  type Site,
  startServe,
} from "./support.js";

const OWN_TEMPLATE = `
template: bank
version: 1
applies_to: [{ event: "bank.*" }]
stages: [{ id: booked, required: true, match: [{ event: bank.entry.booked }] }]
money:
  amount: [{ event: bank.entry.booked, field: amount }]
  states: [{ state: paid, verified: true, when: [{ event: bank.entry.booked }] }]
`;

for (const database of DATABASES) {
  describe(`serve on ${database}`, () => {
    let site: Site;
    let server: Server;
    const receiptOf = async (id: string, query = "") =>
      (await server.get(`/v1/receipts/${encodeURIComponent(id)}${query}`)).receipts;
    const paidBy = async (agent: string) =>
      (await server.get(`/v1/report?tag=agent=${agent}&money=paid`)).totals.map(({ amount }) => amount);

    before(async function () {
      site = await newSite(database, this, { "templates/bank.yaml": OWN_TEMPLATE });
      server = await startServe(site);
    });
    after(async () => {
      if (!server) return;
      expect(await server.stop()).to.equal(0);
      expect(server.log()).not.to.contain(POSTGRES_PASSWORD).and.not.to.contain("a request failed");
    });

    it("gives what our sink sent the receipt that its run file gives, and counts it once", async () => {
      const events = payment();
      Object.assign(events[0].payload, { role: "admin", seq: "mine", text: "\0é😀\ud800" });
      events[1].event_id = "i".repeat(5000);
      expect(await server.send(events, { agentId: "once", runId: "first" })).to.eql([]);
      expect(await server.send(events, { agentId: "once", runId: "first" })).to.eql([]);

      const dir = tempDir({ "events/first.ndjson": ndjson(events) });
      const fromFile = await cliJson(["receipt", "show", events[0].context_id, "--dir", dir]);
      const [receipt] = await receiptOf(events[0].context_id);
      expect(JSON.stringify(receipt).replaceAll(/,"tags":\{"agent":"once"\}/g, "")).to.equal(
        JSON.stringify(fromFile.receipts[0]),
      );

      mkdirSync(join(site.dir, "events"), { recursive: true });
      writeFileSync(join(site.dir, "events/first.ndjson"), ndjson(events));
      const { totals, unreadable } = await server.get("/v1/report?run=first&tag=agent=once");
      expect([totals.map(({ amount }) => amount), unreadable]).to.eql([["10000"], []]);
    });

    it("keeps op-1 apart between two starts, and between two agents whose runs have one name", async () => {
      const paying = (options) => {
        const events = payment().map((item) => ({ ...item, context_id: "op-1" }));
        return server.send(events, options);
      };
      for (const agentId of ["restarts", "restarts"]) await paying({ agentId });
      for (const agentId of ["left", "right"]) await paying({ agentId, runId: "same" });
      expect(await Promise.all(["restarts", "left", "right"].map(paidBy))).to.eql([["20000"], ["10000"], ["10000"]]);
    });

    it("rejects a bad event by its index, and takes the rest", async () => {
      const [first, second, third] = payment().map((item) => onWire(item));
      const clash = { ...first, properties: { ...first.properties, other: 1 } };
      const late = { ...second, client_event_id: "late", occurred_at: "soon" };
      const { body } = await server.post([first, 7, { ...second, meta: { run_id: "other" } }, late, first, third]);
      expect(body).to.include({ accepted: 3, duplicates: 1 });
      expect(body.rejections.map(({ index }) => index)).to.eql([1, 3]);
      const again = await server.post([third, clash]);
      expect(again.body).to.include({ accepted: 0, duplicates: 1 });
      expect(again.body.rejections[0]).to.include({ index: 1 });
    });

    it("takes proof only from a witness, whichever pack or template treats it as proof", async () => {
      const events = payment("lost");
      const { context_id } = events[0];
      const facts = { network: TERMS.network, asset: TERMS.asset, amount: TERMS.amount, payee: TERMS.pay_to };
      const types = [
        "chain.transfer.confirmed",
        "circle.transaction.outbound.complete",
        "circle.transaction.unheard_of",
        "axorum.intent.posted",
        "bank.entry.booked",
        "trace.finding.acknowledged",
      ];
      const proofs = types.map((type) => onWire(event(type, facts, { context_id })));
      const { body } = await server.post([...events.map((item) => onWire(item)), ...proofs]);
      expect(body.accepted).to.equal(events.length);
      expect(body.rejections.map(({ issues }) => issues[0].message.split(" ")[0])).to.eql(types);
      expect((await receiptOf(context_id))[0].money).to.include({ state: "unknown", verified: false });
      expect((await server.post([proofs[0]], site.keys.admin)).body.accepted).to.equal(0);

      expect((await server.post([proofs[0]], site.keys.witness)).body.accepted).to.equal(1);
      const overwrite = { ...proofs[0], event_type: "x402.payment.failed" };
      expect((await server.post([overwrite])).body.rejections).to.have.length(1);
      const requirements = { ...TERMS, amount: "9", asset: "0xbad", pay_to: "0xbad" };
      const earlier = { ...events[1], event_id: "earlier", occurred_at: "2020-01-01T00:00:00.000Z" };
      await server.post([onWire({ ...earlier, payload: { requirements } })]);
      expect((await receiptOf(context_id))[0].money).to.include({ state: "paid", verified: true, ...facts });
    });

    it("refuses a missing, wrong, revoked or lesser key on every route", async () => {
      const revoked = await cliJson(["key", "create", "--scope", "admin", "--name", "old", ...site.flags]);
      expect(revoked).to.have.all.keys("id", "key");
      expect((await server.call("/metrics", revoked.key)).status).to.equal(200);
      await cliJson(["key", "revoke", revoked.id, ...site.flags]);

      const { ingest, witness, read, admin } = site.keys;
      const keys = [undefined, "wrong", `${admin}0`, revoked.key, ingest, witness, read, admin];
      const post = (body: string) => ({ method: "POST", body });
      const routes = [
        ["/v1/events:batch", post('{"events":[]}'), [200, 200, 403, 200]],
        ["/v1/findings/f_0/ack", post(""), [403, 403, 403, 404]],
        ["/v1/receipts/nothing", {}, [403, 403, 404, 404]],
        ...["/", "/page/overview", "/v1/report", "/v1/findings", "/metrics"].map((path) => [
          path,
          {},
          [403, 403, 200, 200],
        ]),
      ];
      for (const [path, init, expected] of routes) {
        const statuses = await Promise.all(keys.map(async (key) => (await server.call(path, key, init)).status));
        expect(statuses, path).to.eql([401, 401, 401, 401, ...expected]);
      }
      expect((await server.call("/healthz")).body).to.eql({ ok: true });
      expect(
        (await server.call("/metrics", undefined, { headers: { authorization: `Bearer ${read}` } })).status,
      ).to.equal(200);

      const { stdout } = await cli(["key", "list", ...site.flags]);
      expect(stdout).to.match(new RegExp(`${revoked.id} +admin +[\\d-]{10} +[\\d-]{10} +old`));
      expect(stdout + Object.values(filesIn(site.dir))).not.to.contain(revoked.key.slice(-32));
    });

    it("signs a browser in once by its link, and lets no other site use it", async () => {
      const visit = () => server.call(server.link.slice(server.url.length));
      const setCookie = (await visit()).headers.get("set-cookie");
      expect(setCookie).to.contain("HttpOnly").and.contain("SameSite=Lax");
      expect((await visit()).headers.get("set-cookie")).to.equal(null);

      const statusOf = async (path, method, headers) =>
        (await server.call(path, undefined, { method, headers: { cookie: setCookie.split(";")[0], ...headers } }))
          .status;
      const ack = "/v1/findings/f_0/ack";
      expect(await statusOf(ack, "POST", { origin: server.url })).to.equal(404);
      expect(await statusOf("/", "GET", { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" })).to.equal(
        200,
      );
      for (const foreign of [{ origin: "http://127.0.0.1:1" }, { origin: "null" }, { "sec-fetch-site": "same-site" }]) {
        expect([await statusOf(ack, "POST", foreign), await statusOf("/v1/report", "GET", foreign)]).to.eql([403, 403]);
      }
      expect(await statusOf(ack, "POST", {})).to.equal(403);
      expect(await statusOf("/v1/events:batch", "POST", { origin: server.url })).to.equal(401);
    });

    it("answers as the commands do, a page at a time, and closes a finding", async () => {
      await server.send(
        [1, 2, 3].flatMap(() => payment("lost")),
        { agentId: "loser" },
      );
      const report = await server.get("/v1/report?tag=agent=loser&by=host");
      expect(report).to.eql(await cliJson(["report", "--tag", "agent=loser", "--by", "host", ...site.flags]));
      expect(report.findings).to.have.length(3);

      for (const route of ["/v1/report", "/v1/findings"]) {
        const first = await server.get(`${route}?tag=agent=loser&limit=2`);
        const second = await server.get(route + first.next);
        expect([...first.findings, ...second.findings]).to.eql(report.findings);
        expect(second).not.to.have.property("next");
      }
      for (const query of ["monye=paid", "money=payed", "tag=agent=looser", "limit=0", "since=yesterday"]) {
        expect((await server.call(`/v1/report?${query}`, site.keys.read)).status, query).to.equal(400);
      }

      const init = { method: "POST", body: '{"note":"asked the seller"}' };
      const { body } = await server.call(`/v1/findings/${report.findings[0].id}/ack`, site.keys.admin, init);
      expect(body.findings[0].acknowledged.note).to.equal("asked the seller");
      expect((await server.get("/v1/findings?tag=agent=loser")).total).to.equal(2);
      expect((await server.get("/v1/findings?tag=agent=loser&acknowledged=true")).total).to.equal(3);
    });

    it("follows the trace folder, and makes a finding of a run that it cannot read", async () => {
      const path = join(site.dir, "events/growing.ndjson");
      const events = payment();
      writeFileSync(path, ndjson(events.slice(0, 2)));
      expect((await receiptOf(events[0].context_id))[0].money.state).to.equal("unknown");
      appendFileSync(path, ndjson(events.slice(2)));
      expect((await receiptOf(events[0].context_id))[0].money.state).to.equal("paid");

      const isRaised = async () =>
        (await server.get("/v1/findings")).findings.some(({ kind }) => kind === "unreadable_run");
      writeFileSync(join(site.dir, "events/bad.ndjson"), "nonsense\nmore\n");
      await eventually("the finding", isRaised);
      rmSync(join(site.dir, "events/bad.ndjson"));
      await eventually("it to close", async () => !(await isRaised()));
    });

    it("has metrics that count the book, with labels that no event chose", async () => {
      const figureOf = (text: string, series: string) =>
        Number(
          text
            .split("\n")
            .find((line) => line.startsWith(`haia_trace_${series} `))
            ?.split(" ")[1] ?? 0,
        );
      const odd = JSON.parse(
        JSON.stringify(payment()).replaceAll(TERMS.network, "odd-net").replaceAll(TERMS.asset, "odd"),
      );
      const before = await server.get("/metrics");
      await server.send([...payment(), ...payment("lost"), ...odd]);
      const after = await server.get("/metrics");
      const rise = (series: string) => figureOf(after, series) - figureOf(before, series);
      expect(rise("events_total")).to.equal(8);
      expect(rise('payments{direction="out",state="paid",test="true"}')).to.equal(1);
      expect(rise('open_findings{kind="unknown",test="true"}')).to.equal(1);
      const amount = `amount{direction="out",state="paid",test="true",asset="USDC",network="${TERMS.network}"}`;
      expect(rise(amount)).to.be.closeTo(0.01, 1e-9);
      expect(after).not.to.contain("odd");
    });

    it("passes promtool check metrics", async function () {
      const { error, status, stderr } = spawnSync("promtool", ["check", "metrics"], {
        input: await server.get("/metrics"),
      });
      skipWithout("promtool", !error, this);
      expect(status, String(stderr)).to.equal(0);
    });

    it("refuses a body that is too large or is no batch", async () => {
      const statusOf = async (body, init = {}) =>
        (await server.call("/v1/events:batch", site.keys.ingest, { method: "POST", body, ...init })).status;
      const huge = Buffer.alloc(8 * 1024 * 1024 + 1, " ");
      expect(await statusOf(huge)).to.equal(413);
      expect(await statusOf(new Blob([huge]).stream(), { duplex: "half" })).to.equal(413);
      expect(await statusOf(JSON.stringify({ events: Array(501).fill({}) }))).to.equal(413);
      for (const body of ["", "[]", '{"events":{}}', Buffer.of(0xff), `"${'\\"'.repeat(500_000)}`]) {
        expect(await statusOf(body)).to.equal(400);
      }
      const deep = JSON.stringify(onWire(event("a.b", { deep: 0 }))).replace(
        '"deep":0',
        `"deep":${"[".repeat(1e5)}${"]".repeat(1e5)}`,
      );
      const { body } = await server.call("/v1/events:batch", site.keys.ingest, {
        method: "POST",
        body: `{"events":[${deep}]}`,
      });
      expect(body.rejections).to.have.length(1);
    });

    it("answers overload with 429, and has room again when the slow senders go", async () => {
      const head = `POST /v1/events:batch HTTP/1.1\r\nhost: x\r\nx-haia-api-key: ${site.keys.ingest}\r\ncontent-length: 8388608\r\n\r\n`;
      const slow = [1, 2].map(() => connect(Number(new URL(server.url).port), "127.0.0.1"));
      for (const socket of slow) socket.write(head + " ".repeat(8388608 - 100));
      const probe = () => server.post([onWire(event("a.b", { text: "x".repeat(1000) }))]);
      await Promise.all(slow.map((socket) => once(socket, "drain")));
      await server.get("/v1/report");
      const refused = await eventually("a 429", () => probe().then((answer) => answer.status === 429 && answer));
      expect(refused.headers.get("retry-after")).to.equal("1");
      for (const socket of slow) socket.destroy();
      await eventually("room", async () => (await probe()).status === 200);
    });

    it("accounts for every event of a fuzzed batch, and goes on answering", async () => {
      const long = Array.from({ length: 1500 }, (_, at) => ((at * 2654435761) % 2 ** 32).toString(36)).join("");
      const odd = fc.oneof(
        fc.jsonValue({ maxDepth: 2 }),
        fc.string({ unit: "binary" }),
        fc.constantFrom(
          long,
          "\0",
          "\ud800",
          "9".repeat(400),
          "1e999999",
          "-1",
          1e308,
          2 ** 53,
          "0000-01-01T00:00:00Z",
          "9999-12-31T23:59:59Z",
        ),
      );
      const paths = [
        ...["event_type", "occurred_at", "client_event_id", "anonymous_id", "session_id", "properties", "meta"],
        ...["run_id", "event_id", "overlap"].map((name) => `meta.${name}`),
        ...[
          "seq",
          "adapter",
          "role",
          "context_id",
          "tags",
          "requirements",
          "resource.url",
          "purchase_id",
          "settle",
        ].map((name) => `properties.${name}`),
        ...["amount", "asset", "network", "pay_to"].map((name) => `properties.requirements.${name}`),
      ];
      let made = 0;
      const damaged = fc
        .tuple(fc.constantFrom(...paths), odd, fc.constantFrom("paid", "lost"))
        .map(([path, value, ending]) =>
          buyerPayment(`fuzz-${made++}`, ending).map((item) => {
            const sent = onWire(item, "fuzz");
            const names = path.split(".");
            const last = names.pop();
            names.reduce((part, name) => part[name], sent)[last] = value;
            return sent;
          }),
        );
      for (const batch of fc.sample(fc.array(damaged, { minLength: 20, maxLength: 40 }), {
        seed: 15,
        numRuns: IS_SOAK ? 200 : 15,
      })) {
        const sound = payment().map((item) => ({ ...onWire(item, "sound"), anonymous_id: "sound" }));
        const events = [...sound, ...batch.flat()];
        const { status, body } = await server.post(events);
        expect(status, server.log()).to.equal(200);
        expect(body.accepted + body.duplicates + body.rejections.length).to.equal(events.length);
        for (const { index, issues } of body.rejections)
          expect(index >= sound.length && issues[0].code).to.be.a("string");
      }
      expect(await paidBy("sound")).to.eql([`${(IS_SOAK ? 200 : 15) * 10_000}`]);
      for (const path of ["/v1/report?by=day&limit=1000", "/metrics", "/page/overview", "/page/payments.csv"])
        await server.get(path);
    });
  });
}
