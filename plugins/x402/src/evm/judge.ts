import { RpcFault, type Tip } from "@haia-trace/kit/rpc";
import {
  faulted,
  fitsTerms,
  missing,
  nodeIsBehind,
  notFinal,
  transferred,
  undecided,
  unsupported,
  witnessed,
} from "../chain/answers.js";
import { type Answer, CLOCK_SLACK_SECONDS, type TakenTransfers } from "../chain/reader.js";
import { type Claim, IN_ESCROW } from "./claims.js";
import { type EvmNode, type Mined, notIndexed } from "./node.js";
import { type Authorized, invalidationIn } from "./nonces.js";
import type { SpendingSearch } from "./search.js";
import {
  routedTo,
  type Spending,
  spendingsIn,
  type TokenLog,
  type TransferLog,
  tokenLogsIn,
  transfersIn,
} from "./token-logs.js";

export interface Inquiry extends Tip {
  node: EvmNode;
  taken: TakenTransfers;
  search: SpendingSearch;
}

/** The transaction that was named for a payment. Undefined if none was, or the node does not know it. */
export type Named = Mined | undefined | RpcFault;

export function logsOf({ asset }: Claim, named: Named): TokenLog[] {
  return named && !(named instanceof RpcFault) ? tokenLogsIn(named.logs, asset) : [];
}

export function spendingOf({ payer, authorization }: Claim, logs: TokenLog[]): Spending | undefined {
  if (authorization?.kind !== "eip3009") return undefined;
  const own = logs.find((log) => log.kind !== "transfer" && log.payer === payer && log.nonce === authorization.nonce);
  if (!own) return undefined;
  return spendingsIn(logs.filter(({ transaction }) => transaction === own.transaction)).find(({ log }) => log === own);
}

/** An EIP-3009 nonce's own log settles everything. */
export async function judgeSpending(
  inquiry: Inquiry,
  claim: Claim,
  spending: Spending,
  named?: Named,
): Promise<Answer> {
  const { log, transfer } = spending;
  if (log.kind === "canceled") return canceled(inquiry, claim, log.block, log.transaction);
  if (claim.flow === "escrow") return unsupported(claim, IN_ESCROW);
  if (!transfer) return undecided(claim, "the authorization is used, but no transfer is logged with it");
  if (claim.scheme === "exact") return take(inquiry, claim, transfer);
  const routed = routedTo(claim.payee, transfer, logsOf(claim, named ?? (await inquiry.node.receipt(log.transaction))));
  return routed ? take(inquiry, claim, routed) : unsupported(claim, IN_ESCROW);
}

function canceled({ final }: Inquiry, claim: Claim, block: number, transaction: string): Answer {
  if (block > final.number) return notFinal(claim);
  return witnessed(claim, "chain.authorization.canceled", block, { transaction });
}

function take({ taken, final }: Inquiry, claim: Claim, transfer: TransferLog): Answer {
  taken.add(claim, transfer);
  return transferred(claim, transfer, final.number);
}

/** For a nonce that is spent, though not by the named transaction as far as its logs show. */
export async function judgeSpent(inquiry: Inquiry, claim: Authorized): Promise<Answer> {
  if (claim.flow === "escrow") return unsupported(claim, IN_ESCROW);
  const answer = await inquiry.search.find(claim, async (logs, block) => {
    if (claim.authorization.kind === "permit2") return judgePermit2Logs(inquiry, claim, logs, block);
    const spending = spendingOf(claim, logs);
    return spending && judgeSpending(inquiry, claim, spending);
  });
  return answer ?? undecided(claim, "the authorization is spent, but the endpoint shows no log of it");
}

/** Permit2 logs nothing when a nonce is used, so the payment is a fitting transfer whose call carries the nonce. */
async function judgePermit2Logs(
  inquiry: Inquiry,
  claim: Authorized,
  logs: TokenLog[],
  blockThatSpent?: number,
): Promise<Answer | undefined> {
  const { node } = inquiry;
  const nonce = BigInt(claim.authorization.nonce).toString(16).padStart(64, "0");
  const outflows = plainOutflows(claim, logs);
  for (const outflow of outflows) {
    const isRouted = claim.scheme === "auth-capture";
    if (!(isRouted || fitsTerms(claim, outflow)) || (await inquiry.taken.has(claim, outflow))) continue;
    if (!(await node.inputOf(outflow.transaction)).includes(nonce)) continue;
    const around = isRouted ? logsOf(claim, await node.receipt(outflow.transaction)) : [];
    const transfer = routedTo(claim.payee, outflow, around);
    if (transfer && fitsTerms(claim, transfer)) return take(inquiry, claim, transfer);
  }
  // A nonce can be struck out after it was used, so that counts only in the block that spent it and moved nothing.
  if (blockThatSpent === undefined || outflows.length > 0) return undefined;
  const transaction = await invalidationIn(node, claim, blockThatSpent);
  return transaction === undefined ? undefined : canceled(inquiry, claim, blockThatSpent, transaction);
}

