import type { Unit } from "@haia-trace/book";
import { identityKey } from "@haia-trace/book/keys";
import { type Commodity, stableId } from "./entry.js";

/** Any text as one level of an account's name: `Base Sepolia` is `Base-Sepolia`. */
export function accountLevel(text: string): string {
  const words = (text.match(/[A-Za-z0-9]+/g) ?? ["X"]).join("-").slice(0, 66);
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** `accountLevel`, with a digest wherever that changes the name, so that two parties never share an account. */
export function partyLevel(party: string): string {
  const key = identityKey(party);
  const level = accountLevel(key);
  return level === key ? level : `${level}-${stableId(key).slice(0, 8)}`;
}

/**
 * `USDC` or `TEST-USDC`. An asset that no pack knows stays in its raw units, as `UNITS-GOLD-1A2B3C`, since "EUR" could
 * mean cents. A name that had to be changed gets a digest, so that it stands for one asset.
 */
export function commodityOf({ asset, network, template, symbol, decimals = 0, test }: Unit): Commodity {
  const prefix = test ? "TEST-" : "";
  if (symbol !== undefined && /^[A-Z][A-Z0-9]{1,15}$/.test(symbol)) return { name: prefix + symbol, decimals };
  const letters = (symbol ?? asset ?? template ?? "")
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, "")
    .slice(0, 6);
  const digest = symbol === undefined ? stableId(asset && identityKey(asset), network, template) : stableId(symbol);
  const stem = symbol === undefined ? `UNITS-${letters}` : letters.replace(/^(?![A-Z])/, "X");
  return { name: `${prefix}${stem}-${digest.slice(0, 6).toUpperCase()}`, decimals };
}
