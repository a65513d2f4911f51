import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { cli, cliJson } from "../support/cli.js";
import { appDir, codeBlocks, runShell } from "../support/docs.js";
import { buyerPayment, event, ndjson, TERMS } from "../support/events.js";
import { tempDir } from "../support/folders.js";
import { brief, project, seen } from "./shop.js";

const USDC = { asset: TERMS.asset, network: TERMS.network };

describe("report: totals", () => {
  it("adds exactly, and only within an asset, a network and a state", async () => {
    const { report, run } = await project({
      a: [
        seen("buyer", "1", { amount: "0.1" }),
        seen("buyer", "2", { amount: "0.2" }),
        seen("buyer", "3", { amount: "lots" }),
        seen("buyer", "4", { state: "held", amount: null }),
        seen("buyer", "5", { ...USDC, amount: "9007199254740993" }),
        seen("buyer", "6", { asset: TERMS.asset.toLowerCase(), network: "base-sepolia", amount: "2", verified: true }),
        seen("buyer", "7", { ...USDC, network: "elsewhere" }),
        seen("buyer", "8", { asset: null }),
        seen("seller", "9", { asset: null }),
      ],
    });
    const paid = { network: null, state: "paid", amount: "10", count: 1, verified: 0, without_amount: 0 };
    expect((await report()).totals).to.eql([
      { ...paid, ...USDC, network: "elsewhere" },
      { ...paid, asset: "EUR", amount: "0.3", count: 3, without_amount: 1 },
      { ...paid, asset: "EUR", state: "held", amount: "0", without_amount: 1 },
      { ...paid, ...USDC, amount: "9007199254740995", count: 2, verified: 1, symbol: "USDC", decimals: 6 },
      { ...paid, asset: null, template: "buyer" },
      { ...paid, asset: null, template: "seller" },
    ]);
    const { stdout } = await run("report");
    expect(stdout).to.match(/paid +9007199254\.740995 USDC +eip155:84532 +2 payments, 1 verified/);
    expect(stdout)
      .to.match(/held +amount unknown/)
      .and.include("1 of unknown amount");
  });

  it("finds violations in receipts that have no money, and totals nothing for them", async () => {
    const done = { event: "job.done" };
    const job = {
      template: "job",
      version: 1,
      applies_to: [done],
      stages: [{ id: "done", required: true, match: [done] }],
    };
    const files = { ".trace/templates/job.yaml": JSON.stringify({ ...job, checks: [{ id: "single", once: done }] }) };
    const { report, run } = await project({ a: [[event("job.done"), event("job.done")]] }, files);
    const { totals, findings } = await report();
    expect([totals, findings.map(({ detail }) => detail)]).to.eql([[], ["job: violates single"]]);
    expect((await run("report")).stdout).to.include("0 payments and 1 operation with no money");
  });
});

