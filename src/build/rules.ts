import { type CompiledTemplate, compileTemplate, type TraceEvent } from "@haia-trace/core";
import { byEventKind, payloadTestsFor } from "@haia-trace/core/internal";
import { needsEscaping } from "../store/receipt-json.js";
import type { Job, Setup } from "./setup.js";
import { createSpeller, type Speller } from "./spelling.js";

export interface EventKind {
  isMisspelt: boolean;
  isUnlisted: boolean;
  /** The named jobs, and those whose `applies_to` an event of this type and role could fit. */
  candidates: ReadyJob[];
}

export interface ReadyJob {
  /** Its place in the setup's jobs. */
  index: number;
  /** What its totals go by: the template's name, or its file's if a copy declares the same one. */
  label: string;
  named: boolean;
  asked: boolean;
  template: CompiledTemplate;
  needsEscaping: boolean;
}

/** A build's templates and vocabularies, made ready for one thread. */
export interface Rules {
  jobs: ReadyJob[];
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
  const ready = jobs.map(({ identity: { name, named, template }, asked }, index): ReadyJob => {
    let compiled: CompiledTemplate | undefined;
    return {
      index,
      label: jobs.some((other, at) => at !== index && other.asked && sources[at]?.template === template.template)
        ? name
        : template.template,
      named,
      asked,
      needsEscaping: needsEscaping(template),
      // Most runs need one of the installed templates.
      get template() {
        compiled ??= compileTemplate(template);
        return compiled;
      },
    };
  });
  const kindOf = byEventKind((event_type, role) => ({
    isMisspelt: speller.problemWith({ event_type, role }) !== undefined,
    isUnlisted: speller.isUnlisted(event_type),
    candidates: ready.filter(
      ({ index, named }) => named || payloadTestsFor(sources[index]?.applies_to ?? [], event_type, role).length > 0,
    ),
  }));
  const rules = { jobs: ready, speller, kindOf };
  prepared.set(jobs, rules);
  return rules;
}
