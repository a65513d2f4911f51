export interface Amount {
  /** Whole minor units, as decimal text. */
  minor: string;
  currency: string;
}

export interface Entry {
  account: string;
  side: "Debit" | "Credit";
  amount: Amount;
}

export interface UsageMove {
  usage: string;
  /** Signed: a negative move is a correction. */
  amount: Amount;
}

/** Has exactly one key. */
export interface Binding {
  Text?: string;
  Int?: string | number;
  Bool?: boolean;
  Amount?: Amount;
  Party?: string;
  Role?: string;
  Tick?: string | number;
  Action?: string;
  SetRef?: string;
}

export const USAGE_MOVES = ["consume_usage", "meter_usage", "bill_usage"] as const;

/** What an agent proposes. Who proposes it comes from the settings alone. */
export interface Intent extends Partial<Record<(typeof USAGE_MOVES)[number], UsageMove>> {
  action: string;
  bindings?: Record<string, Binding>;
  entries: Entry[];
  justification: string;
  evidence?: string[];
  /** The idempotency key. Give it to retry; leave it out for a new intent. */
  transaction?: string;
  /** A second payment is meant, though an earlier intent was just like it. */
  new?: boolean;
  fulfills?: string[];
  rail?: string;
}

/** The sum of one side of the entries, by currency. */
export function totalsOf(entries: readonly Entry[], side: Entry["side"]): Map<string, bigint> {
  const totals = new Map<string, bigint>();
  for (const { amount } of entries.filter((entry) => entry.side === side)) {
    totals.set(amount.currency, (totals.get(amount.currency) ?? 0n) + BigInt(amount.minor));
  }
  return totals;
}

export function fitsBits(bits: number, value: bigint): boolean {
  return BigInt.asIntN(bits, value) === value;
}
