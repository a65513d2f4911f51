/** Zero for no bytes, and only then. */
export function hashBytes(bytes: Uint8Array, start: number, end: number, seed: number): number {
  let hash = seed;
  let at = start;
  for (; at + 2 < end; at += 3) {
    hash = mix(hash, (bytes[at] as number) | ((bytes[at + 1] as number) << 8) | ((bytes[at + 2] as number) << 16));
  }
  for (; at < end; at++) hash = mix(hash, (bytes[at] as number) | (1 << 24));
  return end > start ? mix(hash, end - start) || 1 : 0;
}

export function hashText(text: string | undefined, seed: number): number {
  // UTF-8 would turn every lone surrogate into the same three bytes.
  const isWellFormed = !/\p{Cs}/u.test(text ?? "");
  const bytes = Buffer.from(text ?? "", isWellFormed ? "utf8" : "utf16le");
  return hashBytes(bytes, 0, bytes.length, isWellFormed ? seed : ~seed);
}

function mix(hash: number, value: number): number {
  const spread = Math.imul(hash ^ value, 0x9e3779b1);
  const folded = Math.imul(spread ^ (spread >>> 16), 0x85ebca6b);
  return folded ^ (folded >>> 13);
}

/**
 * Finds rows by a 32-bit hash. It takes about 24 bytes a row, where a Map of the ids themselves takes over 100 and
 * stops at 16 million. The caller tells apart the rows that share a hash.
 */
export class HashIndex {
  /** Pairs of a hash and its row plus one; a zero row is an empty slot. */
  #slots = new Int32Array(2048);
  #count = 0;

  /** The first row with this hash that `isMatch` accepts, or -1. */
  find(hash: number, isMatch: (row: number) => boolean): number {
    const slots = this.#slots;
    const mask = slots.length - 2;
    for (let at = (hash << 1) & mask; slots[at + 1] !== 0; at = (at + 2) & mask) {
      const row = (slots[at + 1] as number) - 1;
      if (slots[at] === hash && isMatch(row)) return row;
    }
    return -1;
  }

  add(hash: number, row: number): void {
    if (++this.#count > slotCount(this.#slots) * 0.7) this.#grow();
    place(this.#slots, hash, row + 1);
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(old.length * 2);
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] !== 0) place(this.#slots, old[at] as number, old[at + 1] as number);
    }
  }
}

function slotCount(slots: Int32Array): number {
  return slots.length / 2;
}

function place(slots: Int32Array, hash: number, entry: number): void {
  const mask = slots.length - 2;
  let at = (hash << 1) & mask;
  while (slots[at + 1] !== 0) at = (at + 2) & mask;
  slots[at] = hash;
  slots[at + 1] = entry;
}
