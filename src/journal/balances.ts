import type { BookView, Filter, Glossary, Unit } from "@haia-trace/book";
import { identityKey } from "@haia-trace/book/keys";
import { addDecimals, compareText, type Decimal, subtractDecimals, ZERO } from "@haia-trace/core/adapter";
import { negated, wholeUnits } from "./entry.js";

/** What an audit leaves in the book under "audited-balances", oldest first. Each balance is the chain's own. */
export interface Audit {
  wallet: string;
  network: string;
  asset: string;
  opening: { amount: string; at: string };
  closing: { amount: string; at: string };
}

/** A wallet's balances for a period, in whole units. */
export interface WalletBalances {
  wallet: string;
  unit: Unit;
  /** Before the period's first movement. */
  opening: Decimal;
  /** When the chain gave the balance that `opening` is worked out from. */
  openedAt: string;
  audited: { amount: Decimal; at: string };
  /** The audited balance, carried on to the end of its day or of the period. */
  closing: Decimal;
  /** What the chain held more than the book's movements explain. */
  unexplained: Decimal;
}

interface Period {
  since: number;
  until: number;
}

const DAY_MS = 86_400_000;
/** A payment is dated when it is signed and a balance by its block, so near an audit the two can be out of order. */
const IN_FLIGHT_MS = 60_000;

export async function readAudits(view: BookView): Promise<Audit[]> {
  return (await view.recall<Audit[]>("audited-balances")) ?? [];
}

/** For each wallet and asset that an audit closed in the period: from its first audit's opening to that closing. */
export async function walletBalances(view: BookView, filter: Filter, glossary: Glossary): Promise<WalletBalances[]> {
  const period = { since: new Date(filter.since ?? 0).getTime(), until: new Date(filter.until ?? 8.64e15).getTime() };
  const spans = new Map<string, { first: Audit; last?: Audit }>();
  for (const audit of await readAudits(view)) {
    const key = [identityKey(audit.wallet), audit.network, identityKey(audit.asset)].join();
    const span = spans.get(key) ?? { first: audit };
    const closedAt = Date.parse(audit.closing.at);
    if (closedAt >= period.since && closedAt <= period.until) span.last = audit;
    spans.set(key, span);
  }
  const balances: WalletBalances[] = [];
  for (const { first, last } of spans.values()) {
    const unit = glossary.unitOf(first.asset, first.network);
    if (last && unit.test === filter.test) balances.push(await balancesOf(view, unit, first, last, period));
  }
  return balances;
}

async function balancesOf(
  view: BookView,
  unit: Unit,
  first: Audit,
  last: Audit,
  period: Period,
): Promise<WalletBalances> {
  const flows = flowFilters(first.wallet, unit);
  const amountOf = (amount: string | undefined): Decimal => wholeUnits(amount, unit) ?? ZERO;
  const netUntil = async (until: number): Promise<Decimal> => {
    let net = ZERO;
    for (const { amount } of await view.totals({ ...flows.in, until })) net = addDecimals(net, amountOf(amount));
    for (const { amount } of await view.totals({ ...flows.out, until })) net = subtractDecimals(net, amountOf(amount));
    return net;
  };
  const atTheStart = subtractDecimals(amountOf(first.opening.amount), await netUntil(Date.parse(first.opening.at)));
  const byTheBook = async (time: number): Promise<Decimal> => addDecimals(atTheStart, await netUntil(time));

  const closedAt = Date.parse(last.closing.at);
  const audited = { amount: amountOf(last.closing.amount), at: last.closing.at };
  const gap = subtractDecimals(audited.amount, await byTheBook(closedAt));
  const unexplained = gap.units === 0n || (await isInFlight(view, flows, closedAt, gap)) ? ZERO : gap;
  const endOfDay = Math.min(closedAt - (closedAt % DAY_MS) + DAY_MS - 1, period.until);
  return {
    wallet: first.wallet,
    unit,
    opening: await byTheBook(period.since - 1),
    openedAt: first.opening.at,
    audited,
    closing: addDecimals(await byTheBook(endOfDay), unexplained),
    unexplained,
  };
}

type Flows = Record<"in" | "out", Filter>;

/** The movements that `Chart.post` puts in a wallet's account. */
function flowFilters(wallet: string, { asset, network }: Unit): Flows {
  const unit = { asset: asset ?? undefined, network: network ?? undefined };
  return { in: { ...unit, payee: wallet, money: "paid" }, out: { ...unit, payer: wallet, money: ["paid", "held"] } };
}

/** Whether the last few movements before the audit, or the first few after it, make up the gap exactly. */
async function isInFlight(view: BookView, flows: Flows, closedAt: number, gap: Decimal): Promise<boolean> {
  const before = await changesBetween(view, flows, closedAt - IN_FLIGHT_MS, closedAt);
  const after = await changesBetween(view, flows, closedAt + 1, closedAt + IN_FLIGHT_MS);
  return [before.reverse().map(negated), after].some((changes) => {
    let left = gap;
    return changes.some((change) => {
      left = subtractDecimals(left, change);
      return left.units === 0n;
    });
  });
}

async function changesBetween(view: BookView, flows: Flows, since: number, until: number): Promise<Decimal[]> {
  const changes: { at: string; change: Decimal }[] = [];
  for (const way of ["in", "out"] as const) {
    for await (const payment of view.payments({ ...flows[way], since, until })) {
      for (const { at, amount } of payment.movements) {
        const size = wholeUnits(amount, payment) ?? ZERO;
        changes.push({ at, change: way === "in" ? size : negated(size) });
      }
    }
  }
  return changes.sort((left, right) => compareText(left.at, right.at)).map(({ change }) => change);
}
