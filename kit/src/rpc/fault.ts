export type RpcFaultCode = "rate_limited" | "unreachable" | "no_history" | "refused" | "reverted" | "malformed";

/** It has no cause, and none of the endpoint's own words: either can hold the URL, and so its key. */
export class RpcFault extends Error {
  override readonly name: string = "RpcFault";
  readonly code: RpcFaultCode;

  constructor(code: RpcFaultCode, message: string) {
    super(`the endpoint ${message}`);
    this.code = code;
  }
}

export function malformed(): RpcFault {
  return new RpcFault("malformed", "gave an answer that is not the JSON-RPC asked for");
}

export function noHistory(): RpcFault {
  return new RpcFault("no_history", "does not keep history that old");
}

/** For `promise.catch(keepFault)`: an endpoint's fault becomes the value, and anything else is thrown on. */
export function keepFault(error: unknown): RpcFault {
  if (error instanceof RpcFault) return error;
  throw error;
}

const RATE_LIMIT_WORDS = /rate.?limit|too many requests|request (?:limit|rate)|per second|capacity|throughput/i;
const HISTORY_WORDS = /prun|missing trie node|histor|archive|cleaned up|long-term storage/i;
const GETH_PRUNED = 4444;
const LAGGING_WORDS = /minimum context slot|node is (?:behind|unhealthy)/i;

/** Providers share few codes (-32005 is both a rate limit and too many results), so their words decide. */
export function faultOf(status: number | undefined, { code, message }: Record<string, unknown>): RpcFault {
  const words = String(message);
  if (status === undefined) return new RpcFault("unreachable", "did not answer");
  if (status === 429 || code === 429 || RATE_LIMIT_WORDS.test(words)) {
    return new RpcFault("rate_limited", "is limiting the rate of requests");
  }
  if (code === GETH_PRUNED || HISTORY_WORDS.test(words)) return noHistory();
  if (LAGGING_WORDS.test(words)) return new RpcFault("unreachable", "is behind the chain");
  if (/revert/i.test(words)) return new RpcFault("reverted", "says that the call reverted");
  if (status >= 500) return new RpcFault("unreachable", `answered HTTP ${status}`);
  if (status >= 400) return new RpcFault("refused", `answered HTTP ${status}`);
  return Number.isInteger(code) ? new RpcFault("refused", `answered with error ${code}`) : malformed();
}
