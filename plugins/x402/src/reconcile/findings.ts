import type { Loose } from "../wire/values.js";
import type { Block } from "./chain.js";
import type { Claim } from "./claims.js";
import { networkName } from "./networks.js";
import type { RpcFault } from "./rpc.js";
import type { RunPayment, Verdict } from "./run-payments.js";
import type { TokenLog } from "./token-logs.js";

export const STATES = ["paid", "not_paid", "unknown", "unchecked"] as const;
export type State = (typeof STATES)[number];

/** What was learned of one payment. */
export interface Finding {
  payment: RunPayment;
  state: State;
  reason: string;
  transaction?: string;
  /** The evidence for the run, until it is written there. */
  event?: { event_type: string; payload: Loose };
  /** The endpoint failed, so asking again may give an answer. */
  isFault?: boolean;
}

const MEANINGS: Record<string, Pick<Finding, "state" | "reason">> = {
  "chain.transfer.confirmed": { state: "paid", reason: "the transfer is on the chain" },
  "chain.authorization.expired": { state: "not_paid", reason: "the authorization expired unused" },
  "chain.authorization.canceled": { state: "not_paid", reason: "the payer canceled the authorization" },
  "chain.transfer.mismatched": { state: "unknown", reason: "the authorization was spent on another transfer" },
  "chain.transfer.missing": { state: "unknown", reason: "the chain does not hold the reported settlement" },
};

export function findingFrom(payment: RunPayment, { type, transaction }: Verdict): Finding {
  const { state, reason } = MEANINGS[type] as Pick<Finding, "state" | "reason">;
  return { payment, state, reason, transaction };
}

function evidence(claim: Claim, type: string, block_number: number, fields: Loose & { transaction?: string }): Finding {
  const payload = { network: networkName(claim.chainId), asset: claim.asset, block_number, ...fields };
  const finding = findingFrom(claim.payment, { type, transaction: fields.transaction });
  return { ...finding, event: { event_type: type, payload } };
}

export function fitsTerms({ asset, payer, payee, amount, payment }: Claim, log: TokenLog): boolean {
  if (log.amount === undefined || log.asset !== asset || log.payer !== payer || log.subject !== payee) return false;
  return payment.scheme === "exact" ? log.amount === amount : log.amount <= amount;
}

export function transferred(claim: Claim, log: TokenLog): Finding {
  const { transaction, index, payer, subject, amount } = log;
  const type = fitsTerms(claim, log) ? "chain.transfer.confirmed" : "chain.transfer.mismatched";
  return evidence(claim, type, log.block, {
    transaction,
    log_index: index,
    payer,
    payee: subject,
    amount: String(amount),
  });
}

export function canceled(claim: Claim, { block, transaction }: TokenLog): Finding {
  return evidence(claim, "chain.authorization.canceled", block, { transaction });
}

export function expired(claim: Claim, { number, time }: Block): Finding {
  const fields = { block_time: time, valid_before: String(claim.authorization?.validBefore) };
  return evidence(claim, "chain.authorization.expired", number, fields);
}

export function missing(claim: Claim, head: Block, reason: "no_such_transaction" | "no_such_transfer"): Finding {
  return evidence(claim, "chain.transfer.missing", head.number, {
    transaction: claim.payment.reported?.transaction,
    reason,
  });
}

export function undecided({ payment }: Claim, reason: string): Finding {
  return { payment, state: "unknown", reason };
}

export function unconfirmed(claim: Claim, confirmations: number): Finding {
  return undecided(claim, `it is on the chain, with fewer than ${confirmations} confirmations`);
}

export function unchecked(payment: RunPayment, reason: string): Finding {
  return { payment, state: "unchecked", reason };
}

export function faulted({ payment }: Claim, { message }: RpcFault): Finding {
  return { ...unchecked(payment, message), isFault: true };
}
