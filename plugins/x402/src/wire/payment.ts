import { digest } from "./digest.js";
import { safeToken } from "./redact.js";
import { type Loose, loose } from "./values.js";

export type PaymentKind = "eip3009" | "permit2" | "gateway" | "voucher" | "transaction" | "other";

/** What is recorded of a signed payment: enough to find it on the chain, and too little to spend it. */
export type Payment = {
  /** Absent for a payload that is not a payment. */
  id?: string;
  kind: PaymentKind;
  payer?: string;
  nonce?: string;
  valid_before?: string;
  /** From the `payment-identifier` extension. */
  identifier?: string;
};

/** The batch scheme's upkeep of a channel. A refund repeats the voucher of the last payment. */
const CHANNEL_UPKEEP: readonly unknown[] = ["claim", "settle", "refund"];

/** The same on every side, since it rests only on fields that the buyer signed. */
export function paymentIdOf(signed: Loose): string | undefined {
  const identity = identityOf(signed.payload);
  return identity === undefined ? undefined : digest(identity);
}

function identityOf(payload: unknown): string | undefined {
  if (payload === undefined || payload === null) return undefined;
  const { permit2Authorization, voucher, transaction, signature, type } = loose(payload);
  const { from, nonce } = authorizationIn(loose(payload));
  if (from && nonce) return `${permit2Authorization ? "permit2" : "eip3009"} ${canonical(from)} ${canonical(nonce)}`;
  if (CHANNEL_UPKEEP.includes(type)) return undefined;
  const { channelId, maxClaimableAmount } = loose(voucher);
  if (channelId) return `voucher ${canonical(channelId)} ${canonical(maxClaimableAmount)}`;
  return `other ${JSON.stringify(transaction ?? signature ?? payload)}`;
}

/** Given both, the SDK settles the Permit2 one. */
function authorizationIn(payload: Loose): Loose {
  return loose(payload.permit2Authorization ?? payload.authorization);
}

/** A replay must not become a new payment by spelling a number in another way. */
function canonical(value: unknown): string {
  const text = String(value).trim().toLowerCase();
  if (/^\d{1,100}$/.test(text)) return BigInt(text).toString(16);
  return text.replace(/^0x0*(?=.)/, "");
}

export function paymentOf(id: string | undefined, signed: Loose, option: Loose): Payment {
  const payload = loose(signed.payload);
  const { from, nonce, validBefore, deadline } = authorizationIn(payload);
  const { id: identifier } = loose(loose(loose(signed.extensions)["payment-identifier"]).info);
  return {
    id,
    kind: kindOf(payload, loose(option.extra)),
    payer: safeToken(from ?? loose(payload.channelConfig).payer),
    nonce: safeToken(nonce),
    valid_before: inDecimal(safeToken(payload.permit2Authorization ? deadline : validBefore)),
    identifier: typeof identifier === "string" && /^[\w-]{1,128}$/.test(identifier) ? identifier : undefined,
  };
}

/** The SDK also takes a number in hex, which a template cannot compare. */
function inDecimal(text: string | undefined): string | undefined {
  return text && /^0x[\da-f]+$/i.test(text) ? String(BigInt(text)) : text;
}

function kindOf(payload: Loose, extra: Loose): PaymentKind {
  if (payload.permit2Authorization) return "permit2";
  // Circle's authorization has the shape of EIP-3009, but it is signed for the Gateway and the token never sees it.
  if (payload.authorization)
    return extra.name === "GatewayWalletBatched" || extra.verifyingContract ? "gateway" : "eip3009";
  if (payload.voucher) return "voucher";
  return payload.transaction ? "transaction" : "other";
}

/** Whether a success means only that the payment was accepted, to be settled later in a batch. */
export function isDeferred(kind: PaymentKind): boolean {
  return kind === "gateway" || kind === "voucher";
}
