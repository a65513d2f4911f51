import { isRecord } from "@haia-trace/core/adapter";

/** An object from the SDK or from another party, of which nothing is known yet. */
export type Loose = Record<string, unknown>;

const EMPTY: Loose = Object.freeze({});

export function loose(value: unknown): Loose {
  return isRecord(value) ? value : EMPTY;
}

export function wholeNumber(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? (value as number) : undefined;
}

/** The JSON in an x402 header. Undefined if there is no header or it cannot be read, which is how the SDK takes it. */
export function decodeHeader(header: unknown): Loose | undefined {
  if (typeof header !== "string" || header === "") return undefined;
  try {
    const binary = atob(header);
    const isAscii = !/[\x80-\xff]/.test(binary);
    const json = isAscii ? binary : new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0)));
    const value: unknown = JSON.parse(json);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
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
