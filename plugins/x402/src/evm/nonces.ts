import type { RpcFault } from "@haia-trace/kit/rpc";
import { toEventSelector } from "viem/utils";
import type { Authorization, Claim } from "./claims.js";
import type { EvmNode, View } from "./node.js";
import { topicOf } from "./token-logs.js";

const PERMIT2 = "0x000000000022d473030f116ddee9f6b43ac78ba3";
const INVALIDATION = toEventSelector("UnorderedNonceInvalidation(address,uint256,uint256)");

export type Authorized = Claim & { authorization: Authorization };

export function isAuthorized(claim: Claim): claim is Authorized {
  return claim.authorization !== undefined;
}

/** Where a contract keeps a nonce. Permit2 keeps 256 of them in a word. */
function placeOf({ asset, payer, authorization: { kind, nonce } }: Authorized): { view: View; mask: bigint } {
  if (kind === "eip3009") {
    return { view: { address: asset, functionName: "authorizationState", args: [payer, nonce] }, mask: -1n };
  }
  const view: View = { address: PERMIT2, functionName: "nonceBitmap", args: [payer, BigInt(nonce) >> 8n] };
  return { view, mask: 1n << (BigInt(nonce) & 0xffn) };
}

/** Whether each nonce has been used or canceled by a block. Undefined where no contract says. */
export async function readSpent(
  node: EvmNode,
  claims: Authorized[],
  block: number,
): Promise<Map<Claim, boolean | undefined | RpcFault>> {
  const words = await node.readEach(
    claims.map((claim) => placeOf(claim).view),
    block,
  );
  return new Map(
    claims.map((claim, index) => {
      const word = words[index];
      return [claim, typeof word === "bigint" ? (word & placeOf(claim).mask) !== 0n : word];
    }),
  );
}

/** The block that spent a nonce, by halving. It needs a node that keeps old state. */
export async function blockThatSpent(node: EvmNode, claim: Authorized, head: number): Promise<number> {
  const { view, mask } = placeOf(claim);
  let [unspent, spent] = [-1, head];
  for (let step = 256; spent - unspent > 1; step *= 4) {
    const block = Math.max(spent - step, Math.floor((unspent + spent) / 2));
    if (((await node.read(view, block)) ?? 0n) & mask) spent = block;
    else unspent = block;
  }
  return spent;
}

/** The transaction of a block in which the payer struck out this Permit2 nonce. */
export async function invalidationIn(node: EvmNode, claim: Authorized, block: number): Promise<string | undefined> {
  const { view, mask } = placeOf(claim);
  const { logs } = await node.logs.page(
    { address: PERMIT2, topics: [INVALIDATION, topicOf(claim.payer)] },
    block,
    block,
  );
  return logs.find(({ data }) => {
    const [, word, bits] = /^0x([\da-f]{64})([\da-f]{64})$/.exec(data) ?? [];
    return word && BigInt(`0x${word}`) === view.args[1] && BigInt(`0x${bits}`) & mask;
  })?.transaction;
}
