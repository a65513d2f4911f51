import type { OperationTemplate, Witness } from "@haia-trace/core";
import { fitsEventType, payloadReader } from "@haia-trace/core/internal";
import type { Glossary, Unit } from "../contract.js";
import { groupBy, identityKey } from "../keys.js";
import { ACKNOWLEDGED, type Network, type Vocabulary } from "./vocabulary.js";

export function createGlossary(
  vocabularies: readonly Vocabulary[],
  templates: readonly OperationTemplate[] = [],
): Glossary {
  const events = new Map(vocabularies.flatMap(({ events }) => events).map((entry) => [entry.type, entry]));
  const assets = vocabularies.flatMap(({ assets }) => assets);
  const assetsByKey = groupBy(assets, ({ asset }) => identityKey(asset));
  const networks = new Map<string, Network>();
  for (const network of vocabularies.flatMap(({ networks = [] }) => networks)) {
    for (const name of [network.id, ...(network.aliases ?? [])]) networks.set(name, network);
  }
  const idOf = (name: string): string => networks.get(name)?.id ?? name;

  function unitOf(asset: string | null | undefined, name: string | null | undefined): Unit {
    const network = name == null ? null : idOf(name);
    const [first, ...others] = (assetsByKey.get(identityKey(asset ?? "")) ?? []).filter(
      (listed) => !listed.networks || listed.networks.some((other) => idOf(other) === network),
    );
    // Decimals are never guessed, so an asset that two packs disagree about is not known.
    const known = others.every(({ decimals }) => decimals === first?.decimals) ? first : undefined;
    const test = Boolean(networks.get(network ?? "")?.test || first?.test);
    if (!known) return { asset: asset ?? null, network, test };
    const place = networks.has(network ?? "") ? network : (known.networks?.[0] ?? network);
    return { asset: known.asset, network: place, symbol: known.symbol, decimals: known.decimals, test };
  }

  // Unless its pack says otherwise, an event that some template verifies by is proof.
  const isTakenAsProof = (eventType: string): boolean =>
    templates.flatMap(proofsOf).some(({ event }) => fitsEventType(event, eventType)) ||
    (!events.has(eventType) && isOnlyProof(eventType.split(".")[0]));
  // A type that no pack lists could still fit a template's wildcard, such as `chain.*`.
  const isOnlyProof = (namespace: string | undefined): boolean => {
    const listed = [...events.values()].filter(({ type }) => type.startsWith(`${namespace}.`));
    return listed.length > 0 && listed.every(({ proof }) => proof);
  };

  return {
    unitOf,
    networkName: (name) => networks.get(name)?.name ?? name,
    unitsNamed: (symbol) =>
      assets
        .filter((listed) => listed.symbol === symbol)
        .flatMap(({ asset, networks: names }) => (names ?? [null]).map((name) => unitOf(asset, name)))
        .filter(
          (unit, at, all) =>
            at === all.findIndex(({ asset, network }) => asset === unit.asset && network === unit.network),
        ),
    meaningOf: (eventType) => events.get(eventType)?.meaning,
    reasonsOf({ event_type, payload }) {
      const values = (events.get(event_type)?.reason ?? []).map((path) => payloadReader(path)(payload));
      return [
        ...new Set(
          values.filter((value) => value !== undefined && value !== "" && typeof value !== "object").map(String),
        ),
      ];
    },
    isProof: (eventType) => eventType === ACKNOWLEDGED || (events.get(eventType)?.proof ?? isTakenAsProof(eventType)),
    isRoutine: (eventType) => eventType === ACKNOWLEDGED || events.get(eventType)?.routine === true,
  };
}

function proofsOf({ money }: OperationTemplate): Witness[] {
  const rules = (money?.states ?? []).filter(({ verified }) => verified);
  const movements = Array.isArray(money?.movements) ? money.movements.filter(({ verified }) => verified) : [];
  return [...rules.flatMap(({ when = [], when_all = [] }) => [...when, ...when_all]), ...movements];
}
