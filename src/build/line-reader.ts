import type { SourceFiles } from "./sources.js";

/** Where some lines lie in a run's files. */
export interface Lines {
  offsets: Float64Array;
  sizes: Uint32Array;
}

const BATCH_BYTES = 256 * 1024;
/** Reading through a gap this small is quicker than another system call. */
const LARGEST_GAP = 2048;

/** A batch is held as bytes, because strings that outlive a garbage collection are copied by it. */
const held: { bytes: Buffer; reader?: LineReader } = { bytes: Buffer.alloc(0) };

/** Reads lines in the order given. Those that lie near each other are fetched together. */
export class LineReader {
  readonly #files: SourceFiles;
  readonly #lines: Lines;
  #first = 0;
  /** Where each line of the batch starts in the held bytes. */
  #starts = new Uint32Array(0);
  #filled = 0;

  constructor(files: SourceFiles, lines: Lines) {
    this.#files = files;
    this.#lines = lines;
  }

  text(position: number): string {
    if (held.reader !== this || this.#starts[position - this.#first] === undefined) this.#loadFrom(position);
    const start = this.#starts[position - this.#first] as number;
    return held.bytes.toString(undefined, start, start + (this.#lines.sizes[position] as number));
  }

  #loadFrom(first: number): void {
    const { offsets, sizes } = this.#lines;
    const batch: number[] = [];
    let bytes = 0;
    for (let position = first; position < sizes.length && bytes < BATCH_BYTES; position++) {
      bytes += sizes[position] as number;
      batch.push(position);
    }
    batch.sort((left, right) => (offsets[left] as number) - (offsets[right] as number));
    const mostBytes = bytes + batch.length * LARGEST_GAP;
    if (held.bytes.length < mostBytes) held.bytes = Buffer.allocUnsafe(2 * mostBytes);
    held.reader = this;
    this.#first = first;
    this.#starts = new Uint32Array(batch.length);
    this.#filled = 0;
    for (let at = 0; at < batch.length; ) at = this.#readNeighbours(batch, at);
  }

  /** Reads `batch[from]` and as many after it as lie close by, and returns where it stopped. */
  #readNeighbours(batch: readonly number[], from: number): number {
    const { offsets, sizes } = this.#lines;
    const start = offsets[batch[from] as number] as number;
    const source = this.#files.sourceAt(start);
    let end = start;
    let to = from;
    for (; to < batch.length; to++) {
      const position = batch[to] as number;
      const offset = offsets[position] as number;
      if (offset > end + LARGEST_GAP || offset >= source.base + source.bytes) break;
      this.#starts[position - this.#first] = this.#filled + offset - start;
      end = offset + (sizes[position] as number);
    }
    this.#files.read(held.bytes, start, end - start, this.#filled);
    this.#filled += end - start;
    return to;
  }
}
