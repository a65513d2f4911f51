import type { TraceEvent } from "./event/contract.js";

/** A payment that is about to be signed. It has no id yet. */
export interface PermitRequest {
  /** Names this attempt to pay, among all attempts anywhere. However often one key is asked for, it is granted once. */
  attempt: string;
  /** Nobody has asked with this key before, so a request that fails cleanly has left nothing behind. */
  isFirstAsk?: boolean;
  /** The most that may be charged, in the asset's smallest units. */
  amount: string;
  /** What a pack says of the asset, and never the seller. With no symbol, no pack knows it. */
  unit: { asset: string | null; network: string | null; symbol?: string; decimals?: number; test: boolean };
  payee: string;
  resource?: string;
}

export interface PermitGrant {
  granted: true;
  /** The operation that holds the permit's events. */
  id: string;
  /** The most that it allows, in the units of the request. */
  amount: string;
  /** For the payment's own events. */
  tags: Record<string, string>;
  /** The events that tie the permit to the payment signed under it. Store them along with that payment's. */
  usedFor(paymentId: string): TraceEvent[];
}

export interface PermitDenial {
  granted: false;
  id?: string;
  /** For a person. It may hold another party's text. */
  reason: string;
  /** Whether the next attempt needs a new key. If not, it must use the same one, or it could be granted twice. */
  isKeySpent: boolean;
}

/** A service that approves each payment before it is signed. */
export interface Permit {
  /** `record` stores the permit's own events beside the payer's. It resolves once they are durable, or rejects. */
  request(payment: PermitRequest, record: (events: TraceEvent[]) => Promise<void>): Promise<PermitGrant | PermitDenial>;
}
