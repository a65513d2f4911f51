import { malformed, type Rpc } from "@haia-trace/kit/rpc";
import { isAddress } from "@solana/addresses";
import type { ChainReader } from "../chain/reader.js";
import { SolanaInquiry } from "./inquiry.js";
import { SolanaNode } from "./node.js";
import { readStatement } from "./statement.js";

/** CAIP-2 names a Solana network by the start of its genesis hash. */
const REFERENCE_LENGTH = 32;

export async function openSolanaReader(rpc: Rpc): Promise<ChainReader> {
  const genesis = await rpc.call("getGenesisHash");
  if (typeof genesis !== "string" || !isAddress(genesis)) throw malformed();
  const node = new SolanaNode(rpc);
  let inquiry: SolanaInquiry | undefined;
  return {
    network: `solana:${genesis.slice(0, REFERENCE_LENGTH)}`,
    isAddress,
    async *inquire(payments, taken) {
      inquiry ??= await SolanaInquiry.begin(node);
      yield* inquiry.inquire(payments, taken);
    },
    readStatement: (query, take) => readStatement(node, query, take),
  };
}
