import { type CompiledTemplate, compileTemplate, type OperationTemplate, type TraceEvent } from "@haia-trace/core";
import { byEventKind, payloadTestsFor } from "@haia-trace/core/internal";
import type { Glossary } from "../contract.js";
import { createGlossary } from "../packs/glossary.js";
import { createSpeller, type Speller } from "../packs/spelling.js";
import type { Vocabulary } from "../packs/vocabulary.js";

/** A template, and where it came from. */
export interface TemplateFile {
  /** The file's name without its extension. */
  name: string;
  path: string;
  /** A pack's, the project's, or a file that was named with `--template`. */
  origin: "builtin" | "local" | "file";
  template: OperationTemplate;
}

export interface KeptTemplate extends TemplateFile {
  id: number;
  /** Otherwise it judges only the runs that were built with its name. */
  isInstalled: boolean;
}

/** What a book judges by. Plain data, so that it can be sent to a thread. */
export interface RuleBook {
  version: number;
  templates: KeptTemplate[];
  vocabularies: Vocabulary[];
}

/** A rule book, made ready for use. Most commands need little of it, so each part is prepared when first asked for. */
export class Rules {
  readonly source: RuleBook;
  readonly glossary: Glossary;
  readonly #templates: Map<number, KeptTemplate>;
  readonly #compiled = new Map<number, CompiledTemplate>();
  readonly #globalIds: RegExp[];
  readonly #candidatesFor: (event: TraceEvent) => KeptTemplate[];
  #speller: Speller | undefined;

  constructor(source: RuleBook) {
    this.source = source;
    this.glossary = createGlossary(
      source.vocabularies,
      source.templates.map(({ template }) => template),
    );
    this.#templates = new Map(source.templates.map((kept) => [kept.id, kept]));
    const installed = source.templates.filter(({ isInstalled }) => isInstalled);
    const forms = new Set(installed.flatMap(({ template }) => template.global_ids ?? []));
    this.#globalIds = [...forms].sort().map((form) => new RegExp(`^(?:${form})$`));
    this.#candidatesFor = byEventKind((type, role) =>
      installed.filter(({ template }) => payloadTestsFor(template.applies_to ?? [], type, role).length > 0),
    );
  }

  get speller(): Speller {
    const { vocabularies, templates } = this.source;
    this.#speller ??= createSpeller(
      vocabularies,
      templates.map(({ template }) => template),
    );
    return this.#speller;
  }

  /** Differs between two sets of rules if they might disagree about which ids are global. */
  get globalForms(): string {
    return this.#globalIds.join();
  }

  isGlobal(operation: string): boolean {
    return this.#globalIds.some((form) => form.test(operation));
  }

  template(id: number): KeptTemplate {
    return this.#templates.get(id) as KeptTemplate;
  }

  compiled(id: number): CompiledTemplate {
    const compiled = this.#compiled.get(id) ?? compileTemplate(this.template(id).template);
    this.#compiled.set(id, compiled);
    return compiled;
  }

  /** The templates whose `applies_to` fits one of the events. */
  claimants(events: readonly TraceEvent[]): number[] {
    const ids: number[] = [];
    for (const event of events) {
      for (const { id } of this.#candidatesFor(event)) {
        if (!ids.includes(id) && this.compiled(id).claims(event)) ids.push(id);
      }
    }
    return ids;
  }
}
