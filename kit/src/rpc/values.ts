import { isRecord } from "@haia-trace/core/adapter";
import { malformed } from "./fault.js";

/** The fields of a reply, or none if it is not an object. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** An EVM node's number. */
export function quantity(value: unknown): number {
  if (typeof value !== "string" || !/^0x[\da-f]{1,13}$/i.test(value)) throw malformed();
  return Number(value);
}

export function toQuantity(value: number): string {
  return `0x${value.toString(16)}`;
}

/** 32 bytes in hex. */
export function isWord(value: unknown): value is string {
  return typeof value === "string" && /^0x[\da-f]{64}$/i.test(value);
}
