import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { csvRecordsIn } from "../export/read-csv.js";
import { DATA, GPU, month, TEMPLATES, TEST_USDC, trade, WALLET } from "../filters/month.js";
import { SEED } from "../support/arbitraries.js";
import { appDir, codeBlocks, runShell } from "../support/docs.js";
import { ndjson } from "../support/events.js";
import { beancountBalances, hledgerBalances, hledgerEntries, itWith, runProgram } from "./programs.js";

const OURS = `Assets:Wallets:Base:${WALLET}`;
const HOSTILE = [
  'x"\n    Assets:Stolen  5 USDC\n2026-12-01 * "y" \\',
  "a ; date:2020-01-01, b | c [2020/01/01]",
  "=cmd()\r\u2028\u001b[2J",
  "* (z)  \té",
];

type Month = ReturnType<typeof month>;

async function written({ cwd, run }: Month, file: string, ...flags: string[]) {
  const { status, stderr } = await run("report", "--out", file, ...flags);
  expect(status, stderr).to.equal(0);
  return join(cwd, file);
}

async function csvRows({ run }: Month, ...flags: string[]) {
  return csvRecordsIn((await run("report", "--format", "journal-csv", ...flags)).stdout);
}

describe("journals", () => {
  const income = { direction: "in", payer: "customer", payee: WALLET };
  const escrow = [
    ["held", { amount: "100000000", payer: WALLET, payee: GPU.payee }, "2026-11-20T00:00:00Z"],
    ["paid", { amount: "60000000" }, "2026-12-05T00:00:00Z"],
    ["refunded", { amount: "30000000" }, "2026-12-06T00:00:00Z"],
  ];
  const books = month({
    a: [
      trade("tiny", { amount: "1" }),
      trade("seen-twice", { amount: "9007199254740993", verified: true }),
      trade("unknown", { state: "unknown", amount: "2000000" }),
      trade("refused", { state: "not_paid" }),
      trade("promised", { state: "promised", amount: "4000000" }),
      trade("escrow", { state: "held", at: "2026-11-20T00:00:00Z", later: escrow }),
      trade("sale", { ...income, amount: "8000000" }),
      trade("relayed", { direction: "relayed", payer: "ann", amount: "16000000" }),
      trade("rehearsal", TEST_USDC),
      trade("priceless", { amount: null }),
    ],
    b: [trade("seen-twice", { role: "witness", amount: "9007199254740993" })],
  });
  const BALANCES = {
    "Assets:Escrow": "10 USDC",
    "Assets:Suspense": "2 USDC",
    [OURS]: "-9007199316.740994 USDC",
    "Equity:Others:From": "-16 USDC",
    "Equity:Others:To": "16 USDC",
    "Expenses:Payments": "9007199318.740994 USDC",
    "Income:Payments": "-8 USDC",
    "Liabilities:Payable": "-4 USDC",
    "Liabilities:Unconfirmed": "-2 USDC",
  };

  for (const flags of [[], ["--by", "day"]]) {
    itWith("hledger", `hledger finds each state in its account ${flags.join(" ")}`, async () => {
      const file = await written(books, "a.journal", ...flags);
      expect(hledgerBalances(file)).to.eql(BALANCES);
      expect(runProgram("hledger", "-f", file, "check", "ordereddates")).to.eql({ status: 0, output: "" });
    });
    itWith("bean-check", `Beancount finds each state in its account ${flags.join(" ")}`, async () => {
      expect(beancountBalances(await written(books, "a.beancount", ...flags))).to.eql(BALANCES);
    });
  }

  it("says what it leaves out, on stderr and in the file", async () => {
    const { stdout, stderr } = await books.run("report", "--format", "journal");
    for (const text of [stdout, stderr]) {
      expect(text).to.include("test money is left out (1 payment)").and.include("1 payment has no known amount");
    }
    expect(stdout).not.to.include("TEST-USDC");
  });

  it("gives test money its own journal and commodity", async () => {
    expect((await csvRows(books, "--test")).map(({ account, currency }) => `${account} ${currency}`)).to.eql([
      "Expenses:Payments TEST-USDC",
      `Assets:Wallets:Base-Sepolia:${WALLET} TEST-USDC`,
    ]);
  });

  it("dates each movement, and keeps its id whatever the filter", async () => {
    const [all, payout] = await Promise.all([
      csvRows(books),
      csvRows(books, "--since", "2026-12-05", "--money", "paid"),
    ]);
    expect(Object.keys(all[0]).slice(0, 6)).to.eql(["date", "account", "debit", "credit", "memo", "reference"]);
    expect(payout.map(({ date, debit, credit }) => [date, debit, credit])).to.eql([
      ["2026-12-05", "60", ""],
      ["2026-12-05", "", "60"],
    ]);
    expect(all).to.deep.include.members(payout);
    expect(new Set(all.map(({ id }) => id)).size).to.equal(all.length / 2);
  });

  itWith("hledger", "adds random amounts exactly, in raw units where decimals are not known", async () => {
    const amounts = fc.sample(fc.bigInt(1n, 2n ** 128n), { ...SEED, numRuns: 60 });
    const gold = month({ a: amounts.map((amount, at) => trade(`g${at}`, { asset: "gold", amount: String(amount) })) });
    const sum = amounts.reduce((total, amount) => total + amount);
    const { "Expenses:Payments": spent } = hledgerBalances(await written(gold, "a.journal"));
    expect(spent).to.match(new RegExp(`^${sum} UNITS-GOLD-[0-9A-F]{6}$`));
  });

  itWith("hledger", "shows every place of an amount that has more than the first", async () => {
    const euros = month({ a: ["2", "0.005"].map((amount) => trade(amount, { asset: "EUR", amount })) });
    expect(hledgerBalances(await written(euros, "a.journal"))["Expenses:Payments"]).to.match(/^2\.005 UNITS-EUR-/);
  });

  describe("with a seller's hostile text", () => {
    const hostile = month({
      a: HOSTILE.flatMap((text, at) => [
        trade(`h${at}`, { payee: text, resource: text, reference: text, payer: text }),
        trade(`u${at}`, { asset: text, network: text, amount: "1" }),
      ]),
    });

    itWith("hledger", "hledger sees no other posting, date or tag", async () => {
      const entries = hledgerEntries(await written(hostile, "a.journal"));
      const shapes = entries.map(({ tdate, tpostings, ttags }) => [
        tdate,
        tpostings.length,
        ttags.map(([name]) => name),
      ]);
      expect(shapes).to.eql(Array(HOSTILE.length * 2).fill(["2026-12-01", 2, ["reference"]]));
    });

    itWith("bean-check", "Beancount sees no other account", async () => {
      const balances = beancountBalances(await written(hostile, "a.beancount"));
      expect(balances["Expenses:Payments"]).to.include("4 USDC");
      for (const account of Object.keys(balances)) expect(account).to.match(/^(?:Expenses:Payments$|Assets:Wallets:)/);
    });

    it("a spreadsheet sees no formula", async () => {
      const cells = (await csvRows(hostile)).flatMap(Object.values);
      expect(cells.filter((cell) => cell.startsWith("'=cmd()"))).to.have.lengthOf(4);
      for (const cell of cells) expect(cell).not.to.match(/^\s*[=+\-@]/);
    });
  });
});

