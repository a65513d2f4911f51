import { isWord } from "@haia-trace/kit/rpc";
import { namedTransaction } from "../chain/answers.js";
import type { SignedPayment } from "../chain/reader.js";

/** A signed authorization whose use a contract records. */
export interface Authorization {
  kind: "eip3009" | "permit2";
  nonce: string;
  validBefore: bigint;
}

/** A payment with all that is needed to ask an EVM chain about it. */
export interface Claim extends SignedPayment {
  payer: string;
  authorization?: Authorization;
}

export const IN_ESCROW = "it goes through an escrow contract";

/** Another scheme may sign the same shape for a contract of its own, where an unused nonce here would prove nothing. */
const EIP3009_SCHEMES: readonly unknown[] = ["exact", "auth-capture"];
const PERMIT2_SCHEMES: readonly unknown[] = ["exact", "upto", "auth-capture"];

/** Older runs took an ERC-2612 permit for EIP-3009. Its nonce is a counter, which `authorizationState` knows nothing of. */
const COUNTER = /^0x0{48}/;

export function isAddress(text: string): boolean {
  return /^0x[\da-f]{40}$/i.test(text);
}

/** The claim, or why the chain cannot be asked. */
export function claimOf(payment: SignedPayment): Claim | string {
  if (!isAddress(payment.asset) || !isAddress(payment.payee)) return "its asset or payee is not an address";
  const authorization = authorizationOf(payment);
  if (payment.flow === "escrow" && (!authorization || payment.scheme !== "auth-capture")) return IN_ESCROW;
  if (!authorization && !isWord(namedTransaction(payment)))
    return "neither a nonce nor a transaction hash was recorded";
  const payer = payment.payer ?? payment.reported?.payer ?? "";
  return isAddress(payer) ? { ...payment, payer, authorization } : "its payer was not recorded";
}

function authorizationOf(payment: SignedPayment): Authorization | undefined {
  const { scheme, kind, payer, nonce = "", validBefore = "" } = payment;
  const isEip3009 = kind === "eip3009" && EIP3009_SCHEMES.includes(scheme) && isWord(nonce) && !COUNTER.test(nonce);
  const isPermit2 = kind === "permit2" && PERMIT2_SCHEMES.includes(scheme) && isUint256(nonce);
  if (!(isEip3009 || isPermit2) || !payer || !isUint256(validBefore)) return undefined;
  return { kind: isEip3009 ? "eip3009" : "permit2", nonce, validBefore: BigInt(validBefore) };
}

function isUint256(text: string): boolean {
  return /^(?:\d{1,78}|0x[\da-f]{1,64})$/.test(text) && BigInt(text) < 2n ** 256n;
}
