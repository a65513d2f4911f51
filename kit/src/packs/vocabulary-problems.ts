import { ownersOf, type PlacedWitness, type Vocabulary, witnessesIn } from "@haia-trace/book/packs";
import { fitsEventType, type Problem, spellingHint } from "@haia-trace/core/internal";

/** A misspelt witness never fits, so its fault is never seen and its check holds for ever. */
export function findVocabularyProblems(template: unknown, vocabularies: readonly Vocabulary[]): Problem[] {
  return [...witnessesIn(template)].flatMap((witness) => problemsOf(witness, ownersOf(vocabularies, witness.event)));
}

function problemsOf({ event, eventPath, path, role, field, where }: PlacedWitness, owners: Vocabulary[]): Problem[] {
  if (owners.length === 0) return [];
  const known = owners.flatMap(({ events }) => events);
  const entries = known.filter(({ type }) => fitsEventType(event, type));
  if (entries.length === 0) {
    const hint = spellingHint(
      event,
      known.map(({ type }) => type),
    );
    return [{ path: eventPath, message: `${owners[0]?.pack} has no event type "${event}"${hint}` }];
  }

  const problems: Problem[] = [];
  const roles = [...new Set(entries.flatMap((entry) => entry.roles))];
  if (role !== undefined && !roles.includes(role)) {
    problems.push({ path: [...path, "role"], message: `${event} has no role "${role}"${spellingHint(role, roles)}` });
  }
  const fields = [...new Set(entries.flatMap((entry) => entry.fields))];
  const check = (used: string, place: Omit<Problem, "message">): void => {
    if (fields.some((listed) => isListedAs(listed, used))) return;
    const examples = fields.map((listed) => listed.replace(/\.\*\*$/, "").replaceAll("*", "0"));
    problems.push({ ...place, message: `${event} has no field "${used}"${fieldHint(used, examples)}` });
  };
  if (field !== undefined) check(field, { path: [...path, "field"] });
  for (const key of Object.keys(where)) check(key, { path: [...path, "where", key], inKey: true });
  return problems;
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