describe("the account map", () => {
  const [map] = codeBlocks("docs/finance.md", "yaml");
  const research = { tags: { team: "research" } };
  const other = { payee: "other", resource: "https://other.example/" };
  const trades = [
    trade("1", { ...DATA, ...research, resource: GPU.resource }),
    trade("2", { ...research, amount: "1250000", reference: "0x01", lost: true }),
    trade("3", { ...other, ...research }),
    trade("4", other),
    trade("5", { ...research, direction: "in", payee: WALLET, payer: "ann", resource: "https://api.example.com/" }),
    trade("6", { ...other, ...research, direction: "in", payee: WALLET, payer: "ann" }),
    trade("7", { direction: null }),
  ];

  it("goes by the payee, then the host, then a tag, and never books income as a lower expense", async () => {
    const rows = await csvRows(month({ a: trades }, { ".trace/accounts.yaml": map }));
    const byReference = rows
      .filter(({ account }) => account !== "Assets:Agent")
      .map((row) => [row.reference, row.account]);
    expect(Object.fromEntries(byReference)).to.eql({
      "ref-1": "Expenses:Data",
      "0x01": "Expenses:Compute",
      "ref-3": "Expenses:Research",
      "ref-4": "Expenses:Agents",
      "ref-5": "Income:Api",
      "ref-6": "Income:Payments",
      "ref-7": "Expenses:Compute",
    });
  });

  it("names the line of a misspelt key, and of a name that the format would not take", async () => {
    const { run } = month({ a: trades }, { "map.yaml": "out:\n  hots: {}\naccounts:\n  expenses: agent costs\n" });
    const { status, stdout, stderr } = await run("report", "--format", "beancount", "--accounts", "map.yaml");
    expect([status, stdout]).to.eql([1, ""]);
    expect(stderr)
      .to.match(/map\.yaml:2:3.*did you mean "hosts"/)
      .and.match(/map\.yaml:4:13.*a Beancount account/);
  });

  it("docs/finance.md: the commands run, and give the entry shown", async () => {
    const cwd = appDir({ ...TEMPLATES, ".trace/accounts.yaml": map, ".trace/events/a.ndjson": ndjson(trades.flat()) });
    const { stdout } = await runShell(codeBlocks("docs/finance.md", "sh").join(""), { cwd });
    expect(stdout).to.match(/paid +3\.25 USDC +Base +3 payments +research/);
    const journal = readFileSync(join(cwd, "agents.journal"), "utf8").replace(/\(\w{20}\)/g, "(ID)");
    expect(journal).to.include(codeBlocks("docs/finance.md", "text")[0]);
  });
});
