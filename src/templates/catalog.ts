import { existsSync } from "node:fs";
import { join, parse } from "node:path";
import type { OperationTemplate } from "@haia-trace/core";
import { compareText, spellingHint } from "@haia-trace/core/internal";
import { CommandError, dirFlag, warn } from "@haia-trace/kit";
import { formatProblem } from "@haia-trace/kit/yaml";
import { Flags, type Interfaces } from "@oclif/core";
import { type BrokenPack, describeBrokenPack, listTemplateFiles, loadPacks, type Pack } from "../packs/packs.js";
import type { Vocabulary } from "../packs/vocabulary.js";
import { inspectTemplate } from "./inspect.js";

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

export const catalogFlags = {
  dir: dirFlag,
  "templates-dir": Flags.string({ summary: "The project's templates, if not in DIR/templates.", helpValue: "DIR" }),
};

export interface CatalogFlags {
  dir: string;
  "templates-dir"?: string;
}

export function projectTemplatesDir(flags: CatalogFlags): string {
  return flags["templates-dir"] ?? join(flags.dir, "templates");
}

/** The project's templates and the packs'. Warns of each broken pack. With no flags, the packs' alone. */
export function openCatalog(config: Interfaces.Config, flags?: CatalogFlags): Catalog {
  const chosenDir = flags?.["templates-dir"];
  if (chosenDir !== undefined && !existsSync(chosenDir)) {
    throw new CommandError(`--templates-dir ${chosenDir} does not exist`, { suggestion: "Check the path." });
  }
  const { packs, broken } = loadPacks(config);
  const catalog = new Catalog(packs, flags ? listTemplateFiles(projectTemplatesDir(flags)) : []);
  for (const pack of broken) catalog.reportBroken(pack);
  return catalog;
}

export class Catalog {
  readonly packs: readonly Pack[];
  readonly vocabularies: Vocabulary[];
  /** By name. A project's template comes before the pack's one that it overrides. */
  readonly entries: TemplateEntry[];
  readonly broken: BrokenPack[] = [];

  constructor(packs: readonly Pack[], projectFiles: readonly string[]) {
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

  reportBroken(pack: BrokenPack): void {
    this.broken.push(pack);
    warn(describeBrokenPack(pack));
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

  /** Every template that has `applies_to`. An invalid one of the project's is an error; a pack's is reported. */
  loadApplicable(): LoadedTemplate[] {
    return this.names.flatMap((name) => {
      const entry = this.find(name);
      try {
        const loaded = this.load(entry);
        return loaded.template.applies_to ? loaded : [];
      } catch (error) {
        if (!entry.pack || !(error instanceof CommandError)) throw error;
        this.reportBroken({ pack: entry.pack, problem: error.message });
        return [];
      }
    });
  }
}

function entryFor(path: string, origin: TemplateEntry["origin"]): TemplateEntry {
  return { name: parse(path).name, path, origin };
}
