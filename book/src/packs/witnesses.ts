import { type DataPath, isRecord } from "@haia-trace/core/internal";

/** A witness as found in a template that may not be valid. */
export interface PlacedWitness {
  event: string;
  eventPath: DataPath;
  path: DataPath;
  role?: string;
  field?: string;
  where: Record<string, unknown>;
}

/** Every witness and value in a template, wherever the language allows one. */
export function* witnessesIn(value: unknown, path: DataPath = []): Generator<PlacedWitness, void> {
  if (typeof value === "string" && path.length === 2 && path[0] === "exceptions") {
    yield { event: value, eventPath: path, path, where: {} };
  }
  if (isRecord(value) && typeof value.event === "string") {
    yield {
      event: value.event,
      eventPath: [...path, "event"],
      path,
      role: typeof value.role === "string" ? value.role : undefined,
      field: typeof value.field === "string" ? value.field : undefined,
      where: isRecord(value.where) ? value.where : {},
    };
  }
  if (typeof value !== "object" || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    if (key !== "where") yield* witnessesIn(child, [...path, Array.isArray(value) ? Number(key) : key]);
  }
}
