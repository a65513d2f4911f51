import { nonceOfLifecycleStep } from "./auth-capture.js";
import { isCounter, isDelegation } from "./mechanism.js";
import { networkIdOf } from "./networks.js";
import { withoutFeePayerSignature } from "./solana.js";
import { asText, type Loose, loose } from "./values.js";

/** What tells a signed payload from every other. It rests only on what the buyer sent, so all sides agree on it. */
export interface Identity {
  text: string;
  /** The same payload can pay again, so it names no one payment. */
  isReusable: boolean;
}

/** The batch scheme's upkeep of a channel. A refund repeats the voucher of the last payment. */
const CHANNEL_UPKEEP: readonly unknown[] = ["claim", "settle", "refund"];

const once = (text: string): Identity => ({ text, isReusable: false });
const reusable = (text: string): Identity => ({ text, isReusable: true });

/** Undefined for a payload that is not a payment. */
export function identityOf(signed: Loose): Identity | undefined {
  if (signed.payload === undefined || signed.payload === null) return undefined;
  const payload = loose(signed.payload);
  const option = signed.accepted ? loose(signed.accepted) : signed;
  const { from, nonce } = authorizationIn(payload);
  if (from && (nonce || nonce === 0)) return authorizationIdentity(payload, option);

  const step = nonceOfLifecycleStep(payload, option);
  if (step) return once(`${step.method} ${canonical(step.payer)} ${canonical(step.nonce)}`);
  if (CHANNEL_UPKEEP.includes(payload.type)) return undefined;
  const { channelId, maxClaimableAmount } = loose(payload.voucher);
  if (channelId) return reusable(voucherText(channelId, maxClaimableAmount));

  const { transaction, signature } = payload;
  const unique = typeof transaction === "string" ? withoutFeePayerSignature(transaction) : (transaction ?? signature);
  if (unique && !isDelegation(payload)) return once(`other ${JSON.stringify(unique)}`);
  return reusable(`other ${JSON.stringify(signed.payload)}`);
}

function authorizationIdentity(payload: Loose, option: Loose): Identity {
  const { from, nonce } = authorizationIn(payload);
  const text = `${payload.permit2Authorization ? "permit2" : "eip3009"} ${canonical(from)} ${canonical(nonce)}`;
  const isPermit = !payload.permit2Authorization && loose(option.extra).primaryType === "Permit";
  if (!isPermit && !isCounter(nonce)) return once(text);
  const network = networkIdOf(option.network);
  if (payload.permit2Authorization) return once(`${text} ${network}`);
  // A permit's nonce stays the same until one is used, and one permit for `upto` pays until its allowance is gone.
  const signedText = `${text} ${network} ${canonical(payload.signature)}`;
  return option.scheme === "upto" ? reusable(signedText) : once(signedText);
}

/** A channel reaches each total once, so the total after a charge names that charge. */
export function voucherText(channelId: unknown, total: unknown): string {
  return `voucher ${canonical(channelId)} ${canonical(total)}`;
}

/** Given both, the SDK settles the Permit2 one. */
export function authorizationIn(payload: Loose): Loose {
  return loose(payload.permit2Authorization ?? payload.authorization);
}

/** A replay must not become a new payment by spelling a number in another way. */
function canonical(value: unknown): string {
  const text = asText(value).trim().toLowerCase();
  if (/^\d{1,100}$/.test(text)) return BigInt(text).toString(16);
  return text.replace(/^0x0*(?=.)/, "");
}
