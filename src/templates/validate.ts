import type { Catalog, TemplateEntry } from "@haia-trace/kit/packs";
import { inspectTemplate } from "@haia-trace/kit/packs";
import type { LocatedProblem } from "@haia-trace/kit/yaml";
import { createShapeChecker } from "./schema.js";

export interface Validation extends TemplateEntry {
  valid: boolean;
  problems: LocatedProblem[];
}

/** With no names, every template in the catalog. */
export function validateTemplates(catalog: Catalog, namesOrPaths: readonly string[]): Validation[] {
  const checkShape = createShapeChecker();
  const entries = namesOrPaths.length > 0 ? namesOrPaths.map((name) => catalog.find(name)) : catalog.entries;
  return entries.map((entry) => {
    const { problems } = inspectTemplate(entry.path, catalog.vocabularies, checkShape);
    const conflict = catalog.claimants(entry.name).includes(entry) && catalog.conflictOver(entry.name);
    if (conflict) problems.unshift({ file: entry.path, line: 1, column: 1, message: conflict });
    return { ...entry, valid: problems.length === 0, problems };
  });
}