describe("report: flags and formats", () => {
  const HOSTILE = "=cmd()\u001b[2J\u202e";
  let shop: Awaited<ReturnType<typeof project>>;
  before(async () => {
    const first = { at: "2027-01-01T23:59:59.999Z", payment_id: "p", payee: "ann", resource: "tea" };
    shop = await project({
      a: [seen("buyer", "1", first), seen("buyer", "2", { at: "2027-01-02T00:00:00Z", amount: "20", payee: "ann" })],
      b: [
        seen("seller", "3", { ...first, at: "2027-01-02T00:00:01Z", payer: "me" }),
        seen("buyer", HOSTILE, {
          at: "2027-01-03T12:00:00Z",
          ...USDC,
          amount: "12345678901234567890",
          payee: HOSTILE,
          delivered: false,
        }),
      ],
    });
  });

  const keys = {
    payee: ["ann", HOSTILE],
    resource: [null, "tea", null],
    payer: [null, "me", null],
    day: ["2027-01-01", "2027-01-02", "2027-01-03"],
    template: ["buyer", "buyer + seller", "buyer"],
  };
  for (const [by, expected] of Object.entries(keys)) {
    it(`groups by ${by}`, async () => {
      expect((await shop.report("--by", by)).groups.map(({ key }) => key)).to.eql(expected);
    });
  }

  it("puts a payment in the period of its first event on any side", async () => {
    const totals = async (...flags: string[]) => brief((await shop.report(...flags)).totals);
    expect(await totals("--until", "2027-01-01")).to.eql(["paid 10 ×1"]);
    expect(await totals("--since", "2027-01-02", "--until", "2027-01-02")).to.eql(["paid 20 ×1"]);
    expect(await totals("--until", "2027-01-02T01:59:59.999+02:00")).to.eql(["paid 10 ×1"]);
    expect(await totals("--run", "a")).to.eql(["paid 30 ×2"]);
    expect((await shop.run("report", "--since", "2030-01-01")).stdout).to.equal(
      "No payments started in this period.\n",
    );
  });

  const mistakes = {
    "--since 01/02/2027": /--since "01\/02\/2027" is neither a day nor a time/,
    "--until 2027-02-30": /--until "2027-02-30"/,
    "--since 2027-01-02T10:00": /with a zone/,
    "--since 2027-01-02 --until 2027-01-01": /later than --until/,
    "--run nope": /no run "nope" has been built/,
    "--format csv --json": /cannot also be provided/,
  };
  for (const [flags, message] of Object.entries(mistakes)) {
    it(`refuses ${flags}`, async () => {
      const { status, stdout, stderr } = await shop.run("report", ...flags.split(" "));
      expect([status, stdout]).to.eql([1, ""]);
      expect(stderr).to.match(message);
    });
  }

  it("keeps other parties' text inert in a terminal", async () => {
    const { stdout } = await shop.run("report");
    expect(stdout).to.include("=cmd()\\u001b[2J\\u202e").and.not.include("\u001b");
    expect(stdout)
      .to.include("Paid but not delivered: 1 (12345678901234.56789 USDC)")
      .and.include("buyer: no delivery");
  });

  it("writes CSV, by the file's ending, with formulas and long numbers as text", async () => {
    const { stdout, stderr } = await shop.run("report", "--out", "spend.csv");
    expect([stdout, stderr]).to.eql(["", "Wrote spend.csv: 3 payments, from 4 receipts in 2 runs.\n"]);
    const [headings, ...rows] = readFileSync(join(shop.cwd, "spend.csv"), "utf8")
      .trim()
      .split("\r\n")
      .map((row) => row.split(","));
    const records = rows.map((row) => Object.fromEntries(headings.map((name, column) => [name, row[column]])));
    expect(rows.map(({ length }) => length)).to.eql(rows.map(() => headings.length));
    expect(records.map(({ section }) => section)).to.eql(["total", "total", "payee", "payee", "finding"]);
    expect(records[0]).to.include({ asset: "EUR", state: "paid", amount: "30", whole_units: "", count: "2" });
    expect(records[3]).to.include({ key: "'=cmd()\\u001b[2J\\u202e", amount: "'12345678901234567890", symbol: "USDC" });
    expect(records[4]).to.include({ key: "paid_not_delivered", run: "b", detail: "buyer: no delivery" });
  });
});

describe("report: what it cannot see", () => {
  it("answers for an empty store", async () => {
    const cwd = tempDir();
    expect(await cliJson(["report"], { cwd })).to.deep.include({ totals: [], groups: [], findings: [] });
    expect((await cli(["report", "--format", "html"], { cwd })).stdout).to.include("No receipts yet.");
  });

  it("reports a damaged receipt that only the page reads", async () => {
    const { cwd, run } = await project({ a: [seen("buyer", "1")] });
    const folder = join(cwd, ".trace/receipts/a");
    const file = join(folder, readdirSync(folder).find((name) => name.endsWith(".ndjson")) as string);
    writeFileSync(file, readFileSync(file, "utf8").replace("EUR", "USD"));
    const { stdout, stderr } = await run("report", "--format", "html");
    expect(stderr).to.include("is unreadable: it was altered");
    expect(stdout).to.include("is unreadable: it was altered").and.include("included for 0 of 1 receipts");
  });

  it("names unbuilt, grown and damaged runs in every format", async () => {
    const { cwd, run, report } = await project({ grown: [seen("buyer", "1")], harmed: [seen("buyer", "2")] });
    appendFileSync(join(cwd, ".trace/events/grown.ndjson"), ndjson(seen("buyer", "3")));
    writeFileSync(join(cwd, ".trace/events/fresh.ndjson"), ndjson(seen("buyer", "4")));
    const folder = join(cwd, ".trace/receipts/harmed");
    appendFileSync(join(folder, readdirSync(folder).find((name) => name.endsWith(".index")) as string), "x");

    const caveats = /not been built.*fresh[\s\S]*harmed.*unreadable[\s\S]*grown\.ndjson has grown/;
    expect((await run("report")).stderr).to.match(caveats);
    for (const format of ["csv", "html"]) expect((await run("report", "--format", format)).stdout).to.match(caveats);
    const { warnings, unreadable, totals } = await report();
    expect(warnings.join("\n")).to.match(caveats);
    expect([unreadable.length, ...brief(totals)]).to.eql([1, "paid 10 ×1"]);
  });
});

describe("docs/reports.md", () => {
  it("has commands that run", async () => {
    const events = [...buyerPayment("a"), ...buyerPayment("b", "lost")];
    const cwd = appDir({ ".trace/events/1798909183386.ndjson": ndjson(events) });
    const { stdout } = await runShell(codeBlocks("docs/reports.md", "sh").join("\n"), { cwd });
    expect(stdout)
      .to.match(/paid +0\.01 USDC/)
      .and.include("Outcome unknown: 1");
    expect(readdirSync(cwd)).to.include.members(["report.html", "spend.csv"]);
  });
});
