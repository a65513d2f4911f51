import type { Catalog, TemplateEntry } from "@haia-trace/kit/packs";
import { inspectTemplate } from "@haia-trace/kit/packs";

export interface ListedTemplate extends TemplateEntry {
  version?: number;
  description?: string;
  /** Whether `build` can choose it unasked. */
  automatic: boolean;
  /** Why `build` would not use this file under this name. */
  status: "ok" | "invalid" | "overridden" | "conflict";
}

export function listTemplates(catalog: Catalog): ListedTemplate[] {
  return catalog.entries.map((entry) => {
    const { template } = inspectTemplate(entry.path, catalog.vocabularies);
    const { version, description, applies_to } = template ?? {};
    const status = nameStatus(catalog, entry) ?? (template ? "ok" : "invalid");
    return { ...entry, version, description, automatic: applies_to !== undefined, status };
  });
}

function nameStatus(catalog: Catalog, entry: TemplateEntry): ListedTemplate["status"] | undefined {
  if (!catalog.claimants(entry.name).includes(entry)) return "overridden";
  return catalog.conflictOver(entry.name) ? "conflict" : undefined;
}
