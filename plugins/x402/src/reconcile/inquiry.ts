import type { Hex } from "viem";
import { encodeFunctionData, parseAbi } from "viem/utils";
import type { Chain, Mined, Tip } from "./chain.js";
import type { Authorization, Claim } from "./claims.js";
import { CLOCK_SLACK_SECONDS, findSpendings } from "./find-spendings.js";
import {
  canceled,
  expired,
  type Finding,
  faulted,
  fitsTerms,
  missing,
  transferred,
  unchecked,
  unconfirmed,
  undecided,
} from "./findings.js";
import { RpcFault } from "./rpc.js";
import type { RunPayment } from "./run-payments.js";
import { isWord, type Spending, spendingsIn, type TokenLog } from "./token-logs.js";

const PERMIT2 = "0x000000000022D473030F116dDEE9F6B43aC78BA3";
const abi = parseAbi([
  "function authorizationState(address authorizer, bytes32 nonce) view returns (bool)",
  "function nonceBitmap(address owner, uint256 word) view returns (uint256)",
]);

/** Transfers that already belong to a payment. Each side of a run may count a transfer once. */
export class TakenTransfers {
  readonly #keys = new Set<string>();

  add({ role }: RunPayment, transaction: unknown, index: unknown): void {
    this.#keys.add(`${role} ${transaction} ${index}`);
  }

  has({ role }: RunPayment, { transaction, index }: TokenLog): boolean {
    return this.#keys.has(`${role} ${transaction} ${index}`);
  }
}

interface Inquiry extends Tip {
  chain: Chain;
  taken: TakenTransfers;
}

/** A claim that rests on the transaction reported for it. */
interface Report {
  claim: Claim;
  /** Its authorization is known not to have been used. */
  isUnused: boolean;
}

/** Asks the chain about some payments in one token, given in order of time. */
export async function inquire(chain: Chain, claims: Claim[], taken: TakenTransfers): Promise<Finding[]> {
  const inquiry = { chain, taken, ...(await chain.tip()) };
  const findings: Finding[] = [];
  const spent: Claim[] = [];
  const reports: Report[] = [];

  const usage = await readUsage(inquiry, claims);
  for (const claim of claims) {
    const isUsed = usage.get(claim);
    if (isUsed instanceof RpcFault) findings.push(faulted(claim, isUsed));
    else if (isUsed && claim.authorization?.kind === "eip3009") spent.push(claim);
    else if (claim.payment.reported) reports.push({ claim, isUnused: isUsed === false });
    else if (isUsed === false && hasExpired(inquiry, claim)) findings.push(expired(claim, inquiry.settled));
    else findings.push(withoutReport(claim, isUsed));
  }
  const spendings = await findSpendings(chain, inquiry.head, spent);
  findings.push(...spent.map((claim, index) => judgeSpending(inquiry, claim, spendings[index])));
  return findings.concat(await judgeReports(inquiry, reports));
}

/** Whether each authorization has been used or canceled, where a contract says. */
async function readUsage(
  { chain, head }: Inquiry,
  claims: Claim[],
): Promise<Map<Claim, boolean | RpcFault | undefined>> {
  const asked = claims.flatMap((claim) =>
    claim.authorization ? { claim, ...usageQuery(claim, claim.authorization) } : [],
  );
  const words = await chain.readWords(
    asked.map(({ call }) => call),
    head,
  );
  return new Map(
    asked.map(({ claim, mask }, index) => {
      const word = words[index];
      return [claim, typeof word === "bigint" ? (word & mask) !== 0n : word];
    }),
  );
}

function usageQuery(
  { asset, payer }: Claim,
  { kind, nonce }: Authorization,
): { call: { to: string; data: Hex }; mask: bigint } {
  if (kind === "eip3009") {
    const data = encodeFunctionData({ abi, functionName: "authorizationState", args: [payer as Hex, nonce as Hex] });
    return { call: { to: asset, data }, mask: -1n };
  }
  const data = encodeFunctionData({ abi, functionName: "nonceBitmap", args: [payer as Hex, BigInt(nonce) >> 8n] });
  return { call: { to: PERMIT2, data }, mask: 1n << (BigInt(nonce) & 0xffn) };
}

/** Time never runs backwards on a chain, so no block after a settled one that is past the deadline can use it. */
function hasExpired({ settled }: Inquiry, { authorization }: Claim): boolean {
  return authorization !== undefined && BigInt(settled.time) > authorization.validBefore;
}

