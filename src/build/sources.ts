import { closeSync, openSync, readSync, statSync } from "node:fs";
import { CommandError } from "@haia-trace/kit/errors";

/** A run file as it stood when the build began. Whatever is appended later waits for the next build. */
export interface Source {
  path: string;
  bytes: number;
  /** Where the file starts, when the run's files are taken end to end. */
  base: number;
}

const MOST_OPEN_FILES = 64;
const PROBE_BYTES = 16 * 1024;

export function measureSources(paths: readonly string[]): Source[] {
  let base = 0;
  return paths.map((path) => {
    const source = { path, bytes: statSync(path).size, base };
    base += source.bytes;
    return source;
  });
}

export function totalBytes(sources: readonly Source[]): number {
  return sources.reduce((total, { bytes }) => total + bytes, 0);
}

export function changedWhileBuilding(path: string): CommandError {
  return new CommandError(`${path} was rewritten while it was being built`, { suggestion: "Build it again." });
}

/** Reads anywhere in a run's files. */
export class SourceFiles {
  readonly #sources: readonly Source[];
  readonly #descriptors = new Map<Source, number>();

  constructor(sources: readonly Source[]) {
    this.#sources = sources;
  }

  sourceAt(offset: number): Source {
    let [low, high] = [0, this.#sources.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.#sources[middle] as Source).base <= offset) low = middle;
      else high = middle - 1;
    }
    return this.#sources[low] as Source;
  }

  /** The bytes must lie in one file. */
  read(into: Buffer, offset: number, bytes: number, intoAt = 0): void {
    const source = this.sourceAt(offset);
    const read = readSync(this.#descriptorOf(source), into, intoAt, bytes, offset - source.base);
    if (read < bytes) throw changedWhileBuilding(source.path);
  }

  text(offset: number, bytes: number): string {
    const buffer = Buffer.allocUnsafe(bytes);
    this.read(buffer, offset, bytes);
    return buffer.toString();
  }

  /** Cuts a file into stretches of whole lines, each about `bytes` long. */
  *stretchesOf(source: Source, bytes: number): Generator<{ start: number; end: number }, void> {
    const probe = Buffer.allocUnsafe(Math.min(PROBE_BYTES, source.bytes));
    const lineStartFrom = (offset: number): number => {
      for (let at = offset; at < source.bytes; at += probe.length) {
        const window = probe.subarray(0, Math.min(probe.length, source.bytes - at));
        this.read(window, source.base + at, window.length);
        if (window.includes("\n")) return at + window.indexOf("\n") + 1;
      }
      return source.bytes;
    };
    for (let start = 0, end = 0; start < source.bytes; start = end) {
      end = lineStartFrom(start + bytes);
      yield { start, end };
    }
  }

  close(): void {
    for (const descriptor of this.#descriptors.values()) closeSync(descriptor);
    this.#descriptors.clear();
  }

  #descriptorOf(source: Source): number {
    let descriptor = this.#descriptors.get(source);
    if (descriptor === undefined) {
      if (this.#descriptors.size === MOST_OPEN_FILES) this.close();
      descriptor = openSync(source.path, "r");
      this.#descriptors.set(source, descriptor);
    }
    return descriptor;
  }
}
