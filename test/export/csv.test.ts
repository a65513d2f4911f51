import { expect } from "chai";
import fc from "fast-check";
import { csvRecords } from "../../dist/export/csv.js";
import { SEED } from "../support/arbitraries.js";
import { buyerPayment } from "../support/events.js";
import { project } from "../support/projects.js";
import { csvRecordsIn, parseCsv } from "./read-csv.js";
import { HUGE, order, shopWith } from "./shop.js";

async function exported({ run }: ReturnType<typeof project>) {
  return csvRecordsIn((await run("receipt", "export", "--format", "csv")).stdout);
}

async function csvOf(columns: string[], records: object[]) {
  let csv = "";
  for await (const piece of csvRecords(columns, records)) csv += piece;
  expect(csv[0]).to.equal("\ufeff");
  return parseCsv(csv);
}

const written = async (...cells) => (await csvOf(Object.keys(cells), [cells]))[1];

describe("CSV", () => {
  it("neutralises formulas, even behind spaces or a semicolon", async () => {
    const formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "＝1"];
    expect(await written(...formulas)).to.eql(formulas.map((formula) => `'${formula}`));
    expect(await written("a;=1", "a\n=1", "\t=1", "\r=1")).to.eql(["a;'=1", "a\n'=1", "\\u0009=1", "\\u000d=1"]);
  });

  it("marks text that a spreadsheet would turn into another value", async () => {
    const values = ["007", "1e5", "1798909183386", "1-2", "1.10", "Mar-1", "TRUE", "'quoted"];
    expect(await written(...values)).to.eql(values.map((value) => `'${value}`));
    const plain = ["42", "2026-12-01", "2026-12-01T09:00:00.000Z", "0xAb", "market-1", 'café, "x"'];
    expect(await written(...plain)).to.eql(plain);
  });

  it("leaves an amount a number only if a spreadsheet keeps all its digits", async () => {
    const amounts = [
      "-5.5",
      "999999999999999",
      "0.000000000000000001",
      "1000000000000001",
      `-${HUGE}`,
      "=1",
      undefined,
    ];
    expect(await written(...amounts.map((decimal) => ({ decimal })))).to.eql([
      ...amounts.slice(0, 3),
      ...amounts.slice(3, 6).map((amount) => `'${amount}`),
      "",
    ]);
  });

  it("cuts a cell that Excel would spill into the next row", async () => {
    expect((await written("x".repeat(40_000)))[0]).to.have.lengthOf(32_001);
  });

  it("has one heading row and every row, at any length", async () => {
    for (const length of [0, 498, 499, 500, 1234]) {
      const rows = Array.from({ length }, (_, row) => ({ n: String(row) }));
      expect(await csvOf(["n"], rows)).to.eql([["n"], ...rows.map(({ n }) => [n])]);
    }
  });

  it("keeps any text in its own cell, and starts no formula with it", async () => {
    const text = fc.string({ unit: fc.constantFrom(..."=+-@\"',; \t\r\na1\u00a0") });
    const property = fc.asyncProperty(text, text, async (left, right) => {
      const cells = await written(left, right);
      expect(cells).to.have.lengthOf(2);
      for (const part of cells.flatMap((cell) => cell.split(/[;\n]/))) expect(part).not.to.match(/^[\s"]*[=+\-@]/);
    });
    await fc.assert(property, SEED);
  });
});

describe("receipt export --format csv", () => {
  it("gives a row for each receipt, with a value where a pack knows the asset", async () => {
    const buyer = project({ day: [...buyerPayment("a"), ...buyerPayment("b", "lost")] });
    await buyer.run("build");
    const [paid, lost] = await exported(buyer);
    expect(paid).to.include({
      run: "day",
      operation: "a",
      amount: "10000",
      value: "0.01",
      symbol: "USDC",
      test: "true",
    });
    expect(lost).to.include({ completeness: "partial", money_state: "unknown", missing: "settlement" });
  });

  it("keeps a long amount and a hostile id as text", async () => {
    const shop = shopWith(order('=HYPERLINK("x")', { amount: HUGE, payee: "@evil" }));
    expect((await exported(shop))[0]).to.include({
      operation: `'=HYPERLINK("x")`,
      amount: `'${HUGE}`,
      payee: "'@evil",
      value: "",
      money_state: "paid",
    });
  });
});
