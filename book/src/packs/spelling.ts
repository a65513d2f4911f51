import type { OperationTemplate, TraceEvent } from "@haia-trace/core";
import { byEventKind, fitsEventType, nearestSpelling, spellingHint } from "@haia-trace/core/internal";
import { safeText } from "@haia-trace/core/text";
import { ownersOf, type Vocabulary } from "./vocabulary.js";
import { witnessesIn } from "./witnesses.js";

export interface Speller {
  /** What is wrong with the way an event spells its type or role, if anything. */
  problemWith(event: Pick<TraceEvent, "event_type" | "role">): string | undefined;
  /** Whether a type is in or near a pack's namespace but not in its vocabulary, as one from a newer adapter would be. */
  isUnlisted(eventType: string): boolean;
}

const MOST_TYPING_SLIPS = 2;

/** A misspelt event fits no witness, so a fault would go unseen. */
export function createSpeller(vocabularies: readonly Vocabulary[], templates: readonly OperationTemplate[]): Speller {
  const witnesses = templates.flatMap((template) => [...witnessesIn(template)]);
  const listed = vocabularies.flatMap(({ events }) => events.map(({ type }) => type));
  const knownTypes = new Set([
    ...listed,
    ...witnesses.map(({ event }) => event).filter((event) => !event.endsWith("*")),
  ]);
  const typesByLetters = new Map([...knownTypes].map((type) => [lettersOf(type), type]));

  function typeProblem(type: string): string | undefined {
    if (knownTypes.has(type)) return undefined;
    const isOwned = ownersOf(vocabularies, type).length > 0;
    const right =
      typesByLetters.get(lettersOf(type)) ??
      (isOwned ? nearestSpelling(type, knownTypes, MOST_TYPING_SLIPS) : undefined) ??
      type.trim();
    return right === type
      ? undefined
      : `the event type "${safeText(type)}" is misspelt; did you mean "${safeText(right)}"?`;
  }

  function roleProblem(type: string, role: string): string | undefined {
    const packRoles = ownersOf(vocabularies, type).flatMap(({ events }) => events.flatMap(({ roles }) => roles));
    const templateRoles = witnesses.filter(({ event }) => fitsEventType(event, type)).flatMap(({ role }) => role ?? []);
    const roles = [...new Set([...packRoles, ...templateRoles])];
    if (roles.includes(role)) return undefined;
    const isWrong = packRoles.length > 0 || nearestSpelling(role, roles, 0) !== undefined;
    return isWrong
      ? `the role "${safeText(role)}" is unknown for ${safeText(type)}${spellingHint(role, roles)}`
      : undefined;
  }

  // A slip in the namespace only warns, because another protocol's name can be as near.
  function isUnlisted(type: string): boolean {
    if (knownTypes.has(type)) return false;
    if (ownersOf(vocabularies, type).length > 0) return true;
    const isWitnessed = witnesses.some(({ event }) => fitsEventType(event, type));
    return !isWitnessed && nearestSpelling(type, listed, MOST_TYPING_SLIPS) !== undefined;
  }

  return {
    problemWith: byEventKind(
      (type, role) => typeProblem(type) ?? (role === undefined ? undefined : roleProblem(type, role)),
    ),
    isUnlisted,
  };
}

/** The same whatever the case, width or separators, and whatever cannot be seen. */
function lettersOf(type: string): string {
  return type
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\p{P}\p{Z}\p{C}]/gu, "");
}
