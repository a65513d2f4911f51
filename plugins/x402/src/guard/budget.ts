import type { Glossary, Unit } from "@haia-trace/book";
import { type Decimal, decimalText, isRecord, parseDecimal, spellingHint, ZERO } from "@haia-trace/core/adapter";
import { oneSpelling } from "../chain/spelling.js";
import { networkIdOf } from "../wire/networks.js";
import { invalidOption } from "./error.js";

export interface Budget {
  /** In whole units, such as "2.50". */
  limit: string;
  /** A symbol that a pack lists, or with `decimals` a token's address. */
  asset: string;
  decimals?: number;
  /** Periods are in UTC. */
  per: "hour" | "day" | "month" | "total";
  /** Gives each payee, host or value of a tag the whole limit. */
  by?: "payee" | "host" | `tag:${string}`;
}

/** A payment, as far as budgets care. */
export interface Charge {
  /** In the asset's smallest units. */
  amount: string;
  unit: Unit;
  payee: string;
  host: string;
  tags: Record<string, string>;
  /** In epoch milliseconds. */
  at: number;
}

const FIELDS = ["limit", "asset", "decimals", "per", "by"];
const PERIODS: readonly unknown[] = ["hour", "day", "month", "total"];
const ADDRESS = /^(?:0x[\da-fA-F]{40}|[1-9A-HJ-NP-Za-km-z]{32,44})$/;
const MOST_DECIMALS = 77;

export function checkedBudget(given: Budget, name: string, glossary: Glossary): Budget {
  if (!isRecord(given))
    throw invalidOption(`${name} must be an object such as { limit: "5", asset: "USDC", per: "day" }`);
  const stray = Object.keys(given).find((field) => !FIELDS.includes(field));
  if (stray !== undefined) throw invalidOption(`${name} has no field "${stray}"${spellingHint(stray, FIELDS)}`);
  const { asset, decimals, per, by } = given;
  const limit = decimalText(given.limit);
  if (limit === undefined || limit.startsWith("-")) {
    throw invalidOption(`the limit of ${name} must be an amount in whole units, such as "2.50"`);
  }
  if (!PERIODS.includes(per)) throw invalidOption(`${name} must be per "hour", "day", "month" or "total"`);
  if (by !== undefined && !(typeof by === "string" && /^(?:payee|host|tag:\S(?:.*\S)?)$/.test(by))) {
    throw invalidOption(`${name} can be by "payee", "host" or "tag:NAME" only`);
  }
  const isKnown =
    decimals === undefined
      ? glossary.unitsNamed(asset).some(isOnChain)
      : ADDRESS.test(asset) && Number.isInteger(decimals) && decimals >= 0 && decimals <= MOST_DECIMALS;
  if (!isKnown || typeof asset !== "string") {
    throw invalidOption(`the asset of ${name} must be a listed symbol such as "USDC", or an address with its decimals`);
  }
  return { limit, asset, decimals, per, by };
}

/** A ledger's entries have symbols too, and a permit's would be counted beside its payment. */
function isOnChain({ network }: Unit): boolean {
  return networkIdOf(network) !== undefined;
}

export function covers({ asset, decimals }: Budget, unit: Unit): boolean {
  if (decimals !== undefined) return oneSpelling(unit.asset ?? "") === oneSpelling(asset);
  return unit.symbol === asset && isOnChain(unit);
}

/** For an amount that the budget covers. One symbol may have other decimals on another network. */
export function inWholeUnits(budget: Budget, { amount, unit }: Pick<Charge, "amount" | "unit">): Decimal {
  const { units, scale } = parseDecimal(amount) ?? ZERO;
  return { units, scale: scale + (unit.decimals ?? budget.decimals ?? 0) };
}

/** Whose share of the budget a charge is. All that lack the budget's tag have one share between them. */
export function shareOf({ by }: Budget, { payee, host, tags }: Charge): string | null {
  if (by === undefined) return null;
  if (by === "payee") return oneSpelling(payee);
  if (by === "host") return host;
  const tag = by.slice("tag:".length);
  return Object.hasOwn(tags, tag) ? (tags[tag] as string) : null;
}

/** The period that holds a moment, in epoch milliseconds. A total has neither end. */
export function periodAt({ per }: Budget, at: number): { start?: number; end?: number } {
  const time = new Date(at);
  const [year, month, day, hour] = [time.getUTCFullYear(), time.getUTCMonth(), time.getUTCDate(), time.getUTCHours()];
  if (per === "month") return { start: Date.UTC(year, month), end: Date.UTC(year, month + 1) };
  if (per === "day") return { start: Date.UTC(year, month, day), end: Date.UTC(year, month, day + 1) };
  return per === "hour" ? { start: Date.UTC(year, month, day, hour), end: Date.UTC(year, month, day, hour + 1) } : {};
}

/** Such as "5 USDC a day for each payee". */
export function budgetText({ limit, asset, per, by }: Budget): string {
  const period = { hour: "an hour", day: "a day", month: "a month", total: "in total" }[per];
  return `${limit} ${asset} ${period}${by ? ` for each ${by.replace("tag:", "")}` : ""}`;
}
