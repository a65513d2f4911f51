import { hash } from "node:crypto";
import type { Unit } from "@haia-trace/book";
import { type Decimal, parseDecimal } from "@haia-trace/core/adapter";

/** A unit, under a name that hledger, Ledger and Beancount all take. */
export interface Commodity {
  name: string;
  /** How many places its amounts are written with. */
  decimals: number;
}

/** One amount, taken from one account and put in another. Its text is not yet escaped. */
export interface Entry {
  id: string;
  /** A UTC day. */
  date: string;
  /** An independent witness confirms it. */
  isCleared: boolean;
  /** Who the money went to or came from. */
  party?: string;
  memo: string;
  reference?: string;
  debit: string;
  credit: string;
  /** In whole units, such as 0.01 USDC, and never negative. */
  amount: Decimal;
  commodity: Commodity;
}

/** What an account must hold at the end of a day. */
export interface Assertion {
  date: string;
  account: string;
  amount: Decimal;
  commodity: Commodity;
  memo: string;
}

export type JournalItem = { entry: Entry } | { assertion: Assertion } | { comment: string };

export function stableId(...parts: (string | number | null | undefined)[]): string {
  return hash("sha256", parts.join("\n")).slice(0, 20);
}

export function dayOf(time: string | number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function wholeUnits(amount: string | undefined, { decimals = 0 }: Unit): Decimal | undefined {
  const exact = parseDecimal(amount);
  return exact && { units: exact.units, scale: exact.scale + decimals };
}

export function negated({ units, scale }: Decimal): Decimal {
  return { units: -units, scale };
}

/** Turns an entry with a negative amount round, since a debit column takes no sign. */
export function withoutSign(entry: Entry): Entry {
  const { amount, debit, credit } = entry;
  return amount.units < 0n ? { ...entry, amount: negated(amount), debit: credit, credit: debit } : entry;
}
