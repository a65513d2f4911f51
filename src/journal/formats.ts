import { type Decimal, formatDecimal } from "@haia-trace/core/adapter";
import { safeText } from "@haia-trace/kit";
import { type CsvRecord, csvRecords } from "../export/csv.js";
import type { AccountSyntax } from "./account-map.js";
import { type Assertion, type Commodity, dayOf, type Entry, type JournalItem } from "./entry.js";

export interface JournalFormat {
  accountSyntax: AccountSyntax;
  /** Whether it can assert a balance. */
  hasBalances: boolean;
  write(items: AsyncIterable<JournalItem>): AsyncIterable<string>;
}

const DAY_MS = 86_400_000;

export const JOURNAL_FORMATS: Record<"journal" | "beancount" | "journal-csv", JournalFormat> = {
  journal: {
    accountSyntax: {
      pattern: /^[\p{L}\p{N}](?: ?[^\s;\p{C}])*$/u,
      description: "an account such as Expenses:Compute, with no semicolon and no two spaces together",
    },
    hasBalances: true,
    write: ledgerPieces,
  },
  beancount: {
    accountSyntax: {
      pattern: /^(?:Assets|Liabilities|Equity|Income|Expenses)(?::[\p{Lu}\d][\p{L}\d-]*)+$/u,
      description: "a Beancount account such as Expenses:Compute: each part starts with a capital and has no spaces",
    },
    hasBalances: true,
    write: beancountPieces,
  },
  "journal-csv": {
    accountSyntax: { pattern: /^\S.*$/, description: "an account's name or number" },
    hasBalances: false,
    write: (items) => csvRecords(CSV_COLUMNS, postingRows(items)),
  },
};

/** With every place of the commodity, since both programs infer how exact to be from the digits. */
function numberText(amount: Decimal, { decimals }: Commodity): string {
  const [whole, fraction = ""] = formatDecimal(amount).split(".");
  return decimals === 0 && fraction === "" ? `${whole}` : `${whole}.${fraction.padEnd(decimals, "0")}`;
}

function postings({ debit, credit, amount, commodity }: Entry, name: string): string {
  const text = `${numberText(amount, commodity)} ${name}`;
  return `    ${debit}  ${text}\n    ${credit}  -${text}\n\n`;
}

/** For hledger and Ledger. Accounts and commodities are declared where first used, so that strict checks pass. */
async function* ledgerPieces(items: AsyncIterable<JournalItem>): AsyncGenerator<string, void> {
  const declared = new Set<string>();
  const once = (directive: string, rest = ""): string => {
    if (declared.has(directive)) return "";
    declared.add(directive);
    return `${directive}\n${rest}\n`;
  };
  const declare = (commodity: Commodity, ...accounts: string[]): string => {
    const name = ledgerCommodity(commodity);
    // hledger needs the point to tell 1.000 from a thousand.
    const format = `    format 1000.${"0".repeat(commodity.decimals || 1)} ${name}\n`;
    return once(`commodity ${name}`, format) + accounts.map((account) => once(`account ${account}`)).join("");
  };
  for await (const item of items) {
    if ("comment" in item) yield commentLine(item.comment);
    else if ("entry" in item)
      yield declare(item.entry.commodity, item.entry.debit, item.entry.credit) + ledgerEntry(item.entry);
    else yield declare(item.assertion.commodity, item.assertion.account) + ledgerAssertion(item.assertion);
  }
}

function ledgerCommodity({ name }: Commodity): string {
  return /^[A-Z]+$/.test(name) ? name : `"${name}"`;
}

function ledgerEntry(entry: Entry): string {
  const { id, date, isCleared, party, memo, reference, commodity } = entry;
  const description = party === undefined ? ledgerText(memo) : `${ledgerText(party)} | ${ledgerText(memo)}`;
  const tag = reference === undefined ? "" : `    ; reference: ${ledgerTagValue(reference)}\n`;
  return `${date} ${isCleared ? "*" : "!"} (${id}) ${description}\n${tag}${postings(entry, ledgerCommodity(commodity))}`;
}

function ledgerAssertion({ date, account, amount, commodity, memo }: Assertion): string {
  const name = ledgerCommodity(commodity);
  return `${date} * ${ledgerText(memo)}\n    ${account}  0 ${name} = ${numberText(amount, commodity)} ${name}\n\n`;
}

/** A semicolon would start a comment, whose tags can change a date, and a bar would end the payee. */
function ledgerText(text: string): string {
  return safeText(text).replace(/[;|]/g, encodeURIComponent);
}

/** A comma would start another tag, and brackets another date. */
function ledgerTagValue(text: string): string {
  return safeText(text).replace(/[\s,;[\]]/g, encodeURIComponent);
}

function commentLine(text: string): string {
  return `; ${safeText(text, 1000)}\n\n`;
}

async function* beancountPieces(items: AsyncIterable<JournalItem>): AsyncGenerator<string, void> {
  // In place of `open` directives, which would clash with those of a ledger that includes this file.
  yield 'plugin "beancount.plugins.auto_accounts"\n\n';
  for await (const item of items) {
    if ("comment" in item) yield commentLine(item.comment);
    else yield "entry" in item ? beancountEntry(item.entry) : beancountAssertion(item.assertion);
  }
}

function beancountEntry(entry: Entry): string {
  const { id, date, isCleared, party, memo, reference, commodity } = entry;
  const description = party === undefined ? beancountText(memo) : `${beancountText(party)} ${beancountText(memo)}`;
  const metadata = `    id: "${id}"\n${reference === undefined ? "" : `    reference: ${beancountText(reference)}\n`}`;
  return `${date} ${isCleared ? "*" : "!"} ${description}\n${metadata}${postings(entry, commodity.name)}`;
}

/** Beancount checks a balance at the start of its day, and allows a unit of error unless told not to. */
function beancountAssertion({ date, account, amount, commodity, memo }: Assertion): string {
  const balance = `${numberText(amount, commodity)} ~ 0 ${commodity.name}`;
  return `${dayOf(Date.parse(date) + DAY_MS)} balance ${account}  ${balance}\n    memo: ${beancountText(memo)}\n\n`;
}

function beancountText(text: string): string {
  return `"${safeText(text).replace(/["\\]/g, "\\$&")}"`;
}

const CSV_COLUMNS = ["date", "account", "debit", "credit", "memo", "reference", "currency", "id"] as const;

async function* postingRows(
  items: AsyncIterable<JournalItem>,
): AsyncGenerator<CsvRecord<(typeof CSV_COLUMNS)[number]>, void> {
  for await (const item of items) {
    if (!("entry" in item)) continue;
    const { id, date, party, reference, debit, credit, amount, commodity } = item.entry;
    const memo = party === undefined ? item.entry.memo : `${party} | ${item.entry.memo}`;
    const [cell, currency] = [{ decimal: formatDecimal(amount) }, commodity.name];
    yield { date, account: debit, debit: cell, memo, reference, currency, id };
    yield { date, account: credit, credit: cell, memo, reference, currency, id };
  }
}
