export type IdPrefix = "txn" | "acc" | "pol" | "party" | "usage" | "obl" | "rule";

const BASE32 = "0123456789abcdefghjkmnpqrstvwxyz";

export function idPattern(prefix: IdPrefix): string {
  return `^${prefix}_[0-7][0-9a-hjkmnp-tv-z]{25}$`;
}

export function isId(prefix: IdPrefix, value: unknown): value is string {
  return typeof value === "string" && new RegExp(idPattern(prefix)).test(value);
}

/** A TypeID of 128 bits, given as 32 hex digits. */
export function encodeId(prefix: IdPrefix, hex: string): string {
  const digits = BigInt(`0x${hex}`).toString(32).padStart(26, "0");
  return `${prefix}_${Array.from(digits, (digit) => BASE32[Number.parseInt(digit, 32)]).join("")}`;
}

/** A new idempotency key: a UUIDv7, so that ids sort by time. */
export function mintTransactionId(): string {
  const time = Date.now().toString(16).padStart(12, "0");
  // Past its version digit, a UUIDv4 has the variant and random bits that a UUIDv7 needs.
  const random = crypto.randomUUID().replaceAll("-", "").slice(13);
  return encodeId("txn", `${time}7${random}`);
}

/** The id that a SHA-256 digest always gives: a UUIDv8, the version for ids that are derived. */
export function derivedTransactionId(digest: string): string {
  return encodeId("txn", `${digest.slice(0, 12)}8${digest.slice(13, 16)}8${digest.slice(17, 32)}`);
}
