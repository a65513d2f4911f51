import { type EventEntry, ownersOf, type PlacedWitness, type Vocabulary, witnessesIn } from "@haia-trace/book/packs";
import { type DataPath, fitsEventType, isRecord, type Problem, spellingHint } from "@haia-trace/core/internal";

/** A payload path that a template reads. At least one of `events` must have it. */
interface FieldUse extends Omit<Problem, "message"> {
  field: unknown;
  events: string[];
}

const PATH_KEYS = ["field", "payer", "payee", "reference", "same", "apart_by"];
const CONDITION_KEYS = ["where", "verified"];

/** A misspelt witness never fits, so its fault is never seen and its check holds for ever. */
export function findVocabularyProblems(template: unknown, vocabularies: readonly Vocabulary[]): Problem[] {
  const witnesses = [...witnessesIn(template)];
  const uses = [...witnesses.flatMap((witness) => fieldsReadBy(witness, template)), ...groupingFields(template)];
  return [
    ...witnesses.flatMap((witness) => witnessProblems(witness, vocabularies)),
    ...uses.flatMap((use) => fieldProblems(use, vocabularies)),
  ];
}

function entriesFor(event: string, vocabularies: readonly Vocabulary[]): EventEntry[] {
  return ownersOf(vocabularies, event).flatMap(({ events }) => events.filter(({ type }) => fitsEventType(event, type)));
}

function witnessProblems(
  { event, eventPath, path, role }: PlacedWitness,
  vocabularies: readonly Vocabulary[],
): Problem[] {
  const [owners, entries] = [ownersOf(vocabularies, event), entriesFor(event, vocabularies)];
  if (owners.length === 0) return [];
  if (entries.length === 0) {
    const types = owners.flatMap(({ events }) => events.map(({ type }) => type));
    return [
      { path: eventPath, message: `${owners[0]?.pack} has no event type "${event}"${spellingHint(event, types)}` },
    ];
  }
  const roles = [...new Set(entries.flatMap((entry) => entry.roles))];
  if (role === undefined || roles.includes(role)) return [];
  return [{ path: [...path, "role"], message: `${event} has no role "${role}"${spellingHint(role, roles)}` }];
}

function fieldsReadBy({ event, path }: PlacedWitness, template: unknown): FieldUse[] {
  const rule = valueAt(template, path);
  if (!isRecord(rule)) return [];
  const own = PATH_KEYS.flatMap((key) => usesOf(rule[key], [...path, key], [event]));
  const conditions = CONDITION_KEYS.flatMap((key) =>
    Object.keys(isRecord(rule[key]) ? rule[key] : {}).map((field) => ({
      field,
      events: [event],
      path: [...path, key, field],
      inKey: true,
    })),
  );
  // `same` pairs the event with others, so one of those needs the path too.
  const movements = recordsIn(valueAt(template, ["money", "movements"]));
  const sources = movements.filter(({ state }) => rule.from !== undefined && state === rule.from);
  const others = eventsOf([...recordsIn(rule.resolved_by), ...sources]);
  return [...own, ...conditions, ...usesOf(rule.same, [...path, "same"], others)];
}

function groupingFields(template: unknown): FieldUse[] {
  return recordsIn(valueAt(template, ["checks"])).flatMap(({ covered }, index) => {
    if (!isRecord(covered)) return [];
    const events = eventsOf([...recordsIn(covered.in), ...recordsIn(covered.out)]);
    return usesOf(covered.per, ["checks", index, "covered", "per"], events);
  });
}

function usesOf(fields: unknown, path: DataPath, events: string[]): FieldUse[] {
  if (!Array.isArray(fields)) return [{ field: fields, path, events }];
  return fields.map((field, index) => ({ field, path: [...path, index], events }));
}

function fieldProblems({ field, events, ...place }: FieldUse, vocabularies: readonly Vocabulary[]): Problem[] {
  if (typeof field !== "string" || events.length === 0) return [];
  const entries = events.map((event) => entriesFor(event, vocabularies));
  // An event that no vocabulary lists may have any field.
  if (entries.some(({ length }) => length === 0)) return [];
  const fields = [...new Set(entries.flat().flatMap((entry) => entry.fields))];
  if (fields.some((listed) => isListedAs(listed, field))) return [];
  const examples = fields.map((listed) => listed.replace(/\.\*\*$/, "").replaceAll("*", "0"));
  const subject = events.length === 1 ? `${events[0]} has no` : `none of ${events.join(", ")} has a`;
  return [{ ...place, message: `${subject} field "${field}"${fieldHint(field, examples)}` }];
}

function isListedAs(listed: string, used: string): boolean {
  const [wanted, steps] = [listed.split("."), used.split(".")];
  const isOpenEnded = wanted.at(-1) === "**";
  if (isOpenEnded ? steps.length < wanted.length - 1 : steps.length !== wanted.length) return false;
  return wanted.every((step, index) => step === "*" || step === "**" || step === steps[index]);
}

/** `amount` is far from `requirements.amount` as a spelling, but it is the usual slip. */
function fieldHint(used: string, fields: string[]): string {
  const nested = fields.find((field) => field.endsWith(`.${used}`));
  return nested ? `; did you mean "${nested}"?` : spellingHint(used, fields);
}

// The template may not be valid, so nothing is taken for granted about its shape.
function valueAt(value: unknown, path: DataPath): unknown {
  return path.reduce((node, step) => (node as Record<string, unknown> | null | undefined)?.[step], value);
}

function recordsIn(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.map((item) => (isRecord(item) ? item : {})) : [];
}

function eventsOf(witnesses: readonly Record<string, unknown>[]): string[] {
  return [...new Set(witnesses.flatMap(({ event }) => (typeof event === "string" ? event : [])))];
}