/** The payer's transfers, less those that an EIP-3009 nonce accounts for if this payment has another nonce. */
function plainOutflows({ payer, authorization }: Claim, logs: TokenLog[]): TransferLog[] {
  const others = new Set(authorization ? spendingsIn(logs).map(({ transfer }) => transfer) : []);
  return transfersIn(logs).filter((log) => log.payer === payer && !others.has(log));
}

function fittingTransfers(claim: Claim, logs: TokenLog[]): TransferLog[] {
  return plainOutflows(claim, logs)
    .flatMap((outflow) => routedTo(claim.payee, outflow, logs) ?? [])
    .filter((transfer) => fitsTerms(claim, transfer));
}

/** A seller could name an earlier transfer on the same terms, so one that is too old or already counted will not do. */
export async function judgeNamedTransfer(inquiry: Inquiry, claim: Claim, named: Named): Promise<Answer | undefined> {
  if (claim.flow === "escrow") return undefined;
  const free: TransferLog[] = [];
  for (const transfer of fittingTransfers(claim, logsOf(claim, named))) {
    if (!(await inquiry.taken.has(claim, transfer))) free.push(transfer);
  }
  const transfer = free.find(({ amount }) => String(amount) === claim.reported?.amount) ?? free[0];
  if (!transfer) return undefined;
  const time = transfer.time ?? (await inquiry.node.blocks.at(transfer.block)).time;
  return time < claim.signedAt - CLOCK_SLACK_SECONDS ? undefined : take(inquiry, claim, transfer);
}

export function judgeUnspent(inquiry: Inquiry, claim: Authorized, named: Named): Answer {
  const { head, final } = inquiry;
  const { validBefore } = claim.authorization;
  if (named instanceof RpcFault && named.code !== "no_history") return faulted(claim, named);
  if (named && !(named instanceof RpcFault) && named.block > head.number) return notFinal(claim);
  // A token may not keep to EIP-3009, or a node may answer from an old state.
  const isDenied = claim.authorization.kind === "eip3009" && fittingTransfers(claim, logsOf(claim, named)).length > 0;
  if (isDenied) {
    return undecided(claim, "its token says that the nonce is unused, but the reported transaction holds its transfer");
  }
  // Time never runs backwards on a chain, so no block after a final one that is past the deadline can use it.
  if (BigInt(final.time) > validBefore) {
    const fields = { block_time: final.time, valid_before: String(validBefore) };
    return witnessed(claim, "chain.authorization.expired", final.number, fields);
  }
  const denial = denialOf(inquiry, claim, named);
  return denial ?? undecided(claim, "the authorization is unused, and the chain does not yet show it expired");
}

/** For a payment that was said or seen to be settled, and is not. */
function denialOf({ head }: Inquiry, claim: Claim, named: Named): Answer | undefined {
  const { seen, reported } = claim;
  if (seen) return head.number < seen.block ? nodeIsBehind(claim) : missing(claim, head.number, "dropped");
  if (!reported?.isSuccess) return undefined;
  if (named) return missing(claim, head.number, "no_such_transfer");
  return head.time < reported.at ? nodeIsBehind(claim) : missing(claim, head.number, "no_such_transaction");
}

/** With no nonce to ask about, the named transaction is all there is, and it can never show "not paid". */
export async function judgeByNameAlone(inquiry: Inquiry, claim: Claim, named: Named): Promise<Answer> {
  if (named instanceof RpcFault) return faulted(claim, named);
  if (claim.flow === "escrow") return unsupported(claim, IN_ESCROW);
  const own = await judgeNamedTransfer(inquiry, claim, named);
  if (own) return own;
  const logs = logsOf(claim, named);
  const isDirect = claim.scheme === "exact" || claim.scheme === "upto";
  if (!isDirect && fittingTransfers(claim, logs).length === 0 && logs.length > 0) return unsupported(claim, IN_ESCROW);

  const denial = denialOf(inquiry, claim, named);
  if (!denial) return undecided(claim, "the transaction that was named does not hold the transfer");
  if (named || !denial.evidence) return denial;
  const { node, head } = inquiry;
  const earlier = await node.blocks.before(claim.signedAt, head, CLOCK_SLACK_SECONDS);
  return (await node.indexesTransactionsOf(earlier.number, head.number)) ? denial : faulted(claim, notIndexed());
}
