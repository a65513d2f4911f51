import { CommandError } from "@haia-trace/kit";
import { Chain } from "./chain.js";
import { chainIdOf, networkName } from "./networks.js";
import { quantity, Rpc, RpcFault } from "./rpc.js";

interface Endpoint {
  /** How messages refer to it. They never quote the value, which may hold a key in any part. */
  label: string;
  url: string;
  expectedId?: number;
}

/** Reads `[NETWORK=]URL` values, and asks each endpoint which chain it serves. */
export async function connect(values: readonly string[], confirmations: number): Promise<Map<number, Chain>> {
  const endpoints = values.map((value, index) =>
    endpointOf(value, values.length > 1 ? `--rpc number ${index + 1}` : "--rpc"),
  );
  const chains = new Map<number, Chain>();
  for (const { label, url, expectedId } of endpoints) {
    const rpc = new Rpc(url);
    const id = await chainIdAt(rpc, label);
    if (expectedId !== undefined && id !== expectedId) {
      throw new CommandError(`${label} serves ${networkName(id)}, not ${networkName(expectedId)}`, {
        suggestion: "Check the URL against the network.",
      });
    }
    if (chains.has(id)) {
      throw new CommandError(`two endpoints serve ${networkName(id)}`, { suggestion: "Give one for each network." });
    }
    chains.set(id, new Chain(rpc, id, confirmations));
  }
  return chains;
}

function endpointOf(value: string, label: string): Endpoint {
  const [, network, url = ""] = /^(?:([\w:-]+)=)?(.*)$/s.exec(value.trim()) ?? [];
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new CommandError(`${label} is not an http or https URL`, {
      suggestion: "Write it as URL or NETWORK=URL, such as eip155:8453=https://mainnet.base.org.",
    });
  }
  const expectedId = network === undefined ? undefined : chainIdOf(network);
  if (network !== undefined && expectedId === undefined) {
    throw new CommandError(`${label} names a network that is not a known EVM chain`, {
      suggestion: "Name it as eip155:CHAIN_ID, or give the URL alone.",
    });
  }
  return { label, url, expectedId };
}

async function chainIdAt(rpc: Rpc, label: string): Promise<number> {
  try {
    return quantity(await rpc.call("eth_chainId"));
  } catch (cause) {
    if (!(cause instanceof RpcFault)) throw cause;
    throw new CommandError(`cannot use ${label}: ${cause.message}`, {
      cause,
      suggestion: "Check the URL and its key. Nothing was written.",
    });
  }
}
