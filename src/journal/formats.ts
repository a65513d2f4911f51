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
  const [accounts, placesOf] = [new Set<string>(), new Map<string, number>()];
  const declareAccount = (account: string): string => {
    if (accounts.has(account)) return "";
    accounts.add(account);
    return `account ${account}\n\n`;
  };
  // Reports round to the declared places, so an amount with more declares them again. The point tells 1.000 from 1,000.
  const declareCommodity = ({ commodity, amount }: Entry | Assertion): string => {
    const places = Math.max(commodity.decimals, amount.scale, 1);
    if (places <= (placesOf.get(commodity.name) ?? 0)) return "";
    placesOf.set(commodity.name, places);
    const name = ledgerCommodity(commodity);
    return `commodity ${name}\n    format 1000.${"0".repeat(places)} ${name}\n\n`;
  };
  yield "tag reference\n\n";
  for await (const item of items) {
    if ("comment" in item) {
      yield commentLine(item.comment);
    } else if ("entry" in item) {
      const { entry } = item;
      yield declareCommodity(entry) + declareAccount(entry.debit) + declareAccount(entry.credit) + ledgerEntry(entry);
    } else {
      const { assertion } = item;
      yield declareCommodity(assertion) + declareAccount(assertion.account) + ledgerAssertion(assertion);
    }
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
