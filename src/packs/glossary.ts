import { comparisonKey } from "@haia-trace/core/internal";

export interface Asset {
  asset: string;
  /** Every name of the network that it is on. Without this, the asset is the same everywhere. */
  networks?: string[];
  symbol: string;
  decimals: number;
}

export interface EventWording {
  meaning: string;
  /** Payload paths that say why it happened, shown with a fault. */
  reason?: string[];
}

/** What packs know that helps a person read a receipt. The store keeps a copy, so reading needs no pack. */
export interface Glossary {
  events: Record<string, EventWording>;
  assets: Asset[];
}

/** Undefined if no pack knows the asset on that network, or if two disagree about it. */
export function findAsset(assets: readonly Asset[], asset?: string, network?: string): Asset | undefined {
  if (asset === undefined) return undefined;
  const key = comparisonKey(asset);
  const [first, ...others] = assets.filter(
    (known) => (!known.networks || known.networks.includes(network ?? "")) && comparisonKey(known.asset) === key,
  );
  return others.every(({ decimals }) => decimals === first?.decimals) ? first : undefined;
}

export function wordingOf(glossary: Glossary, eventType: string): EventWording | undefined {
  return Object.hasOwn(glossary.events, eventType) ? glossary.events[eventType] : undefined;
}
