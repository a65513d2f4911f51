import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { csvPieces } from "../../dist/export/csv.js";
import { SEED } from "../support/arbitraries.js";
import { buyerPayment } from "../support/events.js";
import { project } from "../support/projects.js";
import { builtShop, HUGE, order } from "./shop.js";

/** RFC 4180, strictly: anything else fails the test. */
function parse(csv: string) {
  expect(csv[0]).to.equal("\ufeff");
  const rows: string[][] = [[]];
  let read = 1;
  for (const [whole, quoted, plain, end] of csv.slice(1).matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    rows.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (end !== ",") rows.push([]);
    read += whole.length;
  }
  expect(read).to.equal(csv.length);
  return rows.slice(0, -1);
}

async function exported({ cwd, run }: ReturnType<typeof project>) {
  await run("receipt", "export", "--format", "csv", "--out", "out");
  const [headings, ...rows] = parse(readFileSync(join(cwd, "out"), "utf8"));
  return rows.map((row) => Object.fromEntries(headings.map((heading, column) => [heading, row[column]])));
}

const written = (...cells) => parse([...csvPieces(["h"], [cells])].join(""))[1];

describe("CSV", () => {
  it("neutralises formulas, even behind spaces or a semicolon", () => {
    const formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "＝1"];
    expect(written(...formulas)).to.eql(formulas.map((formula) => `'${formula}`));
    expect(written("a;=1", "a\n=1", "\t=1", "\r=1")).to.eql(["a;'=1", "a\n'=1", "\\u0009=1", "\\u000d=1"]);
  });

  it("marks text that a spreadsheet would turn into another value", () => {
    const values = ["007", "1e5", "1798909183386", "1-2", "1.10", "Mar-1", "TRUE", "'quoted"];
    expect(written(...values)).to.eql(values.map((value) => `'${value}`));
    const plain = ["42", "2026-12-01", "2026-12-01T09:00:00.000Z", "0xAb", "market-1", 'café, "x"'];
    expect(written(...plain)).to.eql(plain);
  });

  it("leaves an amount a number only if a spreadsheet keeps all its digits", () => {
    const amounts = [
      "-5.5",
      "999999999999999",
      "0.000000000000000001",
      "1000000000000001",
      `-${HUGE}`,
      "=1",
      undefined,
    ];
    expect(written(...amounts.map((decimal) => ({ decimal })))).to.eql([
      ...amounts.slice(0, 3),
      ...amounts.slice(3, 6).map((amount) => `'${amount}`),
      "",
    ]);
  });

  it("cuts a cell that Excel would spill into the next row", () => {
    expect(written("x".repeat(40_000))[0]).to.have.lengthOf(32_001);
  });

  it("has one heading row and every row, at any length", () => {
    for (const length of [0, 498, 499, 500, 1234]) {
      const rows = Array.from({ length }, (_, row) => [String(row)]);
      expect(parse([...csvPieces(["n"], rows)].join(""))).to.eql([["n"], ...rows]);
    }
  });

  it("keeps any text in its own cell, and starts no formula with it", () => {
    const text = fc.string({ unit: fc.constantFrom(..."=+-@\"',; \t\r\na1\u00a0") });
    const property = fc.property(text, text, (left, right) => {
      const cells = written(left, right);
      expect(cells).to.have.lengthOf(2);
      for (const part of cells.flatMap((cell) => cell.split(/[;\n]/))) expect(part).not.to.match(/^[\s"]*[=+\-@]/);
    });
    fc.assert(property, SEED);
  });
});

describe("receipt export --format csv", () => {
  it("gives a row for each receipt, with a value where a pack knows the asset", async () => {
    const buyer = project({ day: [...buyerPayment("a"), ...buyerPayment("b", "lost")] });
    await buyer.run("build");
    const [paid, lost] = await exported(buyer);
    expect(paid).to.include({ run: "day", operation: "a", amount: "10000", value: "0.01", symbol: "USDC" });
    expect(lost).to.include({ completeness: "partial", money_state: "unknown", missing: "settlement" });
  });

  it("keeps a long amount and a hostile id as text", async () => {
    const shop = await builtShop(order('=HYPERLINK("x")', { amount: HUGE, payee: "@evil" }));
    expect((await exported(shop))[0]).to.include({
      operation: `'=HYPERLINK("x")`,
      amount: `'${HUGE}`,
      payee: "'@evil",
      value: "",
      money_state: "paid",
    });
  });
});
