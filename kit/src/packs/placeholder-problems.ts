import { type DataPath, nearestSpelling, PLACEHOLDERS, type Problem } from "@haia-trace/core/internal";

/** A misspelt placeholder would be printed as it is. Other words in braces are the author's own. */
export function findPlaceholderProblems(value: unknown, path: DataPath = []): Problem[] {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([key, child]) =>
      findPlaceholderProblems(child, [...path, Array.isArray(value) ? Number(key) : key]),
    );
  }
  if (typeof value !== "string" || !(path.includes("next_step") || path.includes("next_steps"))) return [];
  return [...value.matchAll(/\{(\w+)\}/g)].flatMap(([, name = ""]) => {
    const meant = PLACEHOLDERS.includes(name) ? undefined : nearestSpelling(name, PLACEHOLDERS, 2);
    return meant ? { path, message: `there is no placeholder {${name}}; did you mean "{${meant}}"?` } : [];
  });
}
