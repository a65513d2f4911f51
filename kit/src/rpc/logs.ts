import { keepFault, malformed, RpcFault } from "./fault.js";
import type { Rpc } from "./transport.js";
import { fieldsOf, isWord, quantity, toQuantity } from "./values.js";

/** An EVM log, with its hex in lower case. */
export interface Log {
  address: string;
  topics: string[];
  data: string;
  transaction: string;
  block: number;
  index: number;
  /** The block's time in epoch seconds, which only newer nodes give. */
  time?: number;
}

export interface LogFilter {
  address: string;
  topics?: (string | string[] | null)[];
}

/** The logs of some blocks, up to and including block `to`. */
export interface LogPage {
  logs: Log[];
  to: number;
}

const WIDEST_RANGE = 10_000;
const SUCCESSES_BEFORE_WIDENING = 100;

/** A node's logs, checked and in the chain's order. */
export function logsIn(reply: unknown): Log[] {
  if (!Array.isArray(reply)) throw malformed();
  return reply
    .map(fieldsOf)
    .filter(({ removed }) => !removed)
    .map(logOf)
    .sort((left, right) => left.block - right.block || left.index - right.index);
}

function logOf(fields: Record<string, unknown>): Log {
  const { address, topics, data, transactionHash, blockNumber, logIndex, blockTimestamp } = fields;
  if (!Array.isArray(topics) || !topics.every(isWord) || !isWord(transactionHash)) throw malformed();
  return {
    address: String(address).toLowerCase(),
    topics: topics.map((topic) => topic.toLowerCase()),
    data: String(data).toLowerCase(),
    transaction: transactionHash.toLowerCase(),
    block: quantity(blockNumber),
    index: quantity(logIndex),
    // Some nodes fill the field with zero.
    time: Number(blockTimestamp) || undefined,
  };
}

/** Reads `eth_getLogs` in ranges as wide as a provider allows, which it learns by trying. */
export class LogScanner {
  readonly #rpc: Pick<Rpc, "call">;
  #widestTaken = 0;
  #narrowestRefused: number | undefined;
  #successes = 0;

  constructor(rpc: Pick<Rpc, "call">) {
    this.#rpc = rpc;
  }

  /** How many blocks the next call will ask for. */
  get width(): number {
    if (this.#narrowestRefused === undefined) return WIDEST_RANGE;
    if (this.#widestTaken === 0) return Math.ceil(this.#narrowestRefused / 5);
    return Math.floor((this.#widestTaken + this.#narrowestRefused) / 2);
  }

  /** The logs of blocks `from` to `to`, both included, a call at a time. Throws an `RpcFault`. */
  async *scan(filter: LogFilter, from: number, to: number): AsyncGenerator<LogPage, void> {
    for (let next = from; next <= to; ) {
      const page = await this.page(filter, next, to);
      yield page;
      next = page.to + 1;
    }
  }

  /** The logs from block `from` on, for as many blocks up to `last` as one call gives. */
  async page(filter: LogFilter, from: number, last: number): Promise<LogPage> {
    const learned = [this.#widestTaken, this.#narrowestRefused] as const;
    for (;;) {
      const width = Math.min(this.width, last - from + 1);
      const to = from + width - 1;
      const range = { fromBlock: toQuantity(from), toBlock: toQuantity(to) };
      const reply = await this.#rpc.call("eth_getLogs", { ...filter, ...range }).catch(keepFault);
      if (!(reply instanceof RpcFault)) {
        this.#noteTaken(width);
        const isAskedFor = ({ address, block }: Log): boolean =>
          address === filter.address.toLowerCase() && block >= from && block <= to;
        return { logs: logsIn(reply).filter(isAskedFor), to };
      }
      // Every provider words its limits on ranges and results in its own way, and some just time out.
      if (reply.code === "rate_limited" || width === 1) {
        // The width was not the trouble, so other ranges must not suffer for it.
        [this.#widestTaken, this.#narrowestRefused] = learned;
        throw reply;
      }
      this.#narrowestRefused = width;
      if (this.#widestTaken >= width) this.#widestTaken = 0;
    }
  }

  /** A refusal may have been for one crowded stretch, so a wider range is tried now and then. */
  #noteTaken(width: number): void {
    this.#widestTaken = Math.max(this.#widestTaken, width);
    if (this.#narrowestRefused === undefined || ++this.#successes % SUCCESSES_BEFORE_WIDENING !== 0) return;
    this.#narrowestRefused = Math.min(this.#widestTaken * 4, WIDEST_RANGE + 1);
  }
}
