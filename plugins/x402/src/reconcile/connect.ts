import { CommandError } from "@haia-trace/kit/errors";
import { keepFault, parseEndpoints, Rpc, RpcFault, type RpcOptions } from "@haia-trace/kit/rpc";
import type { ChainReader } from "../chain/reader.js";
import { openEvmReader } from "../evm/reader.js";
import { openSolanaReader } from "../solana/reader.js";
import { networkIdOf } from "../wire/networks.js";

export interface ChainOptions extends RpcOptions {
  /** `[NETWORK=]URL`, one for each network. */
  rpc: readonly string[];
  /** On EVM chains, takes a block as final once it is this deep, and not when the node says so. */
  confirmations?: number;
}

export interface Chains {
  /** By CAIP-2 network. */
  readers: ReadonlyMap<string, ChainReader>;
  /** The endpoints that cannot be used, each with the network that it was meant for if that is known. */
  unusable: { network?: string; reason: string }[];
}

/** By CAIP-2 namespace. Each fails unless the endpoint is of its family. */
const FAMILIES = new Map<string, (rpc: Rpc, options: ChainOptions) => Promise<ChainReader>>([
  ["eip155", (rpc, { confirmations }) => openEvmReader(rpc, confirmations)],
  ["solana", openSolanaReader],
]);

/** Asks each endpoint which chain it serves. One that fails does not keep the others from being used. */
export async function connect(options: ChainOptions): Promise<Chains> {
  const endpoints = parseEndpoints(options.rpc).map((endpoint) => ({
    ...endpoint,
    network: expectedNetwork(endpoint.network, endpoint.label),
  }));
  const readers = new Map<string, ChainReader>();
  const unusable: Chains["unusable"] = [];
  for (const { label, url, network } of endpoints) {
    const reader = await openReader(new Rpc(url, options), options, network);
    if (reader instanceof RpcFault) unusable.push({ network, reason: `cannot use ${label}: ${reader.message}` });
    else if (network !== undefined && reader.network !== network) {
      unusable.push({ network, reason: `${label} serves ${reader.network}, not ${network}` });
    } else if (readers.has(reader.network)) {
      throw new CommandError(`two endpoints serve ${reader.network}`, { suggestion: "Give one for each network." });
    } else readers.set(reader.network, reader);
  }
  return { readers, unusable };
}

export function isReadable(network: string): boolean {
  return FAMILIES.has(familyOf(network));
}

function familyOf(network: string): string {
  return network.split(":")[0] as string;
}

function expectedNetwork(name: string | undefined, label: string): string | undefined {
  const network = networkIdOf(name);
  if (name === undefined || (network && isReadable(network))) return network;
  throw new CommandError(`${label} names a network that is not a known EVM or Solana chain`, {
    suggestion: "Name it as eip155:CHAIN_ID or solana:GENESIS, or give the URL alone.",
  });
}

async function openReader(rpc: Rpc, options: ChainOptions, network?: string): Promise<ChainReader | RpcFault> {
  let fault: RpcFault | undefined;
  for (const [family, open] of FAMILIES) {
    if (network !== undefined && familyOf(network) !== family) continue;
    const reader = await open(rpc, options).catch(keepFault);
    if (!(reader instanceof RpcFault)) return reader;
    fault ??= reader;
  }
  return fault as RpcFault;
}
