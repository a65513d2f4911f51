import {
  closeSync,
  createReadStream,
  fstatSync,
  openSync,
  readSync,
  type Stats,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { crc32, createGunzip } from "node:zlib";
import { TraceError } from "@haia-trace/core";
import type { Progress } from "./file-state.js";

/** A run's file as it was written, or as logrotate left it: numbered or dated, and perhaps compressed. */
const RUN_FILE = /^(.+)\.(?:ndjson|jsonl)((?:[.-]\d[\dT:._-]*)?(?:\.gz)?)$/i;
const STRETCH_BYTES = 4 * 1024 * 1024;
const SAMPLE_BYTES = 64 * 1024;
/** A longer file that has only grown is checked by its end, so that reading on costs what is new. */
const MOST_BYTES_RECHECKED = 64 * 1024 * 1024;
const NEWLINE = 0x0a;

let scratch: Buffer | undefined;

export function isRunFile(name: string): boolean {
  return RUN_FILE.test(name);
}

/** The name of the run that a file belongs to. */
export function stemOf(path: string): string {
  return RUN_FILE.exec(basename(path))?.[1] ?? basename(path);
}

export function isRotated(path: string): boolean {
  return Boolean(RUN_FILE.exec(basename(path))?.[2]);
}

export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** A run file as it stood when it was opened. A rename cannot take it away, and what is appended waits for next time. */
export class RunFile {
  readonly descriptor: number;
  readonly stamp: string;
  readonly inode: number;
  readonly size: number;

  static async open(path: string): Promise<RunFile> {
    const descriptor = openSync(path, "r");
    const stats = fstatSync(descriptor);
    if (!/\.gz$/i.test(path)) return new RunFile(descriptor, stats, stats.size);
    // Unpacked into a file with no name, which goes away with the process.
    const copyPath = join(tmpdir(), `haia-trace-${crypto.randomUUID()}`);
    const copy = openSync(copyPath, "wx+", 0o600);
    unlinkSync(copyPath);
    try {
      await pipeline(
        createReadStream(path, { fd: descriptor }),
        createGunzip({ chunkSize: 1 << 20 }),
        async (pieces) => {
          for await (const piece of pieces) writeFileSync(copy, piece);
        },
      );
      return new RunFile(copy, stats, fstatSync(copy).size);
    } catch (error) {
      closeSync(copy);
      throw error;
    }
  }

  private constructor(descriptor: number, original: Stats, size: number) {
    this.descriptor = descriptor;
    this.stamp = stampOf(original);
    this.inode = original.ino;
    this.size = size;
  }

  get head(): number {
    const bytes = this.#read(0, 4096);
    return crc32(bytes.includes(NEWLINE) ? bytes.subarray(0, bytes.indexOf(NEWLINE)) : bytes);
  }

  tailAt(end: number): number {
    return this.#crc(Math.max(0, end - SAMPLE_BYTES), end);
  }

  /** Whether the file begins with the bytes that were read before. */
  continues({ bytes, crc, tail, inode }: Progress): boolean {
    if (bytes > this.size || this.tailAt(bytes) !== tail) return false;
    return (inode === this.inode && bytes < this.size && bytes > MOST_BYTES_RECHECKED) || this.#crc(0, bytes) === crc;
  }

  /** Cuts what follows into whole lines, with the running checksum after each cut. A last line with no end comes alone. */
  *stretchesAfter(
    { bytes, crc }: Progress,
    mostBytes: number,
  ): Generator<{ start: number; end: number; crc: number; isEnded: boolean }, void> {
    for (let start = bytes, end = start; start < Math.min(this.size, bytes + mostBytes); start = end) {
      let isEnded = false;
      while (!isEnded && end < this.size) {
        const piece = this.#read(end, STRETCH_BYTES);
        if (piece.length === 0) throw new TraceError("invalid_run", "it was cut short while it was read");
        const whole = piece.lastIndexOf(NEWLINE) + 1;
        isEnded = whole > 0;
        crc = crc32(piece.subarray(0, whole || piece.length), crc);
        end += whole || piece.length;
      }
      yield { start, end, crc, isEnded };
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }

  #crc(start: number, end: number): number {
    let crc = 0;
    for (let at = start; at < end; at += STRETCH_BYTES)
      crc = crc32(this.#read(at, Math.min(STRETCH_BYTES, end - at)), crc);
    return crc;
  }

  /** The bytes are good until the next read. */
  #read(start: number, most: number): Buffer {
    scratch ??= Buffer.allocUnsafeSlow(STRETCH_BYTES);
    return scratch.subarray(0, readSync(this.descriptor, scratch, 0, Math.min(most, this.size - start), start));
  }
}
