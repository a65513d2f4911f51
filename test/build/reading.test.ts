import { expect } from "chai";
import { buyerPayment, event, ndjson } from "../support/events.js";
import { project, verdictsOf } from "../support/projects.js";

const events = [...buyerPayment("good"), ...buyerPayment("bad", "failed")];
const clean = ndjson(events);
const lines = clean.trim().split("\n");
const changed = (change) => ndjson(events.map(change));
const withLine = (line: string) => `${lines[0]}\n${line}\n${lines.slice(1).join("\n")}\n`;
const withEvent = (fields) => withLine(JSON.stringify({ ...events[0], event_id: "extra", ...fields }));

async function built(run, name = "run") {
  return (await project({ [name]: run }).json("build")).runs[0];
}

describe("build, reading a run", () => {
  let cleanReceipts: string;
  before(async () => {
    const { receipts } = await built(clean);
    expect(verdictsOf(receipts)).to.eql(["good full", "bad partial"]);
    cleanReceipts = JSON.stringify(receipts);
  });

  const harmless = {
    "a BOM, CRLF and blank lines": `\uFEFF${clean.replaceAll("\n", "\r\n \r\n")}`,
    "keys in any order, and extra keys": changed((item) =>
      Object.fromEntries([["note", 1], ...Object.entries(item).reverse()]),
    ),
    "no newline after the last event": clean.trim(),
    "two files end to end, the first with no last newline": clean.replace("\n", ""),
    "lines in any order": `${lines.toReversed().join("\n")}\n`,
    "times with an offset, a space and more decimals": clean
      .replace(/T09(:\d\d:\d\d)\.000Z/g, " 11$1.000123+02:00")
      .replace(/T(1\d:\d\d:\d\d)\.000Z/g, " $1Z"),
  };
  for (const [form, text] of Object.entries(harmless)) {
    it(`gives the clean file's receipts for ${form}`, async () => {
      expect(text).not.to.equal(clean);
      expect(JSON.stringify((await built(text, "run.jsonl")).receipts)).to.equal(cleanReceipts);
    });
  }

  it("takes a null context_id or role as absent", async () => {
    const { receipts, unassigned } = await built(withEvent({ context_id: null, role: null }));
    expect(JSON.stringify(receipts)).to.equal(cleanReceipts);
    expect(unassigned[0]).to.have.all.keys("event_id", "event_type", "occurred_at", "seq", "adapter", "payload");
  });

  it("counts the same event once, and says so", async () => {
    const { stdout, stderr } = await project({ run: clean + clean }).run("build", "--json");
    expect(JSON.stringify(JSON.parse(stdout).runs[0].receipts)).to.equal(cleanReceipts);
    expect(stderr).to.contain(`${events.length} duplicate events counted once`);
  });

  it("reports a torn line by its number, and builds the rest", async () => {
    const { stdout, stderr, status } = await project({ run: withLine(lines[1].slice(0, 200)) }).run("build", "--json");
    expect(JSON.stringify(JSON.parse(stdout).runs[0].receipts)).to.equal(cleanReceipts);
    expect(status).to.equal(0);
    expect(stderr).to.contain("run.ndjson:2: the line is torn");
  });

  it("stores an integer above 2^53 digit for digit", async () => {
    const { run } = project({
      run: clean.replaceAll('"10000"', "123456789012345678901234567891").replaceAll("\n", " \r\n"),
    });
    await run("build");
    const { stdout } = await run("receipt", "show", "good", "--json");
    expect(stdout).to.contain('"amount":123456789012345678901234567891');
    expect(JSON.parse(stdout).receipts[0].money.amount).to.equal("123456789012345678901234567891");
  });

  const refused = {
    "a misspelt role": [withEvent({ role: "Client" }), /run\.ndjson:2: .*did you mean "client"/],
    "a type with a trailing space": [
      withEvent({ event_type: "x402.settle.failed " }),
      /:2: .*did you mean "x402.settle.failed"/,
    ],
    "a type with other separators": [withEvent({ event_type: "x402_settle_failed" }), /:2: .*"x402.settle.failed"/],
    "a type with an unseen character": [
      withEvent({ event_type: "\u200bx402.settle.failed" }),
      /:2: .*"x402.settle.failed"/,
    ],
    "a line that is not JSON": [withLine("starting agent"), /run\.ndjson:2: the line is not JSON/],
    "a missing field": [withEvent({ adapter: undefined }), /:2: "adapter" is missing/],
    "a mistyped field": [withEvent({ seq: "1" }), /:2: "seq" must be a whole number/],
    "a time with no zone": [withEvent({ occurred_at: "2026-12-01T09:00:00" }), /:2: .*no time zone/],
    "one id on two events": [
      withEvent({ event_id: events[0].event_id, payload: {} }),
      /:2: a different event, at line 1/,
    ],
    "a line over 1 MiB": [withEvent({ payload: { text: "x".repeat(3_000_000) } }), /:2: .*limit of 1 MiB/],
    "a line nested over 64 deep": [
      withLine(lines[0].replace('"payload":{', `"payload":{"a":${"[".repeat(9999)}${"]".repeat(9999)},`)),
      /:2: .*limit of 64/,
    ],
    "Latin-1": [Buffer.from(withEvent({ context_id: "café" }), "latin1"), /:2: .*not UTF-8/],
    "UTF-16": [Buffer.from(`\uFEFF${clean}`, "utf16le"), /UTF-16/],
    "a JSON array": [JSON.stringify(events, null, 2), /JSON array/],
    "a Docker Compose prefix": [clean.replace(/^\{/gm, "agent-1  | {"), /prefix, "agent-1 {2}\| "/],
    "Docker's JSON log": [ndjson(lines.map((line) => ({ log: `${line}\n`, stream: "stdout" }))), /prefix.*jq -j \.log/],
    "CR-only line ends": [clean.replaceAll("\n", "\r"), /CR-only/],
  };
  for (const [fault, [text, message]] of Object.entries(refused)) {
    it(`refuses ${fault}, naming the cause, and stores nothing`, async () => {
      const { run, ask } = project({ run: text });
      const { status, stdout, stderr } = await run("build");
      expect([status, stdout]).to.eql([1, ""]);
      expect(stderr).to.match(message);
      expect(await ask((book) => book.eventCount())).to.equal(0);
    });
  }

  it("warns of a type that misses a pack's namespace by a slip, which may also be another protocol", async () => {
    const { status, stderr } = await project({ run: withEvent({ event_type: "x420.settle.failed" }) }).run("build");
    expect(status).to.equal(0);
    expect(stderr).to.include("no installed pack lists x420.settle.failed");
  });

  it("with --skip-bad-lines goes on, lists them, and fails --check", async () => {
    const { run } = project({ run: `oops\n${ndjson(buyerPayment("good"))}{"seq":1}\n` });
    const { status, stdout, stderr } = await run("build", "--skip-bad-lines", "--check", "--json");
    const [{ receipts, skipped }] = JSON.parse(stdout).runs;
    expect([status, verdictsOf(receipts), skipped.map(({ line }) => line)]).to.eql([3, ["good full"], [1, 5]]);
    expect(stderr).to.contain("Check failed: 2 skipped lines");
    expect((await run("receipt", "show")).stderr).to.contain("built without 2 torn or bad lines");
  });

  it("keeps odd ids apart, and lets none reach a terminal raw", async () => {
    const ids = ["Op", "op", "é💸", "../x", "\u001b[2J\u009b\u202e\n\t", "x".repeat(5000), "\ud800", "\ud801"];
    const { run, json } = project({
      run: [...ids.flatMap((id) => buyerPayment(id, "failed")), event("\u001b]0;x\u0007")],
    });
    const printed = [await run("build"), await run("receipt", "list"), await run("receipt", "show")];
    for (const { stdout, stderr } of printed)
      expect((stdout + stderr).replaceAll("\n", "")).not.to.match(/[\p{Cc}\u202e]/u);
    expect((await json("receipt", "list")).receipts.map(({ operation }) => operation)).to.eql(ids);
  });
});
