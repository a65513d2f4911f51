import { createHash, randomBytes } from "node:crypto";

export function newSecret(): string {
  return randomBytes(32).toString("hex");
}

/** Our secrets are 256 random bits, so a fast hash with no salt keeps them safe. */
export function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
