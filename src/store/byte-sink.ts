import { crc32 } from "node:zlib";

const BLOCK_BYTES = 256 * 1024;

/** Blocks that have been written out. Without reuse they would pile up between garbage collections. */
export const spareBlocks: ArrayBuffer[] = [];

export function recycle(block: ArrayBuffer): void {
  if (block.byteLength === BLOCK_BYTES) spareBlocks.push(block);
}

export type Block = Uint8Array<ArrayBuffer>;

/** Gathers text into blocks of bytes, and keeps a checksum of what goes in. `emit` owns each block that it is given. */
export class ByteSink {
  readonly #emit: (block: Block) => void;
  #block: Buffer<ArrayBuffer> | undefined;
  #filled = 0;
  #emitted = 0;
  #checkedUpTo = 0;
  #crc = 0;

  constructor(emit: (block: Block) => void) {
    this.#emit = emit;
  }

  get bytes(): number {
    return this.#emitted + this.#filled;
  }

  write(text: string): void {
    const mostBytes = text.length * 3;
    if (this.#filled + mostBytes > BLOCK_BYTES) this.flush();
    const size = mostBytes > BLOCK_BYTES ? Math.max(Buffer.byteLength(text), BLOCK_BYTES) : BLOCK_BYTES;
    this.#block ??= Buffer.from((size === BLOCK_BYTES && spareBlocks.pop()) || new ArrayBuffer(size));
    this.#filled += this.#block.write(text, this.#filled);
  }

  /** The checksum of everything written since the last call. */
  takeChecksum(): number {
    this.#check();
    const crc = this.#crc;
    this.#crc = 0;
    return crc;
  }

  flush(): void {
    if (!this.#block) return;
    this.#check();
    const block = this.#block.subarray(0, this.#filled);
    this.#emitted += this.#filled;
    this.#filled = this.#checkedUpTo = 0;
    this.#block = undefined;
    this.#emit(block);
  }

  #check(): void {
    if (!this.#block || this.#checkedUpTo === this.#filled) return;
    this.#crc = crc32(
      new Uint8Array(this.#block.buffer, this.#checkedUpTo, this.#filled - this.#checkedUpTo),
      this.#crc,
    );
    this.#checkedUpTo = this.#filled;
  }
}
