import type { Unit } from "@haia-trace/book";
import { formatDecimal, parseDecimal } from "@haia-trace/core/adapter";
import { safeLines } from "@haia-trace/kit";
import { type Options, stringify } from "csv-stringify/sync";

/** A string is text, whatever it looks like. `{ decimal }` is an exact amount that a spreadsheet should add up. */
export type Cell = string | number | boolean | null | undefined | { decimal: string | undefined };
export type CsvRecord<Column extends string> = Partial<Record<Column, Cell>>;

const BYTE_ORDER_MARK = "\ufeff";
const ROWS_A_PIECE = 500;
const DIGITS_A_SPREADSHEET_KEEPS = 15;
/** Excel spills a cell of more than 32,767 characters into a new row, where it could begin a formula. */
const LONGEST_CELL = 32_000;
// Some spreadsheets split at semicolons as well as commas, unless the cell is quoted.
const OPTIONS: Options = { record_delimiter: "\r\n", quote_record_delimiter: true, quoted_match: ";" };

// Where the list separator is a semicolon, Excel ignores our quotes and starts a cell after each one and each line.
const FORMULA_START = /(^|[;\n])(?=(?:[^\S\n]|")*[=+\-@＝＋－＠])/g;
const NUMERIC = String.raw`[\s.($]*\d[\d\s.,:/%)e+-]*`;
const MONTH_DATE = String.raw`(?:\d+[ /-]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[\d ,/-]*`;
const READ_AS_A_VALUE = new RegExp(`^(?:'|(?:${NUMERIC}|${MONTH_DATE}|true|false)$)`, "i");
/** Twelve digits are shown, and saved again, as 1.23457E+11. */
const SHOWN_AS_WRITTEN = /^(?:0|[1-9]\d{0,10}|\d{4}-\d\d-\d\d)$/;

/** CSV of any length, in pieces. Without the byte order mark, Excel would not read it as UTF-8. */
export async function* csvRecords<Column extends string>(
  columns: readonly Column[],
  records: Iterable<CsvRecord<Column>> | AsyncIterable<CsvRecord<Column>>,
): AsyncGenerator<string, void> {
  let batch = [columns.map(cellText)];
  let opening = BYTE_ORDER_MARK;
  for await (const record of records) {
    if (batch.push(columns.map((column) => cellText(record[column]))) < ROWS_A_PIECE) continue;
    yield opening + stringify(batch, OPTIONS);
    [batch, opening] = [[], ""];
  }
  yield opening + stringify(batch, OPTIONS);
}

/** `0.01` for 10000 units of USDC. Empty where no pack knows the asset: decimals are never guessed. */
export function wholeUnitsCell(amount: string | undefined, { decimals }: Unit): Cell {
  const exact = parseDecimal(amount);
  return { decimal: exact && decimals !== undefined ? formatDecimal(exact, decimals) : undefined };
}

function cellText(cell: Cell): string {
  if (typeof cell === "string") return asText(cell);
  if (cell === null || cell === undefined) return "";
  if (typeof cell !== "object") return String(cell);
  const { decimal = "" } = cell;
  const isKept = /^-?\d+(?:\.\d+)?$/.test(decimal) && significantDigits(decimal) <= DIGITS_A_SPREADSHEET_KEEPS;
  return isKept ? decimal : asText(decimal);
}

function significantDigits(decimal: string): number {
  return decimal.replace(/^[-0.]+|\./g, "").length;
}

/** A leading apostrophe stops a spreadsheet from running the text, rounding it or taking it for a date. */
function asText(text: string): string {
  const safe = safeLines(text);
  const isValue = READ_AS_A_VALUE.test(safe) && !SHOWN_AS_WRITTEN.test(safe);
  const inert = (isValue ? "'" : "") + safe.replace(FORMULA_START, "$1'");
  return inert.length > LONGEST_CELL ? `${inert.slice(0, LONGEST_CELL)}…` : inert;
}
