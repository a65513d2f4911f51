import { createHash } from "node:crypto";

/** Characters outside `A-Za-z0-9._-` become `%XXXX`. */
export function escapeName(id: string): string {
  return id.replace(/[^A-Za-z0-9._-]/g, (unit) => `%${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`);
}

export function shortDigest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

/** A file name for an id that is its own even where names ignore case, and is never long or hidden. */
export function storeName(id: string): string {
  if (/^[a-z0-9][a-z0-9._+-]{0,79}$/.test(id)) return id;
  return `${escapeName(id).replace(/^\./, "_").slice(0, 80)}~${shortDigest(id)}`;
}
