import type { Hex } from "viem";
import { numberToHex, pad } from "viem/utils";
import { loose } from "../wire/values.js";
import { malformed, quantity, type Rpc, RpcFault } from "./rpc.js";
import { isWord, TOKEN_TOPICS, type TokenLog, tokenLogsIn } from "./token-logs.js";

export interface Block {
  number: number;
  /** Epoch seconds. */
  time: number;
}

/** The chain at one moment. */
export interface Tip {
  head: Block;
  /** The latest block with enough confirmations. */
  settled: Block;
}

export interface Mined {
  block: number;
  logs: TokenLog[];
}

const WIDEST_LOG_RANGE = 2000;
const CLOSE_ENOUGH_SECONDS = 120;
const MOST_BLOCKS_REMEMBERED = 256;

/** The questions that reconciling puts to one EVM chain. */
export class Chain {
  readonly id: number;
  readonly confirmations: number;
  /** Set once the endpoint has failed, so that the remaining payments do not each wait for it. */
  fault: RpcFault | undefined;
  readonly #rpc: Rpc;
  #knownBlocks: Block[] = [];
  #logRange = WIDEST_LOG_RANGE;

  constructor(rpc: Rpc, id: number, confirmations: number) {
    this.#rpc = rpc;
    this.id = id;
    this.confirmations = confirmations;
  }

  async tip(): Promise<Tip> {
    const head = await this.block("latest");
    const number = head.number - Math.max(this.confirmations - 1, 0);
    if (number < 0) return { head, settled: { number, time: 0 } };
    return { head, settled: number === head.number ? head : await this.block(number) };
  }

  async block(at: number | "latest"): Promise<Block> {
    const { number, timestamp } = loose(
      await this.#rpc.call("eth_getBlockByNumber", at === "latest" ? at : numberToHex(at), false),
    );
    if (number === undefined) throw new RpcFault("refused", `does not have block ${at}`);
    const block = { number: quantity(number), time: quantity(timestamp) };
    if (at !== "latest" && block.number !== at) throw malformed();
    this.#knownBlocks = [...this.#knownBlocks.slice(1 - MOST_BLOCKS_REMEMBERED), block];
    return block;
  }

  /** The number of a block from shortly before a time, or the first block. */
  async blockBefore(time: number, head: Block): Promise<number> {
    const known = [head, ...this.#knownBlocks].sort((left, right) => left.number - right.number);
    let before = known.findLast((block) => block.time < time);
    let after = known.find((block) => block.time >= time);
    if (!after) return head.number;
    // Stepping back from the head spares a node that has dropped its oldest blocks.
    for (let step = 256; !before; step *= 4) {
      if (after.number === 0) return 0;
      const block: Block = await this.block(Math.max(after.number - step, 0));
      if (block.time < time) before = block;
      else after = block;
    }
    // Interpolation is quick on a steady chain, and halving in turn bounds the work on any other.
    for (let turn = 0; time - before.time > CLOSE_ENOUGH_SECONDS && after.number - before.number > 1; turn++) {
      const share: number =
        turn % 2 ? 0.5 : (time - CLOSE_ENOUGH_SECONDS / 2 - before.time) / (after.time - before.time);
      const block: Block = await this.block(
        before.number + Math.max(1, Math.floor((after.number - before.number) * share)),
      );
      if (block.time < time) before = block;
      else after = block;
    }
    return Math.min(before.number, head.number);
  }

  /** Each call's one-word result, undefined if the contract does not answer that call, or an `RpcFault`. */
  async readWords(calls: { to: string; data: Hex }[], block: Block): Promise<(bigint | undefined | RpcFault)[]> {
    // By number, since "latest" could be an older block on another node behind the same URL.
    const results = await this.#rpc.callEach(
      "eth_call",
      calls.map((call) => [call, numberToHex(block.number)]),
    );
    return results.map((result) => {
      if (result instanceof RpcFault) return result.code === "reverted" ? undefined : result;
      return isWord(result) ? BigInt(result) : undefined;
    });
  }

  /** Each transaction's token logs, undefined if the node has no such transaction, or an `RpcFault`. */
  async transactions(hashes: string[]): Promise<(Mined | undefined | RpcFault)[]> {
    const receipts = await this.#rpc.callEach(
      "eth_getTransactionReceipt",
      hashes.map((hash) => [hash]),
    );
    return receipts.map((receipt) => {
      if (receipt === null || receipt instanceof RpcFault) return receipt ?? undefined;
      const { blockNumber, logs } = loose(receipt);
      return { block: quantity(blockNumber), logs: tokenLogsIn(logs) };
    });
  }

  /** A token's logs about some payers, from one block on and for as many as the provider allows. */
  async logsFrom(
    from: number,
    head: Block,
    asset: string,
    payers: string[],
  ): Promise<{ logs: TokenLog[]; to: number }> {
    const topics = [Object.values(TOKEN_TOPICS), payers.map((payer) => pad(payer as Hex))];
    for (;;) {
      const to = Math.min(from + this.#logRange - 1, head.number);
      try {
        const filter = { address: asset, topics, fromBlock: numberToHex(from), toBlock: numberToHex(to) };
        const logs = tokenLogsIn(await this.#rpc.call("eth_getLogs", filter));
        return { logs: logs.filter((log) => log.asset === asset), to };
      } catch (error) {
        // Every provider words its limits on ranges and results in its own way, and some just time out.
        if (!(error instanceof RpcFault) || error.code === "rate_limited" || to === from) throw error;
        this.#logRange = Math.ceil((to - from + 1) / 4);
      }
    }
  }
}
