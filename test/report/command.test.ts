import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Parser } from "@oclif/core";
import { expect } from "chai";
import { openBook } from "haia-trace/book";
import { assertKnown, filterFlags, parseFilter, parseGrouping } from "../../dist/filters/index.js";
import { makeReport } from "../../dist/report/report.js";
import { csvRecordsIn } from "../export/read-csv.js";
import { brief, DATA, GPU, month, TEMPLATES, TEST_USDC, trade, USDC, WALLET } from "../filters/month.js";
import { cli, cliJson } from "../support/cli.js";
import { appDir, codeBlocks, runShell } from "../support/docs.js";
import { buyerPayment, event, ndjson, TERMS } from "../support/events.js";
import { tempDir } from "../support/folders.js";
import { project } from "../support/projects.js";

const HOSTILE = "=cmd()\u001b[2J\u202e";

describe("report: totals", () => {
  it("adds exactly, and only within a direction, an asset, a network and a state", async () => {
    const euros = { asset: "EUR", network: null };
    const { json, run } = month({
      a: [
        trade("1", { ...euros, amount: "0.1" }),
        trade("2", { ...euros, amount: "0.2" }),
        trade("3", { ...euros, amount: "lots" }),
        trade("4", { ...euros, state: "held", amount: null }),
        trade("5", { amount: "9007199254740993" }),
        trade("6", { asset: USDC.asset.toLowerCase(), network: "base", amount: "2", verified: true }),
        trade("7", { direction: "in" }),
        trade("8", TEST_USDC),
      ],
    });
    const paid = { direction: "out", test: false, state: "paid", count: 1, verified: 0, without_amount: 0 };
    const usdc = { ...paid, ...USDC, amount: "1000000", symbol: "USDC", decimals: 6 };
    expect((await json("report")).totals).to.have.deep.members([
      { ...paid, ...euros, amount: "0.3", count: 3, without_amount: 1 },
      { ...paid, ...euros, state: "held", amount: "0", without_amount: 1 },
      { ...usdc, amount: "9007199254740995", count: 2, verified: 1 },
      { ...usdc, direction: "in" },
      { ...usdc, ...TEST_USDC, test: true },
    ]);
    const { stdout } = await run("report");
    expect(stdout).to.match(/paid +9007199254\.740995 USDC +Base +2 payments, 1 verified/);
    expect(stdout)
      .to.match(/held +amount unknown/)
      .and.include("1 of unknown amount");
    expect(stdout).to.match(/Money out[\s\S]*Money in[\s\S]*Test money: out\n +paid +1 test USDC +Base Sepolia/);
  });

  it("never lets test payments push real vendors off the table, and shows a payee with its host", async () => {
    const rehearsals = Array.from({ length: 30 }, (_, at) => trade(`t${at}`, { ...TEST_USDC, payee: `tester-${at}` }));
    const { stdout } = await month({ a: [...rehearsals, trade("1", { amount: "1" }), trade("2", DATA)] }).run("report");
    const [real] = stdout.slice(stdout.indexOf("By payee")).split("Test money");
    expect(real).to.include(`${DATA.payee}  data.example.org`).and.include("gpu.example.com");
    expect(stdout).to.include("and 10 more rows");
  });

  it("finds violations in receipts that have no money, and totals nothing for them", async () => {
    const done = { event: "job.done" };
    const stages = [{ id: "done", required: true, match: [done] }];
    const job = { template: "job", version: 1, applies_to: [done], stages, checks: [{ id: "single", once: done }] };
    const { json, run } = project(
      { a: [event("job.done"), event("job.done")] },
      { ".trace/templates/job.yaml": JSON.stringify(job) },
    );
    const { totals, findings } = await json("report");
    expect([totals, findings.map(({ kind }) => kind)]).to.eql([[], ["violation"]]);
    expect((await run("report")).stdout).to.include("Check violated: 1");
  });
});

