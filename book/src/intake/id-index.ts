import type { Sql } from "../sql/database.js";
import { numbersOf } from "../store/blocks.js";

const BLOCKS_A_QUERY = 2000;

/**
 * Which of a run's blocks may hold an event with some id. It takes about 16 bytes an event, where an SQL index of the
 * ids would double the time of a build, and a Map stops at 16 million.
 */
export class IdIndex {
  readonly run: number;
  /** Pairs of a hash and a block's id. No block has the id 0, so that marks an empty slot. */
  #slots = new Int32Array(2048);
  #count = 0;
  #lastBlock = 0;

  constructor(run: number) {
    this.run = run;
  }

  /** Learns of the blocks that were stored since it last looked. */
  async catchUp(sql: Sql): Promise<void> {
    const fresh: [number, Int32Array][] = [];
    for (let isMore = true; isMore; ) {
      const blocks = await sql.all<{ id: number; id_hashes: Uint8Array }>(
        "SELECT id, id_hashes FROM blocks WHERE run = ? AND id > ? ORDER BY id LIMIT ?",
        this.run,
        fresh.at(-1)?.[0] ?? this.#lastBlock,
        BLOCKS_A_QUERY,
      );
      for (const { id, id_hashes } of blocks) fresh.push([id, numbersOf(id_hashes)]);
      isMore = blocks.length === BLOCKS_A_QUERY;
    }
    this.#makeRoom(fresh.reduce((count, [, { length }]) => count + length, this.#count));
    for (const [id, hashes] of fresh) this.add(id, hashes);
  }

  /** Adds a block's hashes, and tells `onKnown` of each earlier block that has one of them. */
  add(block: number, hashes: Int32Array, onKnown?: (hash: number, block: number) => void): void {
    this.#lastBlock = block;
    this.#count += hashes.length;
    this.#makeRoom(this.#count);
    for (let at = 0; at < hashes.length; at++) place(this.#slots, hashes[at] as number, block, onKnown);
  }

  #makeRoom(count: number): void {
    const old = this.#slots;
    if (count <= old.length * 0.35) return;
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(count / 0.35)));
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] !== 0) place(this.#slots, old[at] as number, old[at + 1] as number);
    }
  }
}

function place(slots: Int32Array, hash: number, block: number, onKnown?: (hash: number, block: number) => void): void {
  const mask = slots.length - 2;
  let at = (hash << 1) & mask;
  let isThere = false;
  for (; slots[at + 1] !== 0; at = (at + 2) & mask) {
    if (slots[at] !== hash) continue;
    onKnown?.(hash, slots[at + 1] as number);
    isThere ||= slots[at + 1] === block;
  }
  if (isThere) return;
  slots[at] = hash;
  slots[at + 1] = block;
}
