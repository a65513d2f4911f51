import { type RpcCall, rpcError, rpcProxy } from "./rpc-proxy.js";

/** The limits of real providers, each as one of them words it. */
export interface Quirks {
  /** The most blocks in one `eth_getLogs`. */
  logRange?: number;
  batchSize?: number;
  /** Blocks before this one are gone, as on geth with expired history. */
  firstBlock?: number;
  /** Transactions before this block are not indexed. */
  firstIndexed?: number;
  /** State before this block is gone. */
  firstState?: number;
  /** Whether to throttle a call, which inside a batch is done in Infura's way. */
  throttles?: (call: RpcCall) => boolean;
  /** Whether to answer a whole request with HTTP 503. */
  fails?: () => boolean;
  /** Changes a result. */
  // biome-ignore lint/suspicious/noExplicitAny: each method has its own
  edit?: (call: RpcCall, result: any) => unknown;
}

const THROTTLED = { code: -32005, message: "Too Many Requests" };

export function provider(target: string, quirks: Quirks) {
  const { logRange = Infinity, batchSize = Infinity, firstBlock = 0, firstIndexed = 0, firstState = 0 } = quirks;

  function refusalOf(call: RpcCall) {
    const { method, params } = call;
    if (quirks.throttles?.(call)) return THROTTLED;
    if (method === "eth_getLogs" && params[0].toBlock - params[0].fromBlock >= logRange) {
      return rpcError(call, -32600, `you can make eth_getLogs requests with up to a ${logRange} block range`);
    }
    const block = { eth_getLogs: params[0]?.fromBlock, eth_getBlockByNumber: params[0] }[method];
    if (Number(block) < firstBlock) return rpcError(call, 4444, "pruned history unavailable");
    if (method === "eth_call" && Number(params[1]) < Math.max(firstState, firstBlock)) {
      return rpcError(call, -32000, "missing trie node");
    }
    return undefined;
  }

  function served(call: RpcCall, reply) {
    const block = /^eth_getTransaction/.test(call.method) ? Number(reply.result?.blockNumber) : Number.NaN;
    if (block < firstBlock) return rpcError(call, 4444, "pruned history unavailable");
    if (block < firstIndexed) return { ...reply, result: null };
    return quirks.edit && !reply.error ? { ...reply, result: quirks.edit(call, reply.result) } : reply;
  }

  return rpcProxy(target, async (calls) => {
    if (quirks.fails?.()) return { status: 503, body: "busy" };
    if (calls.length > batchSize) return { body: rpcError(calls[0], -32600, "batch too large") };
    const refusals = calls.map(refusalOf);
    if (calls.length === 1 && refusals[0]) {
      return refusals[0] === THROTTLED ? { status: 429, body: "slow down" } : { body: refusals[0] };
    }
    const headers = { "content-type": "application/json" };
    const answer = await fetch(target, { method: "POST", headers, body: JSON.stringify(calls) });
    const replies = (await answer.json()).map((reply, index) => refusals[index] ?? served(calls[index], reply));
    return { body: calls.length === 1 ? replies[0] : replies };
  });
}
