import { crc32 } from "node:zlib";

const BLOCK_BYTES = 256 * 1024;

/** Blocks that have been written out. Without reuse they would pile up between garbage collections. */
export const spareBlocks: ArrayBuffer[] = [];

export function recycle(block: ArrayBuffer): void {
  if (block.byteLength === BLOCK_BYTES) spareBlocks.push(block);
}

export type Block = Uint8Array<ArrayBuffer>;

const MOST_DIGITS = 16;
const ZERO = 0x30;

/** Gathers text into blocks of bytes. `emit` owns each block that it is given. */
export class ByteSink {
  readonly #emit: (block: Block) => void;
  #block: Buffer<ArrayBuffer> | undefined;
  #filled = 0;
  #emitted = 0;

  constructor(emit: (block: Block) => void) {
    this.#emit = emit;
  }

  get bytes(): number {
    return this.#emitted + this.#filled;
  }

  write(text: string): void {
    const block = this.#roomFor(text.length * 3 > BLOCK_BYTES ? Buffer.byteLength(text) : text.length * 3);
    this.#filled += block.write(text, this.#filled);
  }

  /** Writes, and gives the CRC-32 of the text's bytes carried on from `crc`. */
  writeChecked(text: string, crc: number): number {
    const before = this.bytes;
    this.write(text);
    const bytes = this.bytes - before;
    return crc32(new Uint8Array((this.#block as Buffer).buffer, this.#filled - bytes, bytes), crc);
  }

  /** A whole number, and the character that ends its column. The engine would cache each number's text. */
  writeColumn(value: number, end: "\t" | "\n"): void {
    const block = this.#roomFor(MOST_DIGITS + 1);
    let digits = 1;
    for (let limit = 10; value >= limit; limit *= 10) digits++;
    for (let at = this.#filled + digits - 1, rest = value; at >= this.#filled; at--) {
      const tens = Math.floor(rest / 10);
      block[at] = ZERO + rest - tens * 10;
      rest = tens;
    }
    block[this.#filled + digits] = end.charCodeAt(0);
    this.#filled += digits + 1;
  }

  flush(): void {
    if (!this.#block) return;
    const block = this.#block.subarray(0, this.#filled);
    this.#emitted += this.#filled;
    this.#filled = 0;
    this.#block = undefined;
    this.#emit(block);
  }

  #roomFor(bytes: number): Buffer {
    if (this.#filled + bytes > BLOCK_BYTES) this.flush();
    this.#block ??= Buffer.from(
      (bytes <= BLOCK_BYTES && spareBlocks.pop()) || new ArrayBuffer(Math.max(bytes, BLOCK_BYTES)),
    );
    return this.#block;
  }
}
