import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { codeOf } from "@haia-trace/core/internal";
import { StoreDamage, type StoredFile } from "./manifest.js";

const WINDOW_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

/** A store file, read through a reused buffer: the bytes returned are good until the next read. */
export class FileWindow {
  readonly path: string;
  readonly #bytes: number;
  readonly #descriptor: number;
  #buffer = Buffer.alloc(0);
  #start = 0;
  #end = 0;

  constructor(folder: string, { name, bytes }: StoredFile) {
    this.path = join(folder, name);
    this.#bytes = bytes;
    try {
      this.#descriptor = openSync(this.path, "r");
    } catch (error) {
      throw new StoreDamage(this.path, codeOf(error) === "ENOENT" ? "it is missing" : "it cannot be read");
    }
    if (fstatSync(this.#descriptor).size === bytes) return;
    this.close();
    throw new StoreDamage(this.path, "it is not the size that was written");
  }

  read(offset: number, bytes: number): Buffer {
    if (!(offset >= 0 && bytes > 0 && offset + bytes <= this.#bytes)) throw this.altered();
    if (offset < this.#start || offset + bytes > this.#end) {
      const wanted = Math.min(Math.max(bytes, WINDOW_BYTES), this.#bytes - offset);
      if (this.#buffer.length < wanted) this.#buffer = Buffer.allocUnsafe(wanted);
      this.#start = offset;
      this.#end = offset + readSync(this.#descriptor, this.#buffer, 0, wanted, offset);
      if (this.#end < offset + bytes) throw this.altered();
    }
    return this.#buffer.subarray(offset - this.#start, offset - this.#start + bytes);
  }

  *pieces(offset: number, bytes: number): Generator<Buffer, void> {
    for (let done = 0; done < bytes; done += WINDOW_BYTES) {
      yield this.read(offset + done, Math.min(WINDOW_BYTES, bytes - done));
    }
  }

  /** The whole file, in blocks that each end with a newline. */
  *lineBlocks(): Generator<Buffer, void> {
    for (let offset = 0, wanted = WINDOW_BYTES; offset < this.#bytes; ) {
      const block = this.read(offset, Math.min(wanted, this.#bytes - offset));
      const whole = block.lastIndexOf(NEWLINE) + 1;
      if (whole > 0) yield block.subarray(0, whole);
      else if (offset + block.length === this.#bytes) throw this.altered();
      wanted = whole > 0 ? WINDOW_BYTES : wanted * 2;
      offset += whole;
    }
  }

  verify(expectedCrc: number, offset = 0, bytes = this.#bytes): void {
    let crc = 0;
    for (const piece of this.pieces(offset, bytes)) crc = crc32(piece, crc);
    if (crc !== expectedCrc) throw this.altered();
  }

  altered(): StoreDamage {
    return new StoreDamage(this.path, "it was altered");
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
