import { keepFault, RpcFault } from "@haia-trace/kit/rpc";
import { namedTransaction } from "../chain/answers.js";
import type { Claim } from "./claims.js";
import type { EvmNode } from "./node.js";
import { isAuthorized } from "./nonces.js";
import { filterFor } from "./search.js";
import { type Spending, spendingsIn, tokenLogsIn } from "./token-logs.js";

const FEWEST_WORTH_SWEEPING = 40;
const PAYMENTS_WORTH_A_CALL = 4;

/**
 * Reads many settled EIP-3009 payments of one token from a few ranges of logs, for as long as that takes fewer calls
 * than reading their transactions. Whatever it leaves is asked about in the usual way.
 */
export async function sweep(node: EvmNode, all: Claim[]): Promise<Map<Claim, Spending>> {
  const found = new Map<Claim, Spending>();
  const claims = all
    .filter(isAuthorized)
    .filter((claim) => claim.authorization.kind === "eip3009" && claim.scheme === "exact" && namedTransaction(claim));
  const [first, last] = [claims[0], claims.at(-1)];
  if (!first || !last || claims.length < FEWEST_WORTH_SWEEPING) return found;
  const ends = await node.receipts([first, last].map((claim) => namedTransaction(claim) as string));
  const blocks = [...ends.values()].flatMap((mined) => (mined && !(mined instanceof RpcFault) ? mined.block : []));

  const byNonce = new Map(claims.map((claim) => [`${claim.payer} ${claim.authorization.nonce}`, claim]));
  const [filter, end] = [filterFor(first.asset, claims), Math.max(...blocks)];
  for (let next = Math.min(...blocks); next <= end; ) {
    if ((end - next) / node.logs.width > (claims.length - found.size) / PAYMENTS_WORTH_A_CALL) break;
    const page = await node.logs.page(filter, next, end).catch(keepFault);
    if (page instanceof RpcFault) break;
    for (const spending of spendingsIn(tokenLogsIn(page.logs, first.asset))) {
      const claim = byNonce.get(`${spending.log.payer} ${spending.log.nonce}`);
      if (claim) found.set(claim, spending);
    }
    next = page.to + 1;
  }
  return found;
}
