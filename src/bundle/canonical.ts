import { createHash } from "node:crypto";
import { type ExactDocument, isRecord, parseDocument } from "@haia-trace/core/internal";

/** An object lists keys such as "9" and "10" first and by value, and takes `__proto__` for its prototype. */
const SPECIAL_KEY = /^(?:\d|__proto__$)/;

/** JSON as RFC 8785 prints it, except that a number which a double would round is kept as it was written. */
export function canonicalJson(json: string | ExactDocument): string {
  const { value, print } = typeof json === "string" ? parseDocument(json) : json;
  return print(withSortedKeys(value));
}

/** A receipt's digest does not depend on the spacing, escapes or key order of the lines that it was built from. */
export function digestOf(json: string | ExactDocument): string {
  return sha256(canonicalJson(json));
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort();
  const isPlain = !keys.some((key) => SPECIAL_KEY.test(key));
  const sorted: Record<string, unknown> = isPlain ? {} : new Proxy(Object.create(null), { ownKeys: () => keys });
  for (const key of keys) sorted[key] = withSortedKeys(value[key]);
  return sorted;
}
