import { type BookFlags, CommandError } from "@haia-trace/kit";
import { type BrokenPack, type Catalog, inspectTemplate, type TemplateEntry } from "@haia-trace/kit/packs";
import type { LocatedProblem } from "@haia-trace/kit/yaml";
import type { Interfaces } from "@oclif/core";
import { openCatalog } from "./catalog.js";
import { isFolder, openPackFolder } from "./pack-folder.js";
import { createShapeChecker } from "./schema.js";

export interface Validation extends TemplateEntry {
  valid: boolean;
  problems: LocatedProblem[];
}

export interface Validations {
  valid: boolean;
  templates: Validation[];
  /** The installed packs that are broken, and then the named ones. */
  broken_packs: BrokenPack[];
}

/** Each target is a template's name or path, or a pack's folder. With none, all that is installed or the project's. */
export function validateTargets(
  config: Interfaces.Config,
  flags: BookFlags,
  targets: readonly string[],
): Validations & { brokenTargets: BrokenPack[] } {
  const catalog = openCatalog(config, flags);
  const validate = createValidator();
  const brokenTargets: BrokenPack[] = [];
  const validateTarget = (target: string): Validation[] => {
    if (catalog.names.includes(target) || !isFolder(target)) return [validate(catalog, catalog.find(target))];
    try {
      const { name, catalog: withPack } = openPackFolder(config, target);
      brokenTargets.push(...withPack.broken.filter(({ pack }) => pack === name));
      return withPack.entries.filter(({ pack }) => pack === name).map((entry) => validate(withPack, entry));
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      brokenTargets.push({ pack: target, problem: `${error.message}\n${error.suggestion}` });
      return [];
    }
  };

  const isAll = targets.length === 0;
  const templates = isAll ? catalog.entries.map((entry) => validate(catalog, entry)) : targets.flatMap(validateTarget);
  const valid = templates.every((template) => template.valid) && (isAll ? catalog.broken : brokenTargets).length === 0;
  return { valid, templates, broken_packs: [...catalog.broken, ...brokenTargets], brokenTargets };
}

function createValidator(): (catalog: Catalog, entry: TemplateEntry) => Validation {
  const checkShape = createShapeChecker();
  return (catalog, entry) => {
    const { problems } = inspectTemplate(entry.path, catalog.vocabularies, checkShape);
    const conflict = catalog.claimants(entry.name).includes(entry) && catalog.conflictOver(entry.name);
    if (conflict) problems.unshift({ file: entry.path, line: 1, column: 1, message: conflict });
    return { ...entry, valid: problems.length === 0, problems };
  };
}
