import { expect } from "chai";

/** RFC 4180, strictly: anything else fails the test. */
export function parseCsv(csv: string) {
  const text = csv.replace(/^\ufeff/, "");
  const rows: string[][] = [[]];
  let read = 0;
  for (const [whole, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    rows.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (end !== ",") rows.push([]);
    read += whole.length;
  }
  expect(read).to.equal(text.length);
  return rows.slice(0, -1);
}

export function csvRecordsIn(csv: string) {
  const [headings, ...rows] = parseCsv(csv);
  for (const row of rows) expect(row).to.have.lengthOf(headings.length);
  return rows.map((row) => Object.fromEntries(headings.map((heading, column) => [heading, row[column]])));
}