function withoutReport(claim: Claim, isUsed: boolean | undefined): Finding {
  if (isUsed === undefined) return unchecked(claim.payment, "its contract does not say whether the nonce was used");
  if (isUsed) return undecided(claim, "its Permit2 nonce is spent, but no transaction was reported");
  return undecided(claim, "the authorization is unused, and the chain does not yet show it expired");
}

function judgeSpending(inquiry: Inquiry, claim: Claim, spending: Spending | undefined): Finding {
  if (!spending) return undecided(claim, "the authorization is spent, but the endpoint shows no log of it");
  const { log, transfer } = spending;
  if (log.block > inquiry.settled.number) return unconfirmed(claim, inquiry.chain.confirmations);
  if (log.kind === "canceled") return canceled(claim, log);
  return transfer
    ? take(inquiry, claim, transfer)
    : undecided(claim, "the authorization is used, but no transfer is logged with it");
}

function take({ taken }: Inquiry, claim: Claim, transfer: TokenLog): Finding {
  taken.add(claim.payment, transfer.transaction, transfer.index);
  return transferred(claim, transfer);
}

async function judgeReports(inquiry: Inquiry, reports: Report[]): Promise<Finding[]> {
  const hashes = [...new Set(reports.map(({ claim }) => claim.payment.reported?.transaction))].filter(isWord);
  const results = await inquiry.chain.transactions(hashes);
  const findings: Finding[] = [];
  for (const report of reports) {
    const mined = results[hashes.indexOf(report.claim.payment.reported?.transaction ?? "")];
    findings.push(mined instanceof RpcFault ? faulted(report.claim, mined) : await judgeReport(inquiry, report, mined));
  }
  return findings;
}

async function judgeReport(inquiry: Inquiry, { claim, isUnused }: Report, mined: Mined | undefined): Promise<Finding> {
  const { chain, head, settled } = inquiry;
  if (isUnused && hasExpired(inquiry, claim)) {
    return mined && mayHaveUsed(claim, mined)
      ? undecided(claim, "its token says that the nonce is unused, but the reported transaction holds its transfer")
      : expired(claim, settled);
  }
  if (mined && mined.block > settled.number) {
    const mayBeOurs = mined.block > head.number || (!isUnused && mined.logs.some((log) => fitsTerms(claim, log)));
    if (mayBeOurs) return unconfirmed(claim, chain.confirmations);
  }
  const transfer = mined && !isUnused ? await ownTransfer(inquiry, claim, mined) : undefined;
  if (transfer) return take(inquiry, claim, transfer);
  if (!mined && head.time < claim.payment.seenAt - CLOCK_SLACK_SECONDS)
    return undecided(claim, "the endpoint's latest block is older than the payment");
  if (claim.payment.reported?.isSuccess)
    return missing(claim, head, mined ? "no_such_transfer" : "no_such_transaction");
  return isUnused
    ? withoutReport(claim, false)
    : undecided(claim, "the transaction that was named does not hold the transfer");
}

/** A token may not keep to EIP-3009, or a node may answer from an old state. Another nonce's transfer is no sign of that. */
function mayHaveUsed(claim: Claim, { logs }: Mined): boolean {
  if (claim.authorization?.kind !== "eip3009") return false;
  const others = spendingsIn(logs).filter(({ log }) => log.subject !== claim.authorization?.nonce);
  return logs.some((log) => fitsTerms(claim, log) && !others.some(({ transfer }) => transfer === log));
}

/** A seller could name an earlier transfer on the same terms, so one that is too old or already counted will not do. */
async function ownTransfer({ chain, head, taken }: Inquiry, claim: Claim, mined: Mined): Promise<TokenLog | undefined> {
  const { payment } = claim;
  const fitting = mined.logs.filter((log) => fitsTerms(claim, log) && !taken.has(payment, log));
  if (fitting.length === 0) return undefined;
  const earliest = payment.seenAt - CLOCK_SLACK_SECONDS;
  const lastTooOld = await chain.blockBefore(earliest, head);
  if (mined.block <= lastTooOld && (await chain.block(mined.block)).time < earliest) return undefined;
  return fitting.find(({ amount }) => String(amount) === payment.reported?.amount) ?? fitting[0];
}
