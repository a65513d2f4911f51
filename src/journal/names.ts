import type { Glossary, Unit } from "@haia-trace/book";
import { type Commodity, stableId } from "./entry.js";

/** `0x` hex is the same in either case. Any other name of a party is exact. */
export function partyKey(party: string): string {
  return /^0x[\da-f]+$/i.test(party) ? party.toLowerCase() : party;
}

/** Any text as one level of an account's name: `Base Sepolia` is `Base-Sepolia`. */
export function accountLevel(text: string): string {
  const words = (text.match(/[A-Za-z0-9]+/g) ?? ["X"]).join("-").slice(0, 66);
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** `accountLevel`, with a digest wherever that changes the name, so that two parties never share an account. */
export function partyLevel(party: string): string {
  const key = partyKey(party);
  const level = accountLevel(key);
  return level === key ? level : `${level}-${stableId(key).slice(0, 8)}`;
}

/**
 * `USDC` or `TEST-USDC`. An asset that no pack knows stays in its raw units, as `UNITS-GOLD-1A2B3C`: "EUR" could mean
 * cents. A name gets a digest wherever it would otherwise stand for two assets.
 */
export function commodityOf(unit: Unit, glossary: Glossary): Commodity {
  const { asset, network, template, symbol, decimals, test } = unit;
  const letters = (symbol ?? asset ?? template ?? "").toUpperCase().replace(/[^A-Z0-9]/g, "");
  const isPlain =
    symbol !== undefined && symbol === letters && /^[A-Z]\w{1,15}$/.test(symbol) && !hasNamesake(unit, glossary);
  const parts = [
    test && "TEST",
    decimals === undefined ? "UNITS" : !/^[A-Z]/.test(letters) && "X",
    isPlain ? letters : letters.slice(0, 6),
    !isPlain &&
      stableId(asset && partyKey(asset), network, template)
        .slice(0, 6)
        .toUpperCase(),
  ];
  return { name: parts.filter(Boolean).join("-"), decimals: decimals ?? 0 };
}

function hasNamesake({ symbol = "", asset, network }: Unit, glossary: Glossary): boolean {
  const key = partyKey(asset ?? "");
  return glossary.unitsNamed(symbol).some((other) => other.network === network && partyKey(other.asset ?? "") !== key);
}
