import type { Asset, EventWording, Glossary } from "./glossary.js";

export interface EventEntry extends EventWording {
  type: string;
  roles: string[];
  /** Dotted payload paths. `*` stands for one key or list position, and a last `**` for anything below. */
  fields: string[];
}

export interface Vocabulary {
  pack: string;
  /** Prefixes of event types in which this vocabulary is complete. */
  namespaces: string[];
  events: EventEntry[];
  assets: Asset[];
}

/** The vocabularies that speak for an event type, or for a pattern such as `shop.*`. */
export function ownersOf(vocabularies: readonly Vocabulary[], eventType: string): Vocabulary[] {
  const typed = eventType.trim().toLowerCase();
  return vocabularies.filter(
    ({ namespaces, events }) =>
      namespaces.some((namespace) => typed.startsWith(`${namespace.toLowerCase()}.`)) ||
      events.some(({ type }) => type === eventType),
  );
}

export function glossaryOf(vocabularies: readonly Vocabulary[]): Glossary {
  const entries = vocabularies.flatMap(({ events }) => events);
  return {
    events: Object.fromEntries(entries.map(({ type, meaning, reason }) => [type, { meaning, reason }])),
    assets: vocabularies.flatMap(({ assets }) => assets),
  };
}
