import { createHash } from "node:crypto";
import { isRecord, parseDocument } from "@haia-trace/core/internal";

const STARTS_WITH_DIGIT = /^\d/;

/** JSON as RFC 8785 prints it, except that a number which a double would round is kept as it was written. */
export function canonicalJson(text: string): string {
  const { value, print } = parseDocument(text);
  return print(withSortedKeys(value));
}

/** A receipt's digest does not depend on the spacing, escapes or key order of the lines that it was built from. */
export function digestOf(json: string): string {
  return sha256(canonicalJson(json));
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort();
  const sorted = Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
  // An object lists keys such as "9" and "10" first and by value, whatever order they were added in.
  return keys.some((key) => STARTS_WITH_DIGIT.test(key)) ? new Proxy(sorted, { ownKeys: () => keys }) : sorted;
}
