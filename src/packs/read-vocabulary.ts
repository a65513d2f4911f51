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
import type { Asset, EventWording } from "./glossary.js";
import type { Vocabulary } from "./vocabulary.js";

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
const flag = satisfying((value) => typeof value === "boolean", "true or false");
const literal = satisfying((value) => typeof value !== "object", "text, true, false or a number");
const resourceValue = objectOf({ event: word, field: word }, { role: word, where: mapOf(word, literal) });
const vocabularyFile = objectOf(
  {},
  {
    namespaces: listOf(word, 0),
    field_sets: mapOf(word, fields),
    events: mapOf(
      word,
      objectOf(
        { meaning: text },
        { roles: listOf(word, 0), fields: listOf(fields, 0), reason: listOf(word), proof: flag, routine: flag },
      ),
    ),
    assets: listOf(objectOf({ asset: word, symbol: text, decimals }, { networks: listOf(word), test: flag }), 0),
    networks: listOf(objectOf({ id: word }, { name: text, aliases: listOf(word), test: flag }), 0),
    challenges: objectOf({ asked: listOf(resourceValue), answered: listOf(resourceValue) }),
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
