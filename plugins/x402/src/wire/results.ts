import { digest } from "./digest.js";
import { voucherText } from "./identity.js";
import { isDeferred } from "./mechanism.js";
import { networkIdOf } from "./networks.js";
import type { Payment } from "./payment.js";
import { safeAmount, safeMessage, safeToken } from "./redact.js";
import type { Terms } from "./terms.js";
import { firstOf, type Loose, loose } from "./values.js";

// Sellers and facilitators spell their results in many ways. This file gives them one form, so templates need only one.

const TRANSACTION_KEYS = ["transaction", "txHash", "tx_hash", "transactionHash", "transaction_hash", "txid", "txId"];
const NETWORK_KEYS = ["network", "networkId", "network_id", "chainId"];
const REASON_KEYS = ["invalidReason", "invalid_reason", "errorReason", "error_reason", "error", "reason"];
const NO_VALUE = /^(?:0x0*|0+|null|none|undefined|unknown|pending|n\/a)$/i;

/** A payment, as a result about it is read against. */
export interface Subject {
  payment: Payment;
  terms: Terms;
  /** The channel and the total that a voucher was signed for. */
  voucher?: { channelId: unknown; maxClaimableAmount: unknown };
}

export function voucherIn(signed: Loose): Subject["voucher"] {
  const { channelId, maxClaimableAmount } = loose(loose(signed.payload).voucher);
  return channelId ? { channelId, maxClaimableAmount } : undefined;
}

export function verifyFields(result: Loose): Loose {
  return {
    is_valid: (result.isValid ?? result.is_valid) === true,
    payer: payerIn(result),
    invalid_reason: reasonIn(result),
  };
}

/** Not any text, which the SDK would take for a success even if it is "false". */
export function isSuccess(settlement: Loose | undefined): boolean {
  return settlement?.success === true || settlement?.success === "true";
}

/** Why a result, an offer or an error body says no. */
export function reasonIn(message: Loose | undefined): string | undefined {
  const reason = firstOf(loose(message), REASON_KEYS);
  return safeMessage(typeof reason === "string" ? reason : firstOf(loose(reason), ["code", "message"]));
}

export function settleFields(settlement: Loose, { payment, terms, voucher }: Subject): Loose {
  const success = isSuccess(settlement);
  const transaction = transactionIn(settlement, payment);
  const payer = payerIn(settlement);
  const extra = loose(settlement.extra);
  // With a voucher, `amount` is what was deposited into the channel.
  const amount = safeAmount(payment.kind === "voucher" ? extra.chargedAmount : settlement.amount);
  const total = loose(extra.channelState).chargedCumulativeAmount ?? voucher?.maxClaimableAmount;
  return {
    success,
    transaction,
    has_transaction: success && !transaction ? false : undefined,
    network: networkIn(settlement, terms.requirements?.network),
    // Some Solana facilitators name whoever paid the fee.
    payer: payer === payment.fee_payer ? undefined : payer,
    amount,
    error_reason: success ? undefined : reasonIn(settlement),
    deferred: isDeferred(payment.kind) || undefined,
    payment_id: voucher && success && amount !== "0" ? digest(voucherText(voucher.channelId, total)) : undefined,
  };
}

function transactionIn(settlement: Loose, { kind }: Payment): string | undefined {
  const given = firstOf(settlement, TRANSACTION_KEYS);
  const text = safeToken(typeof given === "object" ? firstOf(loose(given), ["hash", ...TRANSACTION_KEYS]) : given);
  if (text === undefined || NO_VALUE.test(text)) return undefined;
  if (kind !== "eip3009" && kind !== "permit2" && kind !== "permit" && kind !== "delegation") return text;
  // On an EVM chain anything but a hash is the facilitator's own name for a job, which the chain cannot contradict.
  const hash = /^(?:0x)?([\da-f]{64})$/i.exec(text)?.[1];
  return hash && `0x${hash}`;
}

/** The signed network in its signed spelling, or the id of another one. A name that we cannot place says nothing. */
function networkIn(settlement: Loose, signed: string | undefined): string | undefined {
  const given = firstOf(settlement, NETWORK_KEYS);
  if (given === signed) return signed;
  const [id, signedId] = [networkIdOf(given), networkIdOf(signed)];
  if (signed !== undefined && signedId === undefined) return undefined;
  return id !== undefined && id === signedId ? signed : safeToken(id);
}

function payerIn(result: Loose): string | undefined {
  // An account may come with its chain in front, as in CAIP-10 and did:pkh.
  const payer = safeToken(result.payer)?.replace(/^(?:did:pkh:)?(?:eip155|solana):\w+:/, "");
  return payer === undefined || NO_VALUE.test(payer) ? undefined : payer;
}

export function isErrorStatus(status: number | undefined): boolean {
  return status !== undefined && status >= 400;
}