describe("report: filters and formats", () => {
  const first = { at: "2027-01-01T23:59:59.999Z", tags: { team: "research" } };
  const shop = month({
    a: [
      trade("1", first),
      trade("2", { ...DATA, at: "2027-01-02T00:00:00Z", amount: "2000000", tags: { team: "ops" } }),
    ],
    b: [
      trade("1", { ...first, role: "witness", at: "2027-01-02T00:00:01Z" }),
      trade(HOSTILE, {
        at: "2027-02-03T12:00:00Z",
        amount: "12345678901234567890",
        payee: HOSTILE,
        resource: null,
        lost: true,
      }),
    ],
  });
  let book: Awaited<ReturnType<typeof openBook>>;
  before(async () => {
    book = await openBook(join(shop.cwd, ".trace"));
    await book.refresh();
  });
  after(() => book.close());

  /** What the command does with these flags, without a process for each case. */
  async function report(flags: string, by?: string) {
    const filter = parseFilter((await Parser.parse(flags.split(" ").filter(Boolean), { flags: filterFlags })).flags);
    return book.read(async (view) => {
      await assertKnown(view, filter, parseGrouping(by));
      return makeReport(view, { filter, by: parseGrouping(by), glossary: book.glossary });
    });
  }

  const keys = {
    payee: [HOSTILE, DATA.payee, GPU.payee],
    host: [null, "data.example.org", "gpu.example.com"],
    day: ["2027-01-01", "2027-01-02", "2027-02-03"],
    month: ["2027-01", "2027-02"],
    template: ["trader", "trader + witness"],
    "tag:team": [null, "ops", "research"],
  };
  for (const [by, expected] of Object.entries(keys)) {
    it(`groups by ${by}`, async () => {
      expect((await report("", by)).groups.map(({ key }) => key)).to.eql(expected);
    });
  }

  const filters = {
    "--until 2027-01-01": ["paid 1000000 ×1"],
    "--since 2027-01-02 --until 2027-01-02": ["paid 2000000 ×1"],
    "--run a": ["paid 3000000 ×2"],
    [`--payee ${GPU.payee.toLowerCase()} --payer ${WALLET}`]: ["paid 1000000 ×1"],
    "--resource-host data.example.org --tag team=ops --direction out --money paid": ["paid 2000000 ×1"],
    "--finding paid_not_delivered": ["paid 12345678901234567890 ×1"],
    "--finding against_policy": [],
    "--direction in": [],
  };
  for (const [flags, expected] of Object.entries(filters)) {
    it(`filters by ${flags}`, async () => expect(brief((await report(flags)).totals)).to.eql(expected));
  }

  const mistakes = {
    "--run nope": /no run "nope"/,
    "--tag team=reserch": /did you mean "team=research"/,
    "--by tag:teem": /did you mean "team"/,
    "--finding paid_not_deliverd": /did you mean "paid_not_delivered"/,
    "--format csv --json": /cannot also be provided/,
    "--format journal --by payee": /only --by day/,
    "--accounts map.yaml": /for a journal/,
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
    expect(stdout).to.include("Paid but not delivered: 1 (12345678901234.56789 USDC)").and.include("Next: Claim ");
  });

  it("writes CSV, by the file's ending, with formulas and long numbers as text", async () => {
    const { stdout, stderr } = await shop.run("report", "--out", "spend.csv");
    expect([stdout, stderr]).to.eql(["", "Wrote spend.csv: 3 payments, from 4 receipts in 2 runs.\n"]);
    const records = csvRecordsIn(readFileSync(join(shop.cwd, "spend.csv"), "utf8"));
    expect(records.map(({ section }) => section)).to.eql(["total", "payee", "payee", "payee", "finding", "reason"]);
    expect(records[1]).to.include({ key: "'=cmd()\\u001b[2J\\u202e", amount: "'12345678901234567890", symbol: "USDC" });
    expect(records[2]).to.include({
      whole_units: "2",
      direction: "out",
      test: "false",
      network_name: "Base",
      hosts: "data.example.org",
    });
    expect(records[4]).to.include({ key: "paid_not_delivered", run: "b" });
  });
});

