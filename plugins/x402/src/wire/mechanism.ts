import { networkIdOf } from "./networks.js";
import { asText, type Loose, loose } from "./values.js";

/** How a payment moves money. A payload's shape only suggests that, so whatever is in doubt is `other`. */
export type PaymentKind =
  "eip3009" | "permit2" | "permit" | "delegation" | "gateway" | "voucher" | "transaction" | "other";

const EIP3009_TYPES: readonly unknown[] = [undefined, "TransferWithAuthorization", "ReceiveWithAuthorization"];
const EIP3009_SCHEMES: readonly unknown[] = ["exact", "auth-capture"];
const PERMIT2_SCHEMES: readonly unknown[] = ["exact", "upto", "auth-capture"];

/** `option` is the chosen one of the offer. With no offer in sight it has no `extra`. */
export function kindOf(payload: Loose, option: Loose): PaymentKind {
  const extra = loose(option.extra);
  const isEvm = networkIdOf(option.network)?.startsWith("eip155:");
  if (payload.permit2Authorization) return isEvm && PERMIT2_SCHEMES.includes(option.scheme) ? "permit2" : "other";
  if (isDelegation(payload)) return "delegation";
  if (payload.voucher) return "voucher";
  if (!payload.authorization) return payload.transaction ? "transaction" : "other";

  // These two have EIP-3009's fields, but the token never marks their nonce as EIP-3009 does.
  if (extra.name === "GatewayWalletBatched" || extra.verifyingContract) return "gateway";
  if (extra.primaryType === "Permit") return "permit";
  const { nonce } = loose(payload.authorization);
  const isEip3009 =
    isEvm &&
    EIP3009_SCHEMES.includes(option.scheme) &&
    EIP3009_TYPES.includes(extra.primaryType ?? undefined) &&
    (extra.assetTransferMethod ?? "eip3009") === "eip3009" &&
    /^0x[\da-f]{64}$/i.test(asText(nonce)) &&
    (option.extra !== undefined || !isCounter(nonce));
  return isEip3009 ? "eip3009" : "other";
}

/** ERC-7710. Drafts of it put the fields under `authorization`. */
export function isDelegation(payload: Loose): boolean {
  return Boolean(payload.permissionContext ?? loose(payload.authorization).permissionContext);
}

/** A nonce that is too small to be random. Each token and each chain counts for itself, so it names no one payment. */
export function isCounter(nonce: unknown): boolean {
  return /^(?:0*\d{1,10}|0x0*[\da-f]{1,8})$/i.test(asText(nonce).trim());
}

/** Whether a success means only that the payment was accepted, to be settled later in a batch. */
export function isDeferred(kind: PaymentKind): boolean {
  return kind === "gateway" || kind === "voucher";
}
