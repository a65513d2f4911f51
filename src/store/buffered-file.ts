import { closeSync, openSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";

const BUFFER_BYTES = 256 * 1024;

/** A new file written in large blocks, which keeps a checksum of what goes in. */
export class BufferedFile {
  readonly #descriptor: number;
  readonly #buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  #filled = 0;
  #drained = 0;
  #checkedUpTo = 0;
  #crc = 0;
  #isOpen = true;

  constructor(path: string) {
    this.#descriptor = openSync(path, "wx", 0o600);
  }

  get bytes(): number {
    return this.#drained + this.#filled;
  }

  write(text: string): void {
    const mostBytes = text.length * 3;
    if (this.#filled + mostBytes > BUFFER_BYTES) this.#drain();
    if (mostBytes <= BUFFER_BYTES) {
      this.#filled += this.#buffer.write(text, this.#filled);
      return;
    }
    const bytes = Buffer.from(text);
    this.#crc = crc32(bytes, this.#crc);
    this.#append(bytes);
  }

  /** The checksum of everything written since the last call. */
  takeChecksum(): number {
    this.#check();
    const crc = this.#crc;
    this.#crc = 0;
    return crc;
  }

  finish(): void {
    this.#drain();
    this.close();
  }

  /** Drops whatever is still buffered. */
  close(): void {
    if (this.#isOpen) closeSync(this.#descriptor);
    this.#isOpen = false;
  }

  #check(): void {
    if (this.#checkedUpTo === this.#filled) return;
    this.#crc = crc32(this.#buffer.subarray(this.#checkedUpTo, this.#filled), this.#crc);
    this.#checkedUpTo = this.#filled;
  }

  #drain(): void {
    this.#check();
    this.#append(this.#buffer.subarray(0, this.#filled));
    this.#filled = this.#checkedUpTo = 0;
  }

  #append(bytes: Buffer): void {
    writeFileSync(this.#descriptor, bytes);
    this.#drained += bytes.length;
  }
}