describe("report: x402", () => {
  it("counts findings by reason in every format", async () => {
    const refused = (id: string, error_reason: string) => {
      const settle = { success: false, error_reason, network: TERMS.network };
      return [...buyerPayment(id, "lost"), event("x402.settle.failed", { settle }, { context_id: id, role: "client" })];
    };
    const { run, json } = project({
      a: [...["1", "2", "3"].flatMap((id) => refused(id, "insufficient_funds")), ...refused("4", "bad_signature")],
    });
    const counts = (await json("report")).finding_counts.filter(({ kind }) => kind === "unknown");
    expect(counts.map(({ count, reason }) => `${count} ${reason}`)).to.have.members([
      "3 insufficient_funds",
      "1 bad_signature",
    ]);
    expect((await run("report")).stdout).to.match(/3 × +insufficient_funds\n +1 × +bad_signature/);
    const rows = csvRecordsIn((await run("report", "--format", "csv")).stdout);
    expect(rows.find(({ section, reason }) => section === "reason" && reason === "insufficient_funds")).to.include({
      count: "3",
    });
  });
});

describe("report: a seller", () => {
  it("counts the challenges that nobody paid, by resource, in every format", async () => {
    const challenge = (path: string) =>
      event("x402.request.protected", { path, paid: false }, { context_id: undefined, role: "server" });
    const { run, json } = project({
      a: ["/1", "/2", "/2"].map(challenge),
    });
    expect((await json("report")).challenges.map(({ resource, unpaid }) => `${unpaid} ${resource}`)).to.eql([
      "2 /2",
      "1 /1",
    ]);
    expect((await run("report")).stdout).to.match(/Challenges that nobody paid\n +2 of 2 +\/2/);
    const [row] = csvRecordsIn((await run("report", "--format", "csv")).stdout);
    expect(row).to.include({ section: "challenge", key: "/2", count: "2" });
    expect((await json("report", "--direction", "out")).challenges).to.eql([]);
  });
});

describe("report --check", () => {
  it("exits 3 while a finding is open, past the grace and within the filters", async () => {
    const { run, json } = month({
      a: [trade("1", { state: "unknown", at: new Date(Date.now() - 3_600_000).toISOString() })],
    });
    const cases = [[], ["--grace", "15m"], ["--grace", "2h"], ["--direction", "in"]];
    const outcomes = await Promise.all(cases.map((flags) => run("report", "--check", "--json", ...flags)));
    expect(outcomes.map(({ status }) => status)).to.eql([3, 3, 0, 0]);
    expect(JSON.parse(outcomes[0].stdout).findings).to.have.lengthOf(1);

    await run("finding", "ack", (await json("report")).findings[0].id);
    expect((await run("report", "--check")).status).to.equal(0);
  });

  it("exits 3 for a run that cannot be read, and names it in every format", async () => {
    const { run, json } = project({ good: trade("1"), harmed: `not json\n${ndjson(trade("2"))}` }, TEMPLATES);
    const checked = await run("report", "--check", "--grace", "1d");
    expect(checked).to.include({ status: 3 }).and.property("stderr").to.include("harmed");
    expect(checked.stdout).not.to.include("Nothing in these receipts needs attention");
    for (const format of ["csv", "journal"])
      expect((await run("report", "--format", format)).stdout).to.include("harmed");
    expect((await json("report")).unreadable.map(({ run }) => run)).to.eql(["harmed"]);
  });

  it("answers for an empty folder", async () => {
    const cwd = tempDir();
    expect(await cliJson(["report", "--check"], { cwd })).to.deep.include({ totals: [], groups: [], findings: [] });
    expect((await cli(["report"], { cwd })).stdout).to.equal("No receipts yet.\n");
  });
});

describe("docs/reports.md", () => {
  it("has commands that run", async () => {
    const events = [...buyerPayment("a"), ...buyerPayment("b", "lost")];
    const cwd = appDir({ ".trace/events/1798909183386.ndjson": ndjson(events) });
    const { stdout } = await runShell(codeBlocks("docs/reports.md", "sh").join("\n"), { cwd });
    expect(stdout)
      .to.match(/paid +0\.01 test USDC/)
      .and.include("Outcome unknown, in test money: 1");
    expect(readdirSync(cwd)).to.include.members(["report.html", "spend.csv"]);
  });
});
