import { formatDecimal, parseDecimal } from "@haia-trace/core/adapter";
import { safeText } from "@haia-trace/core/text";
import type { Address } from "./address.js";
import type { Flow, Source } from "./contract.js";
import { referencesOf } from "./list.js";
import { flowsIn, orderedGroups, unpaidAmong } from "./overview.js";

type Download = (source: Source, address: Address) => AsyncGenerator<string, void>;
type Cell = string | number | boolean | null | undefined;

/** Each list in full, as lines of text. */
export const DOWNLOADS = {
  "payments.csv": paymentLines,
  "groups.csv": groupLines,
  "challenges.csv": challengeLines,
  "references.txt": referenceLines,
} satisfies Record<string, Download>;
export type DownloadName = keyof typeof DOWNLOADS;

const MONEY_COLUMNS = ["direction", "test", "state", "amount", "symbol", "asset", "network"];
/** Without it, Excel reads UTF-8 as the local code page. */
const BYTE_ORDER_MARK = "\ufeff";

/** A line for each movement, so that the amounts add up to the list's totals. */
async function* paymentLines(source: Source, address: Address): AsyncGenerator<string, void> {
  const facts = ["payee", "payer", "host", "resource", "reference", "operation", "tags", "findings", "reasons"];
  yield headerLine(["at", ...MONEY_COLUMNS, "verified", ...facts]);
  for await (const row of source.rows(address)) {
    const { host, resource, receipts, findings } = row;
    const tags = Object.entries(row.tags).map((tag) => tag.join("="));
    const lists = [tags, findings.map(({ kind }) => kind), findings.map(({ reason }) => reason)];
    for (const { at, state, amount, verified, payee, payer, reference = row.reference } of row.movements) {
      const parties = [payee, payer, host, resource, reference, receipts[0]?.operation];
      yield csvLine([
        at,
        ...moneyCells(row, state, amount),
        verified,
        ...parties,
        ...lists.map((list) => list.join("; ")),
      ]);
    }
  }
}

async function* groupLines(source: Source, address: Address): AsyncGenerator<string, void> {
  const by = address.by ?? (await source.about()).by;
  const { groups } = await source.figures(address, by);
  yield headerLine([by, ...MONEY_COLUMNS, "count", "verified", "without_amount"]);
  for (const flow of flowsIn(groups)) {
    for (const { key, state, amount, count, verified, without_amount } of orderedGroups(flow.sums, by).flatMap(
      ({ sums }) => sums,
    )) {
      const known = without_amount < count ? amount : undefined;
      yield csvLine([key, ...moneyCells(flow, state, known), count, verified, without_amount]);
    }
  }
}

async function* challengeLines(source: Source, address: Address): AsyncGenerator<string, void> {
  yield headerLine(["resource", "challenges", "answered", "unpaid"]);
  for (const { resource, challenges, answered, unpaid } of unpaidAmong(await source.challenges(address))) {
    yield csvLine([resource, challenges, answered, unpaid]);
  }
}

async function* referenceLines(source: Source, address: Address): AsyncGenerator<string, void> {
  for await (const row of source.rows(address)) {
    for (const reference of referencesOf(row)) yield `${inert(reference)}\n`;
  }
}

/** An amount is in whole tokens where there is a symbol, and in the events' own units where there is none. */
function moneyCells({ direction, unit }: Flow, state: string, amount?: string): Cell[] {
  const exact = parseDecimal(amount);
  const symbol = unit.symbol && (unit.test ? `test ${unit.symbol}` : unit.symbol);
  return [direction, unit.test, state, exact && formatDecimal(exact, unit.decimals), symbol, unit.asset, unit.network];
}

function headerLine(names: readonly string[]): string {
  return BYTE_ORDER_MARK + csvLine(names);
}

function csvLine(cells: readonly Cell[]): string {
  const texts = cells.map((cell) => inert(String(cell ?? "")));
  return `${texts.map((text) => (/[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)).join(",")}\r\n`;
}

/** One line that a spreadsheet will not run as a formula. */
function inert(text: string): string {
  const line = safeText(text, Infinity);
  return /^\s*[-=+@＝＋－＠]/.test(line) && !parseDecimal(line) ? `'${line}` : line;
}
