import { quantity, type Rpc } from "@haia-trace/kit/rpc";
import { unsupported } from "../chain/answers.js";
import { groupsOf } from "../chain/group.js";
import type { ChainReader } from "../chain/reader.js";
import { type Claim, claimOf, isAddress } from "./claims.js";
import { inquire } from "./inquiry.js";
import { EvmNode } from "./node.js";
import { readStatement } from "./statement.js";

/** With no `confirmations`, a block is final when the node says so. */
export async function openEvmReader(rpc: Rpc, confirmations?: number): Promise<ChainReader> {
  const network = `eip155:${quantity(await rpc.call("eth_chainId"))}`;
  const node = new EvmNode(rpc);
  return {
    network,
    isAddress,
    async *inquire(payments, taken) {
      const claims: Claim[] = [];
      yield payments.flatMap((payment) => {
        const claim = claimOf(payment);
        if (typeof claim === "string") return unsupported(payment, claim);
        claims.push(claim);
        return [];
      });
      for (const ofOneToken of groupsOf(claims, ({ asset }) => asset)) {
        // The tip comes first: a transaction read afterwards from a block that was final then cannot be undone.
        yield* inquire(node, await node.blocks.tip(confirmations), ofOneToken, taken);
      }
    },
    readStatement: async (query, take) => readStatement(node, await node.blocks.tip(confirmations), query, take),
  };
}
