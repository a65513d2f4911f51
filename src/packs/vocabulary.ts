import {
  chosenBy,
  describeProblem,
  listOf,
  mapOf,
  matching,
  objectOf,
  type Shape,
  satisfying,
} from "@haia-trace/core/internal";
import { CommandError } from "@haia-trace/kit";
import { formatProblem, readYamlFile } from "@haia-trace/kit/yaml";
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

type Nested = string | Nested[];

interface VocabularyFile {
  namespaces?: string[];
  events?: Record<string, EventWording & { roles?: string[]; fields?: Nested[] }>;
  assets?: Asset[];
}

const MOST_DECIMALS = 77;
const word = matching(/^\S+$/, "text with no spaces");
const text = matching(/\S/, "text");
// Lists may nest, so that events can share fields through YAML anchors.
const fields: Shape = chosenBy((value) => (Array.isArray(value) ? listOf(fields, 0) : word));
const decimals = satisfying(
  (value) => Number.isInteger(value) && (value as number) >= 0 && (value as number) <= MOST_DECIMALS,
  `a whole number from 0 to ${MOST_DECIMALS}`,
);
const vocabularyFile = objectOf(
  {},
  {
    namespaces: listOf(word, 0),
    field_sets: mapOf(word, fields),
    events: mapOf(
      word,
      objectOf({ meaning: text }, { roles: listOf(word, 0), fields: listOf(fields, 0), reason: listOf(word) }),
    ),
    assets: listOf(objectOf({ asset: word, symbol: text, decimals }, { networks: listOf(word) }), 0),
  },
);

export function readVocabulary(pack: string, path: string): Vocabulary {
  const document = readYamlFile(path);
  const problems = [...document.problems];
  if (problems.length === 0) {
    problems.push(...vocabularyFile(document.value, []).map((found) => document.locate(found, describeProblem(found))));
  }
  if (problems.length > 0) throw new CommandError(problems.map(formatProblem).join("\n"));

  const file = document.value as VocabularyFile;
  const events = Object.entries(file.events ?? {}).map(([type, entry]) => ({
    type,
    ...entry,
    roles: entry.roles ?? [],
    fields: [...new Set(flatten(entry.fields ?? []))],
  }));
  const namespaces = file.namespaces ?? [...new Set(events.map(({ type }) => type.split(".")[0] as string))];
  return { pack, namespaces, events, assets: file.assets ?? [] };
}

function flatten(nested: Nested): string[] {
  return typeof nested === "string" ? [nested] : nested.flatMap(flatten);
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
