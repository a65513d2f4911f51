import type { BalanceResponse, UsageBalanceReport } from "@axorum/client";
import { type Amount, type Entry, fitsBits, type Intent, totalsOf, USAGE_MOVES } from "../intent/contract.js";
import { rejection, unlawful } from "./rejection.js";
import type { Holding, World } from "./world.js";

/** Consumed, metered and billed: the order of USAGE_MOVES. */
type Chain = [bigint, bigint, bigint];

/** The balances of accounts and usages, and the laws that they keep whatever the policy. */
export class Books {
  readonly #holdings: Map<string, Holding>;
  readonly #balances: Map<string, bigint>;
  readonly #chains: Map<string, Chain>;

  constructor({ accounts, usages }: World) {
    this.#holdings = new Map([...accounts, ...usages].map((holding) => [holding.id, holding]));
    this.#balances = new Map(accounts.map(({ id, balance }) => [id, BigInt(balance ?? 0)]));
    this.#chains = new Map(usages.map(({ id }) => [id, [0n, 0n, 0n]]));
  }

  /** Throws if the intent breaks a law. Otherwise returns the function that posts all of it. */
  prepare(intent: Intent): () => void {
    const balances = this.#balancesAfter(intent.entries);
    const chains = this.#chainsAfter(intent);
    if (balances.size + chains.size === 0) throw unlawful("The intent has no entries and moves no usage.");
    if (![...balances.values(), ...[...chains.values()].flat()].every((total) => fitsBits(128, total))) {
      throw unlawful("A total would not fit in 128 bits.");
    }
    return () => {
      for (const [id, balance] of balances) this.#balances.set(id, balance);
      for (const [id, chain] of chains) this.#chains.set(id, chain);
    };
  }

  balance(account: string, party: string): BalanceResponse {
    if (this.#holdings.get(account)?.owner !== party) throw rejection(404, "unknown_account", "No such account.");
    return { account, balance: this.#balances.get(account) as bigint };
  }

  usage(usage: string, party: string): UsageBalanceReport {
    const holding = this.#holdings.get(usage);
    if (holding?.owner !== party) throw rejection(404, "unknown_usage", "No such usage balance.");
    const { currency } = holding;
    const [consumed, metered, billed] = this.#chains.get(usage) as Chain;
    const text = `In minor units of ${currency}, ${consumed} has been consumed, ${metered} metered and ${billed} billed.`;
    const headroom = { unmetered: consumed - metered, unbilled: metered - billed };
    return { usage, currency, consumed, metered, billed, ...headroom, reconciled: consumed === billed, text };
  }

  #balancesAfter(entries: readonly Entry[]): Map<string, bigint> {
    const [debits, credits] = [totalsOf(entries, "Debit"), totalsOf(entries, "Credit")];
    const after = new Map<string, bigint>();
    for (const { account, side, amount } of entries) {
      const [debited = 0n, credited = 0n] = [debits.get(amount.currency), credits.get(amount.currency)];
      if (debited !== credited) {
        throw unlawful(`The ${amount.currency} legs do not balance: ${debited} is debited and ${credited} credited.`);
      }
      const minor = this.#minorUnitsFor(account, amount);
      const before = after.get(account) ?? (this.#balances.get(account) as bigint);
      after.set(account, side === "Debit" ? before + minor : before - minor);
    }
    return after;
  }

  /** The three moves are judged together, so one intent may consume, meter and bill the same amount. */
  #chainsAfter(intent: Intent): Map<string, Chain> {
    const after = new Map<string, Chain>();
    for (const [link, key] of USAGE_MOVES.entries()) {
      const move = intent[key];
      if (!move) continue;
      const minor = this.#minorUnitsFor(move.usage, move.amount);
      const before = after.get(move.usage) ?? (this.#chains.get(move.usage) as Chain);
      after.set(move.usage, before.with(link, (before[link] as bigint) + minor) as Chain);
    }
    for (const [usage, chain] of after) {
      const breach = breachOf(chain);
      if (breach) throw unlawful(`Usage balance ${usage} would have ${breach}.`);
    }
    return after;
  }

  #minorUnitsFor(id: string, { minor, currency }: Amount): bigint {
    if (this.#holdings.get(id)?.currency === currency) return BigInt(minor);
    throw unlawful(`The ledger keeps no ${id} in ${currency}.`);
  }
}

function breachOf([consumed, metered, billed]: Chain): string | undefined {
  if (consumed < 0n || metered < 0n || billed < 0n) {
    return `a total below zero: ${consumed} consumed, ${metered} metered and ${billed} billed`;
  }
  if (metered > consumed) return `${metered} metered against ${consumed} consumed, which is phantom usage`;
  return billed > metered ? `${billed} billed against ${metered} metered, a bill with nothing to back it` : undefined;
}
