import { isRecord } from "@haia-trace/core/adapter";

/** An object from the SDK or from another party, of which nothing is known yet. */
export type Loose = Record<string, unknown>;

const EMPTY: Loose = Object.freeze({});

export function loose(value: unknown): Loose {
  return isRecord(value) ? value : EMPTY;
}

/** `String`, which throws for an object that has a `toString` of its own. */
export function asText(value: unknown): string {
  try {
    return String(value);
  } catch {
    return JSON.stringify(value);
  }
}

export function wholeNumber(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? (value as number) : undefined;
}

/** The first of these keys that has a value. Null and empty text are none. */
export function firstOf(message: Loose, keys: readonly string[]): unknown {
  for (const key of keys) {
    const value = message[key];
    if (value !== undefined && value !== null && value !== "") return value;
  }
  return undefined;
}

export function parseObject(json: string): Loose | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function binaryOf(base64: string): string | undefined {
  try {
    return atob(base64.replaceAll("-", "+").replaceAll("_", "/"));
  } catch {
    return undefined;
  }
}

export function bytesOfBase64(base64: string): Uint8Array | undefined {
  const binary = binaryOf(base64);
  return binary === undefined ? undefined : Uint8Array.from(binary, (byte) => byte.charCodeAt(0));
}

/** The JSON in an x402 header: plain, or in either kind of base64. Undefined if there is none that can be read. */
export function decodeHeader(header: unknown): Loose | undefined {
  if (Array.isArray(header)) return decodeHeader(header.at(-1));
  if (typeof header !== "string" || header === "") return undefined;
  if (header.startsWith("{")) return parseObject(header);
  // A header that was set twice arrives joined by a comma.
  const base64 = header.slice(header.lastIndexOf(",") + 1);
  const binary = binaryOf(base64) ?? "";
  return parseObject(/[\x80-\xff]/.test(binary) ? new TextDecoder().decode(bytesOfBase64(base64)) : binary);
}

export type HeaderReader = (name: string) => unknown;

export function paymentIn(header: HeaderReader): Loose | undefined {
  return decodeHeader(header("payment-signature") || header("x-payment"));
}

// In capitals, as the SDK asks for them: a caller's reader may not ignore case.
export function settlementIn(header: HeaderReader): Loose | undefined {
  return decodeHeader(header("PAYMENT-RESPONSE") || header("X-PAYMENT-RESPONSE"));
}

export function offerIn(header: HeaderReader): Loose | undefined {
  return decodeHeader(header("PAYMENT-REQUIRED"));
}
