import { Blocks, type Endpoint, keepFault, LogScanner, quantity, Rpc, RpcFault } from "@haia-trace/kit/rpc";
import { NotChecked } from "./not-checked.js";

/** Circle's names for EVM chains. */
const CHAIN_IDS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    ARB: 42161,
    "ARB-SEPOLIA": 421614,
    ARC: 5042,
    "ARC-TESTNET": 5042002,
    AVAX: 43114,
    "AVAX-FUJI": 43113,
    BASE: 8453,
    "BASE-SEPOLIA": 84532,
    ETH: 1,
    "ETH-SEPOLIA": 11155111,
    MATIC: 137,
    "MATIC-AMOY": 80002,
    MONAD: 143,
    "MONAD-TESTNET": 10143,
    OP: 10,
    "OP-SEPOLIA": 11155420,
    UNI: 130,
    "UNI-SEPOLIA": 1301,
  }),
);

export interface ChainReader {
  rpc: Rpc;
  blocks: Blocks;
  scanner: LogScanner;
}

/** Gives a function that finds the endpoint for a chain by Circle's name. No endpoint is asked until one is needed. */
export function chainFinder(
  endpoints: readonly Endpoint[],
  onWait: (status: string) => void,
): (blockchain: string) => Promise<ChainReader> {
  const nodes = endpoints.map(({ url, label, network }) => {
    const rpc = new Rpc(url, { onWait });
    let asked: Promise<number | RpcFault> | undefined;
    const chainId = (): Promise<number | RpcFault> =>
      (asked ??= rpc.call("eth_chainId").then(quantity).catch(keepFault));
    return { label, network, chainId, reader: { rpc, blocks: new Blocks(rpc), scanner: new LogScanner(rpc) } };
  });

  return async (blockchain) => {
    const wanted = CHAIN_IDS.get(blockchain);
    const named = nodes.find(({ network }) => network?.toUpperCase() === blockchain);
    if (wanted === undefined) {
      if (named) return named.reader;
      throw new NotChecked(`the chain id of ${blockchain} is not known: give --rpc ${blockchain}=URL`);
    }
    const troubles: string[] = [];
    for (const { label, chainId, reader } of named ? [named] : nodes) {
      const served = await chainId();
      if (served === wanted) return reader;
      troubles.push(served instanceof RpcFault ? `${label}: ${served.message}` : `${label} serves chain ${served}`);
    }
    throw new NotChecked(`no endpoint for ${blockchain} (chain ${wanted}): ${troubles.join("; ") || "give --rpc URL"}`);
  };
}
