import { expect } from "chai";
import { Webhook } from "standardwebhooks";
import { cli } from "../support/cli.js";
import { event, ndjson } from "../support/events.js";
import { tempDir } from "../support/folders.js";
import { eventually, IS_SOAK, newSite, payment, startEndpoint, startServe } from "./support.js";

const SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

describe("alerts", () => {
  it("go out once on opening and once on closing, signed, from one of two replicas, and a storm is one", async function () {
    const site = await newSite("PostgreSQL", this);
    const endpoint = await startEndpoint();
    const options = { args: ["--alert-url", endpoint.url, "--grace", "5s"], env: { HAIA_TRACE_ALERT_SECRET: SECRET } };
    const replicas = await Promise.all([startServe(site, options), startServe(site, options)]);
    const young = payment("lost").map((item) => ({
      ...item,
      occurred_at: new Date(Date.now() + 600_000).toISOString(),
    }));
    const storm = Array.from({ length: 240 }, () => payment("lost"));
    await replicas[0].send([...young, ...storm.flat()], { batchSize: 500 });

    const opened = await eventually("an alert", () => endpoint.requests[0]);
    expect(new Webhook(SECRET).verify(opened.raw, opened.headers)).to.have.all.keys("text", "findings");
    expect(opened.text).to.contain("240 findings opened").and.contain("0.01 test USDC").and.contain("and 235 more");
    expect(new Set(opened.findings.map(({ id }) => id)).size).to.equal(240);

    const [{ id }] = opened.findings;
    await replicas[1].call(`/v1/findings/${id}/ack`, site.keys.admin, { method: "POST" });
    const closed = await eventually("the closing alert", () => endpoint.requests[1]);
    expect(closed.findings).to.eql([{ id, kind: "unknown", status: "closed" }]);
    expect(closed.headers["webhook-id"]).not.to.equal(opened.headers["webhook-id"]);
    expect(await Promise.all(replicas.map(({ stop }) => stop()))).to.eql([0, 0]);
    expect(endpoint.requests).to.have.length(2);
  });

  it("outlast an endpoint that is down and a restart, in order, with a seller's text made inert", async function () {
    const events = payment("lost");
    const message = "<!channel> @here <https://evil.example|pay> www.evil.example [x](evil.example) 10.0.0.1";
    events.push(
      event("x402.payment.failed", { error: { message } }, { context_id: events[0].context_id, role: "client" }),
    );
    const site = await newSite("SQLite", this, { "events/run.ndjson": ndjson(events) });
    let isUp = false;
    const endpoint = await startEndpoint(() => (isUp ? 200 : 503));
    const options = { args: ["--alert-url", endpoint.url, "--grace", "0"] };
    const first = await startServe(site, options);
    const tried = await eventually("a first try", () => endpoint.requests[0]);
    expect(tried.text)
      .to.contain("!channel")
      .and.not.match(/[<>@]|:\/\/|evil\.example|\]\(|10\.0\.0\.1/);
    await first.call(`/v1/findings/${tried.findings[0].id}/ack`, site.keys.admin, { method: "POST" });
    await first.stop();
    expect(first.log()).to.contain("HTTP 503").and.not.contain("T0-secret-path");

    isUp = true;
    const second = await startServe(site, options);
    const taken = () => endpoint.requests.filter(({ status }) => status === 200);
    await eventually("both alerts", () => taken().length === 2);
    await second.stop();
    expect(taken().map(({ findings }) => findings[0].status)).to.eql(["open", "closed"]);
    expect([taken()[0].headers["webhook-id"], taken()[0].raw]).to.eql([tried.headers["webhook-id"], tried.raw]);
  });

  (IS_SOAK ? it : it.skip)("outlast an endpoint that hangs, and kill -9 while one is being sent", async function () {
    const site = await newSite("SQLite", this, { "events/run.ndjson": ndjson(payment("lost")) });
    const endpoint = await startEndpoint((count) => (count < 2 ? undefined : 200));
    const options = { args: ["--alert-url", endpoint.url, "--grace", "0"] };
    const first = await startServe(site, options);
    await eventually("a try after the timeout", () => endpoint.requests[1]);
    expect(await first.send(payment())).to.eql([]);
    await first.stop("SIGKILL");
    const second = await startServe(site, options);
    await eventually("a try after the crash", () => endpoint.requests[2]);
    await second.stop();
    endpoint.close();
    expect(new Set(endpoint.requests.map(({ headers }) => headers["webhook-id"])).size).to.equal(1);
  });

  it("refuse a wrong URL or secret at the start, without repeating it", async () => {
    const start = (url: string, env = {}) =>
      cli(["serve", "--port", "0", "--dir", tempDir(), "--alert-url", url], { env });
    const outcomes = await Promise.all([
      start("hooks.example/hunter2"),
      start("http://127.0.0.1:1/", { HAIA_TRACE_ALERT_SECRET: "hunter2!" }),
    ]);
    for (const { status, stderr } of outcomes) {
      expect(status).to.equal(1);
      expect(stderr).to.contain("must be").and.not.contain("hunter2");
    }
  });
});
