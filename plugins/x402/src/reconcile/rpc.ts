import { setTimeout as sleep } from "node:timers/promises";
import { getHttpRpcClient } from "viem/utils";
import { type Loose, loose } from "../wire/values.js";

export type RpcFaultCode = "rate_limited" | "unreachable" | "refused" | "reverted" | "malformed";

/** It has no cause, and none of the endpoint's own words: either can hold the URL, and so its key. */
export class RpcFault extends Error {
  override readonly name: string = "RpcFault";
  readonly code: RpcFaultCode;

  constructor(code: RpcFaultCode, message: string) {
    super(`the endpoint ${message}`);
    this.code = code;
  }
}

const LARGEST_BATCH = 50;
const TIMEOUT_MS = 20_000;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;
const WAITS_BEFORE_SHRINKING = 2;
const RETRIES: Partial<Record<RpcFaultCode, number>> = { rate_limited: 6, unreachable: 2 };
const RATE_LIMIT_WORDS = /rate.?limit|too many requests|request (?:limit|rate)|per second|capacity|throughput/i;

interface Call {
  id: number;
  method: string;
  params: unknown[];
}

/** JSON-RPC over HTTP that fits itself to a provider's limits on batches and rates. */
export class Rpc {
  readonly #client: ReturnType<typeof getHttpRpcClient>;
  #batchSize = LARGEST_BATCH;
  #askedToWaitMs = 0;

  constructor(url: string) {
    this.#client = getHttpRpcClient(url, { timeout: TIMEOUT_MS });
  }

  async call(method: string, ...params: unknown[]): Promise<unknown> {
    const [result] = await this.callEach(method, [params]);
    if (result instanceof RpcFault) throw result;
    return result;
  }

  /** A result or an `RpcFault` for each list of parameters. Throws if the endpoint stays busy or out of reach. */
  async callEach(method: string, paramLists: unknown[][]): Promise<unknown[]> {
    const results = new Array<unknown>(paramLists.length);
    const waiting = paramLists.map((params, id) => ({ id, method, params }));
    let failures = 0;
    while (waiting.length > 0) {
      const batch = waiting.splice(0, this.#batchSize);
      const replies = await this.#post(batch);
      for (const [index, { id }] of batch.entries()) results[id] = replies[index];

      // Providers refuse a batch that is too large in too many ways to tell apart, and some call it a rate limit.
      const passing = replies.find(mayPass);
      const isRefused = replies.every((reply) => reply instanceof RpcFault && reply.code !== "reverted");
      const isTooLarge = batch.length > 1 && isRefused && (!passing || failures >= WAITS_BEFORE_SHRINKING);
      if (isTooLarge) this.#batchSize = Math.ceil(batch.length / 2);
      const again = batch.filter(({ id }) => isTooLarge || mayPass(results[id]));
      waiting.unshift(...again);

      if (again.length < batch.length) failures = 0;
      if (passing) await this.#backOff(passing, isTooLarge ? 1 : failures++);
    }
    return results;
  }

  async #backOff(fault: RpcFault, failures: number): Promise<void> {
    if (failures >= (RETRIES[fault.code] ?? 0)) throw fault;
    await sleep(Math.min(Math.max(FIRST_WAIT_MS * 2 ** failures, this.#askedToWaitMs), LONGEST_WAIT_MS));
  }

  async #post(batch: Call[]): Promise<unknown[]> {
    let status: number | undefined;
    const onResponse = (response: Response): void => {
      status = response.status;
      this.#askedToWaitMs = Number(response.headers.get("retry-after")) * 1000 || 0;
    };
    const body = await this.#client
      .request({ body: batch.length > 1 ? batch : (batch[0] as Call), onResponse })
      .catch((error: Loose) => ({ error: { code: error.code, message: error.details } }));
    const replies = [body].flat().map(loose);
    return batch.map(({ id }) => {
      const own = replies.find((reply) => reply.id === id);
      if (own?.result !== undefined && !own.error) return own.result;
      return faultOf(status, loose((own ?? replies[0])?.error));
    });
  }
}

function mayPass(reply: unknown): reply is RpcFault {
  return reply instanceof RpcFault && reply.code in RETRIES;
}

function faultOf(status: number | undefined, { code, message }: Loose): RpcFault {
  if (status === undefined) return new RpcFault("unreachable", "did not answer");
  if (status === 429 || code === 429 || RATE_LIMIT_WORDS.test(String(message))) {
    return new RpcFault("rate_limited", "is limiting the rate of requests");
  }
  if (/revert/i.test(String(message))) return new RpcFault("reverted", "says that the call reverted");
  if (status >= 500) return new RpcFault("unreachable", `answered HTTP ${status}`);
  if (status >= 400) return new RpcFault("refused", `answered HTTP ${status}`);
  return Number.isInteger(code) ? new RpcFault("refused", `answered with error ${code}`) : malformed();
}

export function malformed(): RpcFault {
  return new RpcFault("malformed", "gave an answer that is not Ethereum JSON-RPC");
}

export function quantity(value: unknown): number {
  if (typeof value !== "string" || !/^0x[\da-f]{1,13}$/i.test(value)) throw malformed();
  return Number(value);
}
