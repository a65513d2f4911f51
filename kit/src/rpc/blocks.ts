import { keepFault, malformed, noHistory, RpcFault } from "./fault.js";
import type { Rpc } from "./transport.js";
import { fieldsOf, quantity, toQuantity } from "./values.js";

export interface Block {
  number: number;
  /** Epoch seconds. */
  time: number;
}

/** The chain at one moment. */
export interface Tip {
  head: Block;
  /** The latest block that will not be undone. Its number is negative while there is none. */
  final: Block;
}

const MOST_BLOCKS_REMEMBERED = 256;

/** An EVM chain's blocks, by number, by finality and by time. */
export class Blocks {
  readonly #rpc: Pick<Rpc, "call">;
  #known: Block[] = [];
  /** The highest block that the node has said it no longer keeps. */
  #lastPruned = -1;

  constructor(rpc: Pick<Rpc, "call">) {
    this.#rpc = rpc;
  }

  /** A block is final at the node's `finalized` tag, or with `confirmations` once that deep, counting itself. */
  async tip(confirmations?: number): Promise<Tip> {
    if (confirmations === undefined) {
      const final = await this.#finalized();
      const head = await this.at("latest");
      // Two nodes behind one URL need not be level.
      return { final, head: head.number < final.number ? final : head };
    }
    const head = await this.at("latest");
    const number = head.number - Math.max(confirmations - 1, 0);
    if (number < 0) return { head, final: { number, time: 0 } };
    return { head, final: number === head.number ? head : await this.at(number) };
  }

  async #finalized(): Promise<Block> {
    const block = await this.at("finalized").catch(keepFault);
    if (!(block instanceof RpcFault)) return block;
    if (block.code !== "refused" && block.code !== "no_history") throw block;
    throw new RpcFault("refused", "names no finalized block; give --confirmations to count blocks instead");
  }

  async at(place: number | "latest" | "finalized"): Promise<Block> {
    const isNumber = typeof place === "number";
    const reply = await this.#rpc.call("eth_getBlockByNumber", isNumber ? toQuantity(place) : place, false);
    if (reply === null) throw isNumber ? noHistory() : new RpcFault("refused", `has no ${place} block`);
    const { number, timestamp } = fieldsOf(reply);
    const block = { number: quantity(number), time: quantity(timestamp) };
    if (isNumber && block.number !== place) throw malformed();
    this.#known = [...this.#known.slice(1 - MOST_BLOCKS_REMEMBERED), block];
    return block;
  }

  /** The last block from before a time, or one at most `withinSeconds` before it; else the chain's first block. */
  async before(time: number, head: Block, withinSeconds = 0): Promise<Block> {
    if (head.time < time) return head;
    const known = this.#known.filter(({ number }) => number < head.number).sort((a, b) => a.number - b.number);
    let before = known.findLast((block) => block.time < time);
    let after = known.find((block) => block.time >= time) ?? head;
    for (let step = 256; !before; step *= 4) {
      if (after.number === 0) return after;
      if (after.number <= this.#lastPruned + 1) throw noHistory();
      // A step may overshoot what the node keeps although the wanted block is kept.
      const lowest = this.#lastPruned < 0 ? 0 : Math.ceil((this.#lastPruned + after.number) / 2);
      const block = await this.#ifKept(Math.max(after.number - step, lowest));
      if (block && block.time < time) before = block;
      else if (block) after = block;
    }
    // Interpolation is quick on a steady chain, and halving in turn bounds the work on any other.
    for (let turn = 0; time - before.time > withinSeconds && after.number - before.number > 1; turn++) {
      const share: number = turn % 2 ? 0.5 : (time - withinSeconds / 2 - before.time) / (after.time - before.time);
      const span: number = after.number - before.number;
      const block: Block = await this.at(before.number + Math.min(span - 1, Math.max(1, Math.floor(span * share))));
      if (block.time < time) before = block;
      else after = block;
    }
    return before;
  }

  async #ifKept(number: number): Promise<Block | undefined> {
    const block = await this.at(number).catch(keepFault);
    if (!(block instanceof RpcFault)) return block;
    if (block.code !== "no_history") throw block;
    this.#lastPruned = number;
    return undefined;
  }
}
