import { toUtcMilliseconds } from "@haia-trace/core/adapter";

export type Fields = Record<string, unknown>;

/** The `context_id` of an escrow contract, for an app's own `escrow.*` events. `blockchain` is Circle's name. */
export function escrowContextId(blockchain: string, contractAddress: string): string {
  if (!textOf(blockchain) || !textOf(contractAddress)) {
    throw new TypeError(
      'escrowContextId needs a blockchain and an address, as in escrowContextId("ARC-TESTNET", "0x…")',
    );
  }
  return `${blockchain.trim().toUpperCase()}:${idOf(contractAddress.trim())}`;
}

/** Circle sends an empty string or null for a field that has no value. */
export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** An address or a hash in one spelling. Only `0x` hex may be folded: Solana's base58 is case-sensitive. */
export function idOf(value: unknown): string | undefined {
  const text = textOf(value);
  return text && /^0x[0-9a-f]+$/i.test(text) ? text.toLowerCase() : text;
}

export function timeOf(value: unknown): string | undefined {
  try {
    return typeof value === "string" ? toUtcMilliseconds(value) : undefined;
  } catch {
    return undefined;
  }
}

/** Leaves out undefined fields, so that an event is the same before it is written and after it is read. */
export function payloadOf(fields: Fields): Fields {
  const payload: Fields = {};
  for (const name in fields) if (fields[name] !== undefined) payload[name] = fields[name];
  // Templates call money verified only on `test: false`. `markedAsUnsigned` takes it away.
  payload.test = false;
  return payload;
}

/**
 * Circle's times are whole seconds and its deliveries are unordered, so the order of capture says nothing. Facts of one
 * second take their `seq` from the order in which they can happen.
 */
export const SEQ = { pending: 0, stuck: 1, confirmed: 2, failed: 3, deposit: 4, log: 5, complete: 6 } as const;
