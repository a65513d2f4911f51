import type { FieldValue } from "@haia-trace/core";

export interface Asset {
  asset: string;
  /** Every name of the network that it is on. Without this, the asset is the same everywhere. */
  networks?: string[];
  symbol: string;
  decimals: number;
  test?: boolean;
}

export interface Network {
  id: string;
  name?: string;
  aliases?: string[];
  /** Everything on it is test money. */
  test?: boolean;
}

export interface EventEntry {
  type: string;
  meaning: string;
  roles: string[];
  /** Dotted payload paths. `*` stands for one key or list position, and a last `**` for anything below. */
  fields: string[];
  /** Payload paths that say why it happened, shown with a fault. */
  reason?: string[];
  /** It is an independent witness's word. */
  proof?: boolean;
  /** It is normal for it to be in no operation. */
  routine?: boolean;
}

export interface Vocabulary {
  pack: string;
  /** Prefixes of event types in which this vocabulary is complete. */
  namespaces: string[];
  events: EventEntry[];
  assets: Asset[];
  networks?: Network[];
  /** A seller's requests for payment, and the requests that came with one. Each `field` is the resource. */
  challenges?: { asked: FieldValue[]; answered: FieldValue[] };
}

/** The one event that the host records itself. */
export const ACKNOWLEDGED = "trace.finding.acknowledged";

/** The vocabularies that speak for an event type, or for a pattern such as `shop.*`. */
export function ownersOf(vocabularies: readonly Vocabulary[], eventType: string): Vocabulary[] {
  const typed = eventType.trim().toLowerCase();
  return vocabularies.filter(
    ({ namespaces, events }) =>
      namespaces.some((namespace) => typed.startsWith(`${namespace.toLowerCase()}.`)) ||
      events.some(({ type }) => type === eventType),
  );
}
