import { existsSync } from "node:fs";
import { parse } from "node:path";
import type { Vocabulary } from "@haia-trace/book/packs";
import type { OperationTemplate } from "@haia-trace/core";
import { compareText, spellingHint } from "@haia-trace/core/internal";
import { CommandError } from "../errors.js";
import { formatProblem } from "../yaml.js";
import { inspectTemplate } from "./inspect.js";
import { type BrokenPack, listTemplateFiles, loadPacks, type Pack, type PackLocation } from "./packs.js";

export interface TemplateEntry {
  /** The file's name without its extension. */
  name: string;
  path: string;
  origin: "builtin" | "local" | "file";
  pack?: string;
}

export interface LoadedTemplate extends TemplateEntry {
  template: OperationTemplate;
  text: string;
}

/** The templates of some packs and of a project. */
export class Catalog {
  readonly packs: readonly Pack[];
  readonly vocabularies: Vocabulary[];
  /** By name. A project's template comes before the pack's one that it overrides. */
  readonly entries: TemplateEntry[];
  readonly broken: BrokenPack[];

  constructor(locations: readonly PackLocation[], templatesDir?: string) {
    const { packs, broken } = loadPacks(locations);
    const projectFiles = templatesDir === undefined ? [] : listTemplateFiles(templatesDir);
    this.broken = broken;
    this.packs = packs;
    this.vocabularies = packs.flatMap(({ vocabularies }) => vocabularies);
    this.entries = [
      ...projectFiles.map((path) => entryFor(path, "local")),
      ...packs.flatMap((pack) => pack.templateFiles.map((path) => ({ ...entryFor(path, "builtin"), pack: pack.name }))),
    ].sort((left, right) => compareText(left.name, right.name));
  }

  get names(): string[] {
    return [...new Set(this.entries.map(({ name }) => name))];
  }

  /** The entries with the best claim to a name. More than one is a conflict. */
  claimants(name: string): TemplateEntry[] {
    const named = this.entries.filter((entry) => entry.name === name);
    return named.filter(({ origin }) => origin === named[0]?.origin);
  }

  conflictOver(name: string): string | undefined {
    const claimants = this.claimants(name).map(({ pack, path }) => pack ?? path);
    return claimants.length > 1 ? `the template name "${name}" is claimed by ${claimants.join(" and ")}` : undefined;
  }

  find(nameOrPath: string): TemplateEntry {
    const conflict = this.conflictOver(nameOrPath);
    if (conflict) throw new CommandError(conflict, { suggestion: "Remove one of them, or name the template by path." });
    const [entry] = this.claimants(nameOrPath);
    if (entry) return entry;
    if (!/[\\/]|\.(?:ya?ml|json)$/i.test(nameOrPath)) {
      throw new CommandError(`there is no template "${nameOrPath}"${spellingHint(nameOrPath, this.names)}`, {
        suggestion: "`haia-trace template list` shows them all.",
      });
    }
    if (existsSync(nameOrPath)) return entryFor(nameOrPath, "file");
    throw new CommandError(`there is no template file ${nameOrPath}`, { suggestion: "Check the path." });
  }

  load(entry: TemplateEntry): LoadedTemplate {
    const { template, text, problems } = inspectTemplate(entry.path, this.vocabularies);
    if (template) return { ...entry, template, text };
    const subject = `the template ${entry.name}${entry.pack ? ` from ${entry.pack}` : ""}`;
    throw new CommandError(
      `${subject} is invalid:\n${problems.map((problem) => `  ${formatProblem(problem)}`).join("\n")}`,
      {
        suggestion: "Fix it, then check it with `haia-trace template validate`.",
      },
    );
  }

  /** Every template that can be used, and why each of the others cannot. */
  loadAll(): { templates: LoadedTemplate[]; failures: { entry: TemplateEntry; error: CommandError }[] } {
    const [templates, failures]: [LoadedTemplate[], { entry: TemplateEntry; error: CommandError }[]] = [[], []];
    for (const name of this.names) {
      try {
        templates.push(this.load(this.find(name)));
      } catch (error) {
        if (!(error instanceof CommandError)) throw error;
        failures.push({ entry: this.claimants(name)[0] as TemplateEntry, error });
      }
    }
    return { templates, failures };
  }
}

function entryFor(path: string, origin: TemplateEntry["origin"]): TemplateEntry {
  return { name: parse(path).name, path, origin };
}
