import { isDeferred, type PaymentKind } from "../wire/payment.js";
import { chainIdOf } from "./networks.js";
import type { RunPayment } from "./run-payments.js";
import { isWord } from "./token-logs.js";

/** A signed authorization whose use a contract records. */
export interface Authorization {
  kind: "eip3009" | "permit2";
  nonce: string;
  validBefore: bigint;
}

/** A payment with all that is needed to ask a chain about it. */
export interface Claim {
  payment: RunPayment;
  chainId: number;
  asset: string;
  payer: string;
  payee: string;
  /** The price, or outside `exact` the most that may be taken. */
  amount: bigint;
  authorization?: Authorization;
}

const ADDRESS = /^0x[\da-f]{40}$/;
const UINT256 = /^(?:\d{1,78}|0x[\da-f]{1,64})$/;

/** The claim, or why the chain cannot be asked. */
export function claimOf(payment: RunPayment): Claim | string {
  const { network, asset = "", pay_to: payee = "", amount = "" } = payment;
  if (payment.isAmbiguous) return "its events disagree about its terms";
  if (network === undefined) return "no agreed terms were recorded";
  const chainId = chainIdOf(network);
  if (chainId === undefined) return `${network} is not a known EVM network`;
  if (isDeferred(payment.kind as PaymentKind)) return "it settles later in a batch, with no transfer of its own";
  if (payment.payment_flow === "escrow") return "it goes through an escrow contract";
  if (!ADDRESS.test(asset) || !ADDRESS.test(payee) || !isUint256(amount))
    return "its asset, payee or amount was not recorded";

  const authorization = authorizationOf(payment);
  if (!authorization && !isWord(payment.reported?.transaction))
    return "neither a nonce nor a transaction hash was recorded";
  const payer = payment.payer ?? payment.reportedPayer ?? "";
  if (!ADDRESS.test(payer)) return "its payer was not recorded";
  return { payment, chainId, asset, payer, payee, amount: BigInt(amount), authorization };
}

/** Another scheme may sign the same shape for a contract of its own, where an unused nonce here would prove nothing. */
function authorizationOf({
  scheme,
  kind,
  payer,
  nonce = "",
  valid_before = "",
}: RunPayment): Authorization | undefined {
  const isEip3009 = kind === "eip3009" && scheme === "exact" && isWord(nonce);
  const isPermit2 = kind === "permit2" && (scheme === "exact" || scheme === "upto") && isUint256(nonce);
  if (!(isEip3009 || isPermit2) || !payer || !isUint256(valid_before)) return undefined;
  return { kind: isEip3009 ? "eip3009" : "permit2", nonce, validBefore: BigInt(valid_before) };
}

function isUint256(text: string): boolean {
  return UINT256.test(text) && BigInt(text) < 2n ** 256n;
}
