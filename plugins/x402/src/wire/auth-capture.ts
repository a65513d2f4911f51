import { keccak_256 } from "@noble/hashes/sha3";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils";
import { networkIdOf } from "./networks.js";
import { type Loose, loose } from "./values.js";

const LIFECYCLE_STEPS: readonly unknown[] = ["capture", "void", "refund"];
const DEFAULT_ESCROW = "0xf96815976523E00e65Be8f34cA5e64b4f41EB19c";
const PAYMENT_INFO = [
  "address operator",
  "address payer",
  "address receiver",
  "address token",
  "uint120 maxAmount",
  "uint48 preApprovalExpiry",
  "uint48 authorizationExpiry",
  "uint48 refundExpiry",
  "uint16 minFeeBps",
  "uint16 maxFeeBps",
  "address feeReceiver",
  "uint256 salt",
];

export type LifecycleStep = "capture" | "void" | "refund";

/** What a seller asks of a payment that `auth-capture` already holds or has charged. */
export function lifecycleStepOf(payload: Loose): LifecycleStep | undefined {
  return payload.paymentInfo && LIFECYCLE_STEPS.includes(payload.type) ? (payload.type as LifecycleStep) : undefined;
}

/** A later step carries no authorization, but the nonce that the buyer signed is the hash of its `paymentInfo`. */
export function nonceOfLifecycleStep(
  payload: Loose,
  option: Loose,
): { method: string; payer: unknown; nonce: string } | undefined {
  if (!lifecycleStepOf(payload)) return undefined;
  const [info, extra] = [loose(payload.paymentInfo), loose(option.extra)];
  const typeHash = `0x${bytesToHex(keccak_256(`PaymentInfo(${PAYMENT_INFO.join(",")})`))}`;
  const fields = PAYMENT_INFO.map((field) => (field === "address payer" ? 0 : info[field.split(" ")[1] as string]));
  const chainId = networkIdOf(option.network)?.split(":")[1];
  const nonce = hashOfWords([chainId, extra.authCaptureEscrow || DEFAULT_ESCROW, hashOfWords([typeHash, ...fields])]);
  const method = extra.assetTransferMethod === "permit2" ? "permit2" : "eip3009";
  return nonce === undefined ? undefined : { method, payer: info.payer, nonce };
}

function hashOfWords(words: unknown[]): string | undefined {
  const texts = words.map((word) => (typeof word === "object" ? "" : String(word)));
  if (!texts.every((text) => /^(?:\d{1,78}|0x[\da-f]{1,64})$/i.test(text))) return undefined;
  const encoded = texts.map((text) => BigInt.asUintN(256, BigInt(text)).toString(16).padStart(64, "0"));
  return `0x${bytesToHex(keccak_256(hexToBytes(encoded.join(""))))}`;
}
