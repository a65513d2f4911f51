import type { SourceFiles } from "./sources.js";

/** Where some lines lie in a run's files. */
export interface Lines {
  offsets: Float64Array;
  sizes: Uint32Array;
}

const BATCH_BYTES = 128 * 1024;
/** Reading through a gap this small is quicker than another system call. */
const LARGEST_GAP = 4096;
const LONGEST_READ = 2 * 1024 * 1024;

let sharedBuffer: Buffer | undefined;

/** Reads lines in the order given. Those that lie near each other are fetched together. */
export class LineReader {
  readonly #files: SourceFiles;
  readonly #lines: Lines;
  #first = 0;
  #texts: string[] = [];

  constructor(files: SourceFiles, lines: Lines) {
    this.#files = files;
    this.#lines = lines;
  }

  text(position: number): string {
    if (position < this.#first || position >= this.#first + this.#texts.length) this.#loadFrom(position);
    return this.#texts[position - this.#first] as string;
  }

  #loadFrom(first: number): void {
    const { offsets, sizes } = this.#lines;
    const batch: number[] = [];
    for (let position = first, bytes = 0; position < sizes.length && bytes < BATCH_BYTES; position++) {
      bytes += sizes[position] as number;
      batch.push(position);
    }
    batch.sort((left, right) => (offsets[left] as number) - (offsets[right] as number));
    this.#first = first;
    this.#texts = new Array(batch.length);
    for (let at = 0; at < batch.length; ) at = this.#readNeighbours(batch, at);
  }

  /** Reads `batch[from]` and as many after it as lie close by, and returns where it stopped. */
  #readNeighbours(batch: readonly number[], from: number): number {
    const { offsets, sizes } = this.#lines;
    const start = offsets[batch[from] as number] as number;
    const source = this.#files.sourceAt(start);
    const limit = Math.min(start + LONGEST_READ, source.base + source.bytes);
    let [end, to] = [start, from];
    for (; to < batch.length; to++) {
      const offset = offsets[batch[to] as number] as number;
      const lineEnd = offset + (sizes[batch[to] as number] as number);
      if (offset > end + LARGEST_GAP || lineEnd > limit) break;
      end = lineEnd;
    }
    sharedBuffer ??= Buffer.allocUnsafe(LONGEST_READ);
    this.#files.read(sharedBuffer, start, end - start);
    for (let at = from; at < to; at++) {
      const position = batch[at] as number;
      const lineStart = (offsets[position] as number) - start;
      this.#texts[position - this.#first] = sharedBuffer.toString(
        "utf8",
        lineStart,
        lineStart + (sizes[position] as number),
      );
    }
    return to;
  }
}
