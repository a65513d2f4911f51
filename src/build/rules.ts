import { type CompiledTemplate, compileTemplate, type TraceEvent } from "@haia-trace/core";
import { byEventKind, payloadTestsFor } from "@haia-trace/core/internal";
import type { Job, Setup } from "./setup.js";
import { createSpeller, type Speller } from "./spelling.js";

export interface EventKind {
  isMisspelt: boolean;
  isUnlisted: boolean;
  /** The jobs whose `applies_to` an event of this type and role could fit. */
  candidates: number[];
}

/** A build's templates and vocabularies, made ready for one thread. */
export interface Rules {
  templates: CompiledTemplate[];
  speller: Speller;
  kindOf(event: TraceEvent): EventKind;
}

/** Run after run is built with the same jobs. */
const prepared = new WeakMap<readonly Job[], Rules>();

export function rulesFor({ jobs, vocabularies }: Setup): Rules {
  const known = prepared.get(jobs);
  if (known) return known;
  const sources = jobs.map(({ identity }) => identity.template);
  const speller = createSpeller(vocabularies, sources);
  const kindOf = byEventKind((event_type, role) => ({
    isMisspelt: speller.problemWith({ event_type, role }) !== undefined,
    isUnlisted: speller.isUnlisted(event_type),
    candidates: sources.flatMap(({ applies_to = [] }, job) =>
      payloadTestsFor(applies_to, event_type, role).length > 0 ? job : [],
    ),
  }));
  const rules = { templates: sources.map(compileTemplate), speller, kindOf };
  prepared.set(jobs, rules);
  return rules;
}
