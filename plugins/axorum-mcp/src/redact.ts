import { isRecord } from "@haia-trace/core/adapter";

const HIDDEN = "[attestation]";
const ANY_TOKEN = /v4\.public\.[\w.-]*[\w-]/g;
const SHORTEST_REAL_BODY = 86;

/** Hides anything shaped like an attestation, and this one even where it is quoted without its header. */
export function withoutTokens(text: string, token = ""): string {
  const hidden = text.replace(ANY_TOKEN, HIDDEN);
  const body = token.split(".")[2] ?? "";
  return body.length < SHORTEST_REAL_BODY ? hidden : hidden.replaceAll(body, HIDDEN);
}

/** A copy that is safe to show, store and serialise: no attestation, and every big integer as its digits. */
export function toPlain(value: unknown, token?: string): unknown {
  return mapLeaves(value, (leaf) => {
    if (typeof leaf === "string") return withoutTokens(leaf, token);
    return typeof leaf === "bigint" ? String(leaf) : leaf;
  });
}

/** A copy of JSON-like data with each key and scalar converted. */
export function mapLeaves(value: unknown, convert: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, convert));
  if (!isRecord(value)) return convert(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [convert(key), mapLeaves(item, convert)]));
}
