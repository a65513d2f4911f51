import type { Block, Chain } from "./chain.js";
import type { Claim } from "./claims.js";
import { type Spending, spendingsIn } from "./token-logs.js";

/** How far the recording machine's clock may be from the chain's. */
export const CLOCK_SLACK_SECONDS = 600;
const WIDE_SLACK_SECONDS = 86_400;

/** Finds how each of some spent EIP-3009 authorizations of one token was spent. The claims are in order of time. */
export async function findSpendings(chain: Chain, head: Block, claims: Claim[]): Promise<(Spending | undefined)[]> {
  const found = new Map<string, Spending | undefined>(claims.map((claim) => [keyOf(claim), undefined]));
  const payers = [...new Set(claims.map(({ payer }) => payer))];
  const isFound = (claim: Claim): boolean => found.get(keyOf(claim)) !== undefined;

  // The second look is for a wrong clock, or a cancellation long after the expiry.
  for (const slack of [CLOCK_SLACK_SECONDS, WIDE_SLACK_SECONDS]) {
    let next = 0;
    for (const claim of claims) {
      if (isFound(claim)) continue;
      next = Math.max(next, await chain.blockBefore(claim.payment.seenAt - slack, head));
      const lastTime = Number(claim.authorization?.validBefore) + slack;
      while (!isFound(claim) && next <= head.number && (await chain.block(next)).time <= lastTime) {
        const { logs, to } = await chain.logsFrom(next, head, claim.asset, payers);
        for (const spending of spendingsIn(logs)) {
          const key = `${spending.log.payer} ${spending.log.subject}`;
          if (found.has(key)) found.set(key, spending);
        }
        next = to + 1;
      }
    }
  }
  return claims.map((claim) => found.get(keyOf(claim)));
}

function keyOf({ payer, authorization }: Claim): string {
  return `${payer} ${authorization?.nonce}`;
}
