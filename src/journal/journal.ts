import type { BookView, Filter, Glossary, Grouping } from "@haia-trace/book";
import { compareText, formatDecimal } from "@haia-trace/core/adapter";
import { counted, safeText, warn } from "@haia-trace/kit";
import { conditionTexts } from "../filters/wording.js";
import { readAccountMap } from "./account-map.js";
import { readAudits, type WalletBalances, walletBalances } from "./balances.js";
import { Chart } from "./chart.js";
import { dailySums, entriesInDateOrder, type Gaps } from "./entries.js";
import { dayOf, type JournalItem, stableId, withoutSign } from "./entry.js";
import { JOURNAL_FORMATS } from "./formats.js";

export interface JournalOptions {
  format: keyof typeof JOURNAL_FORMATS;
  filter: Filter;
  by?: Grouping;
  glossary: Glossary;
  dir: string;
  /** The path of the account map. */
  accounts?: string;
  balances?: boolean;
}

/** A double-entry journal of the movements that pass the filter. Test money is left out unless the filter asks for it. */
export async function journalPieces(view: BookView, options: JournalOptions): Promise<AsyncIterable<string>> {
  const { glossary, by } = options;
  const format = JOURNAL_FORMATS[options.format];
  const filter = { test: false, ...options.filter };
  const map = readAccountMap(options.accounts, options.dir, format.accountSyntax);
  const auditedWallets = (await readAudits(view)).map(({ wallet }) => wallet);
  const chart = new Chart(map, glossary, auditedWallets);

  // A balance holds only over all of a wallet's movements.
  const { since, until, test, ...narrowing } = filter;
  const hasBalances = format.hasBalances && options.balances !== false && Object.keys(narrowing).length === 0;
  const balances = hasBalances ? await walletBalances(view, filter, glossary) : [];

  async function* items(): AsyncGenerator<JournalItem, void> {
    const period = [since !== undefined && `since ${isoTime(since)}`, until !== undefined && `until ${isoTime(until)}`];
    yield { comment: `Written by haia-trace: ${[...conditionTexts(filter), ...period].filter(Boolean).join(", ")}.` };
    for (const warning of (await view.caveats(filter.run)).warnings) yield { comment: `Warning: ${warning}` };
    if (options.filter.test === undefined) yield* testMoneyNotice(view, filter);
    yield* openingEntries(view, filter, balances, chart);
    const gaps = { withoutAmount: 0, withoutDirection: 0 };
    const entries = entriesInDateOrder(view.payments(filter), chart, gaps);
    // hledger and Beancount check an assertion at its date, but Ledger at its place in the file.
    const pending = balances.sort((left, right) => compareText(left.audited.at, right.audited.at));
    for await (const entry of by === "day" ? dailySums(entries) : entries) {
      while (pending[0] && dayOf(pending[0].audited.at) < entry.date) {
        yield* closingAssertion(pending.shift() as WalletBalances, chart);
      }
      yield { entry };
    }
    for (const wallet of pending) yield* closingAssertion(wallet, chart);
    yield* gapNotices(gaps, chart);
  }
  return format.write(items());
}

function isoTime(time: number | string): string {
  return new Date(time).toISOString();
}

/** Said on stderr and in the file, which travels alone. */
function notice(text: string): JournalItem {
  warn(safeText(text, 1000));
  return { comment: `Warning: ${text}` };
}

async function* testMoneyNotice(view: BookView, filter: Filter): AsyncGenerator<JournalItem, void> {
  const { payments } = await view.extent({ ...filter, test: true });
  if (payments > 0) yield notice(`test money is left out (${counted(payments, "payment")}). --test gives its journal.`);
}

function* gapNotices({ withoutAmount, withoutDirection }: Gaps, chart: Chart): Generator<JournalItem, void> {
  if (withoutAmount > 0)
    yield notice(`${counted(withoutAmount, "payment has", "payments have")} no known amount, and so no entry.`);
  if (withoutDirection > 0) {
    yield notice(
      `${counted(withoutDirection, "payment has", "payments have")} no direction, and went to ${chart.account("others")}. ` +
        "Give the template a `money.direction`, or list your wallets in the account map.",
    );
  }
}

async function* openingEntries(
  view: BookView,
  filter: Filter,
  balances: readonly WalletBalances[],
  chart: Chart,
): AsyncGenerator<JournalItem, void> {
  if (balances.length === 0) return;
  const { first } = await view.extent(filter);
  for (const { wallet, unit, opening, openedAt } of balances) {
    if (opening.units === 0n) continue;
    const date = dayOf(filter.since ?? Math.min(Date.parse(openedAt), Date.parse(first ?? openedAt)));
    const [debit, commodity] = [chart.wallet(wallet, unit.network), chart.commodity(unit)];
    const entry = {
      id: stableId("opening", wallet, unit.asset, unit.network, date),
      date,
      isCleared: true,
      memo: `Opening balance, from the chain's at ${openedAt}`,
      debit,
      credit: chart.account("opening"),
      amount: opening,
      commodity,
    };
    yield { entry: withoutSign(entry) };
  }
}

function* closingAssertion(balances: WalletBalances, chart: Chart): Generator<JournalItem, void> {
  const { wallet, unit, audited, closing, unexplained } = balances;
  const [account, commodity] = [chart.wallet(wallet, unit.network), chart.commodity(unit)];
  if (chart.isShared(account)) {
    yield notice(`${account} holds several wallets or networks, so the audited balance of ${wallet} is not asserted.`);
    return;
  }
  if (unexplained.units !== 0n) {
    yield notice(
      `the chain's balance of ${wallet} differs from the entries by ${formatDecimal(unexplained)} ${commodity.name}, ` +
        "so its assertion fails. Audit the wallet again, or leave balances out with --no-balances.",
    );
  }
  const memo = `Audited balance: ${formatDecimal(audited.amount)} ${commodity.name} at ${audited.at}`;
  yield { assertion: { date: dayOf(audited.at), account, amount: closing, commodity, memo } };
}
