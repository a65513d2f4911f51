import { setTimeout as sleep } from "node:timers/promises";
import { faultOf, RpcFault } from "./fault.js";
import { fieldsOf } from "./values.js";

export interface RpcOptions {
  /** Stops every call and every wait, which then throw its reason. */
  signal?: AbortSignal;
  /** How long to go on without one answer. By default it outlasts a limit that is counted by the minute. */
  patienceMs?: number;
  /** Told before each wait, with a sentence that holds no secret. */
  onWait?(status: string): void;
}

const LARGEST_BATCH = 50;
const TIMEOUT_MS = 20_000;
const PATIENCE_MS = 150_000;
const FIRST_WAIT_MS = 100;
const LONGEST_OWN_WAIT_MS = 5000;
const WAITS_BEFORE_SHRINKING = 2;
const RETRIES_WHEN_UNREACHABLE = 3;
const MOST_UNANSWERED_IN_A_ROW = 40;

interface Call {
  id: number;
  method: string;
  params: unknown[];
}

/** JSON-RPC over HTTP that fits itself to a provider's limits on batches and rates. */
export class Rpc {
  readonly #url: string;
  readonly #options: RpcOptions;
  #batchSize = LARGEST_BATCH;
  #askedToWaitMs = 0;
  /** The requests since the last answer. */
  #silence: { since: number; unanswered: number } | undefined;
  /** Set once patience has run out, so that the remaining calls do not each wait again. */
  #givenUp: RpcFault | undefined;

  constructor(url: string, options: RpcOptions = {}) {
    this.#options = options;
    this.#url = url;
  }

  /** The result. Throws an `RpcFault`. */
  async call(method: string, ...params: unknown[]): Promise<unknown> {
    const [result] = await this.callEach(method, [params]);
    if (result instanceof RpcFault) throw result;
    return result;
  }

  /** A result or an `RpcFault` for each list of parameters. */
  async callEach(method: string, paramLists: unknown[][]): Promise<unknown[]> {
    const results = new Array<unknown>(paramLists.length);
    const waiting = paramLists.map((params, id) => ({ id, method, params }));
    let failures = 0;
    while (waiting.length > 0 && !this.#givenUp) {
      const batch = waiting.splice(0, this.#batchSize);
      const replies = await this.#post(batch);
      for (const [index, { id }] of batch.entries()) results[id] = replies[index];

      // Providers refuse a batch that is too large in too many ways to tell apart, and some call it a rate limit.
      const passing = replies.find(mayPass);
      const mayShrink = !passing || failures >= WAITS_BEFORE_SHRINKING;
      const isTooLarge = batch.length > 1 && mayShrink && replies.every(mayBeForSize);
      if (isTooLarge) this.#batchSize = Math.ceil(batch.length / 2);
      const isLost = !isTooLarge && passing?.code === "unreachable" && failures >= RETRIES_WHEN_UNREACHABLE;
      const again = isLost ? [] : batch.filter(({ id }) => isTooLarge || mayPass(results[id]));
      waiting.unshift(...again);

      if (again.length < batch.length) failures = 0;
      if (passing && !isLost) await this.#backOff(passing, isTooLarge ? 0 : failures++);
    }
    for (const { id } of waiting) results[id] = this.#givenUp;
    return results;
  }

  async #backOff(fault: RpcFault, failures: number): Promise<void> {
    const { patienceMs = PATIENCE_MS, signal, onWait } = this.#options;
    const { since = Date.now(), unanswered = 0 } = this.#silence ?? {};
    const waitMs = Math.max(Math.min(FIRST_WAIT_MS * 2 ** failures, LONGEST_OWN_WAIT_MS), this.#askedToWaitMs);
    if (Date.now() + waitMs - since > patienceMs || unanswered >= MOST_UNANSWERED_IN_A_ROW) {
      this.#givenUp = fault;
      return;
    }
    onWait?.(`Waiting: ${fault.message}`);
    await sleep(waitMs, undefined, { signal });
  }

  async #post(batch: Call[]): Promise<unknown[]> {
    // Loaded here, so that a command can import this entry point and still start quickly.
    const { getHttpRpcClient } = await import("viem/utils");
    const { patienceMs, signal } = this.#options;
    const timeout = Math.min(TIMEOUT_MS, patienceMs || TIMEOUT_MS);
    const sentAt = Date.now();
    let status: number | undefined;
    const onResponse = (response: Response): void => {
      status = response.status;
      this.#askedToWaitMs = Number(response.headers.get("retry-after")) * 1000 || 0;
    };
    const body = await getHttpRpcClient(this.#url, { timeout, fetchOptions: { signal } })
      .request({ body: batch.length > 1 ? batch : (batch[0] as Call), onResponse })
      .catch((error) => ({ error: { code: error.code, message: error.details } }));
    signal?.throwIfAborted();

    const replies = [body].flat().map(fieldsOf);
    // Infura throttles a call of a batch with a bare error, which has no id.
    const general = replies.find(({ id }) => !batch.some((call) => call.id === id));
    const results = batch.map(({ id }) => {
      const reply = replies.find((reply) => reply.id === id) ?? general;
      if (reply?.id === id && reply.result !== undefined && !reply.error) return reply.result;
      return faultOf(status, fieldsOf(reply?.error ?? reply));
    });
    this.#noteSilence(results, sentAt);
    return results;
  }

  #noteSilence(results: unknown[], sentAt: number): void {
    if (!results.every(mayPass)) {
      this.#silence = undefined;
      return;
    }
    this.#silence ??= { since: sentAt, unanswered: 0 };
    if (results[0]?.code === "unreachable") this.#silence.unanswered++;
  }
}

function mayPass(reply: unknown): reply is RpcFault {
  return reply instanceof RpcFault && (reply.code === "rate_limited" || reply.code === "unreachable");
}

function mayBeForSize(reply: unknown): boolean {
  return reply instanceof RpcFault && reply.code !== "reverted" && reply.code !== "no_history";
}
