import { expect } from "chai";
import { cli } from "../support/cli.js";
import { partialSuccess, startReceiver } from "./receiver.js";
import { AUDIT, HUGE, order, shopWith } from "./shop.js";

describe("receipt export --format otlp", () => {
  let shop: ReturnType<typeof shopWith>;
  let receiver: Awaited<ReturnType<typeof startReceiver>>;
  const send = (args: string[], env = {}, { cwd } = shop) =>
    cli(["receipt", "export", "--format", "otlp", ...args], { cwd, env });

  before(async () => {
    const first = order("paid", { amount: HUGE }) + order("failed", { after: ["failed"] });
    shop = shopWith(first + Array.from({ length: 298 }, (_, n) => order(`n${n}`)).join(""));
  });
  afterEach(() => receiver.close());

  it("sends a trace for each operation and a span for each stage, whatever the sampler", async () => {
    receiver = await startReceiver();
    const env = { OTEL_TRACES_SAMPLER: "always_off", OTEL_SERVICE_NAME: "fleet" };
    const { stdout } = await send(["--endpoint", receiver.url, "--json"], env);
    expect(JSON.parse(stdout)).to.include({ exported: 300, spans: 1200, endpoint: receiver.url });
    expect(receiver.requests.map(({ path }) => path)).to.eql(Array(3).fill("/v1/traces"));
    const spans = receiver.spans();
    expect(new Set(spans.map(({ trace }) => trace)).size).to.equal(300);
    expect(new Set(spans.map(({ id }) => id)).size).to.equal(1200);

    const [root, ordered, gift, charge, failedRoot, , failedGift, failedCharge] = spans;
    expect(root).to.include({ service: "fleet", name: "shop", parent: undefined, error: undefined });
    expect(root.attributes).to.include({
      "haia_trace.operation": "paid",
      "haia_trace.money.amount": HUGE,
      "haia_trace.money.state": "paid",
      "haia_trace.sha256": (await shop.run("receipt", "digest", "paid")).stdout.trim(),
    });
    for (const stage of [ordered, gift, charge]) expect(stage).to.include({ trace: root.trace, parent: root.id });
    expect(charge).to.deep.include({
      name: "charge",
      start: root.start,
      end: root.start + 1000,
      events: ["shop.charged"],
    });
    expect(failedRoot).to.deep.include({ error: "no charge; shop.failed", events: ["shop.failed"] });
    expect([failedGift.error, failedCharge.error]).to.eql([undefined, "no *charge* was seen"]);
  });

  it("sends the same ids again, and an operation's receipts in one trace", async () => {
    receiver = await startReceiver();
    const twice = shopWith(order("a"), { ".trace/templates/audit.yaml": AUDIT });
    await send(["--endpoint", `${receiver.url}/own/path`], {}, twice);
    await send([], { OTEL_EXPORTER_OTLP_ENDPOINT: `${receiver.url}/base/` }, twice);
    expect(receiver.requests.map(({ path }) => path)).to.eql(["/own/path", "/base/v1/traces"]);
    expect(receiver.requests[1].body).to.eql(receiver.requests[0].body);
    expect(new Set(receiver.spans().map(({ trace }) => trace)).size).to.equal(1);
    expect(new Set(receiver.spans().map(({ id }) => id)).size).to.equal(6);
  });

  const failures = {
    "after 512 accepted spans: it answered 500": (response, nth) => response.writeHead(nth > 1 ? 500 : 200).end(),
    "after 509 accepted spans: it rejected 3 spans of the 512 in one request: too old": (response) =>
      response.end(partialSuccess(3, "too old")),
    "it rejected 2 spans": (response) => response.end('{"partialSuccess":{"rejectedSpans":"2"}}'),
    "its answer is not OTLP": (response) => response.end("<!doctype html><title>Sign in</title>"),
    "it answered 302": (response) => response.writeHead(302, { location: "/login" }).end(),
    "it stayed busy": (response) => response.writeHead(503, { "retry-after": "60" }).end(),
  };
  for (const [message, answer] of Object.entries(failures)) {
    it(`fails with "${message}"`, async () => {
      receiver = await startReceiver(answer);
      const { status, stdout, stderr } = await send(["--endpoint", receiver.url]);
      expect({ status, stdout }).to.eql({ status: 1, stdout: "" });
      expect(stderr).to.include(message);
    });
  }

  it("fails when the receiver is silent or gone", async () => {
    receiver = await startReceiver(() => {});
    const attempt = () => send(["paid", "--endpoint", receiver.url], { OTEL_EXPORTER_OTLP_TIMEOUT: "500" });
    expect((await attempt()).stderr).to.include("did not answer in time");
    await receiver.close();
    expect(await attempt())
      .to.include({ status: 1 })
      .and.property("stderr")
      .to.include("ECONNREFUSED");
  });

  it("sends credentials and never prints them, even when the receiver repeats them", async () => {
    const echo = "bad Bearer s3cret1 s3cret2 s3cret3 s3cret4";
    const answers = [
      (response) => response.end(partialSuccess(0, echo)),
      (response) => response.end(partialSuccess(1, echo)),
      (response) => response.writeHead(401, echo).end(echo),
    ];
    receiver = await startReceiver((response, nth) => answers[nth - 1](response));
    const endpoint = `${receiver.url.replace("//", "//me:s3cret2@")}/s3cret3?key=s3cret4`;
    const headers = ["x-key=Bearer%20s3cret1", "x-key=s3cret1", "x-key=s3cret1", "Bearer s3cret1=x"];
    const statuses = [];
    for (const OTEL_EXPORTER_OTLP_HEADERS of headers) {
      const { status, stdout, stderr } = await send(["paid", "--endpoint", endpoint], { OTEL_EXPORTER_OTLP_HEADERS });
      expect(stdout + stderr)
        .to.include(receiver.url)
        .and.not.to.include("s3cret");
      statuses.push(status);
    }
    expect(statuses).to.eql([0, 1, 1, 1]);
    expect(receiver.requests[0].headers["x-key"]).to.equal("Bearer s3cret1");
  });

  it("refuses an endpoint that is not an http URL, without printing it", async () => {
    receiver = await startReceiver();
    const { status, stderr } = await send(["--endpoint", receiver.url.replace("http://", "grpc://me:s3cret@")]);
    expect(status).to.equal(1);
    expect(stderr).to.include("not an http or https URL").and.not.to.include("s3cret");
  });
});
