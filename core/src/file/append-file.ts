import { closeSync, fdatasync, fstatSync, fsync, openSync, readSync, type Stats, statSync, writeSync } from "node:fs";
import { promisify } from "node:util";

const NEWLINE = 0x0a;
const OWNER_ONLY = 0o600;

/** An open file that lines are appended to, perhaps by other processes too. */
export class AppendFile {
  readonly #path: string;
  readonly #descriptor: number;
  readonly #opened: Stats;
  /** The file's size if nobody else has written since our last whole line. */
  #expectedSize = 0;
  #syncsInFlight = 0;
  #isClosing = false;

  /** With `exclusive`, throws EEXIST rather than share a file. */
  constructor(path: string, exclusive: boolean) {
    this.#path = path;
    this.#descriptor = openSync(path, exclusive ? "ax+" : "a+", OWNER_ONLY);
    this.#opened = fstatSync(this.#descriptor);
  }

  /** The file's size, or undefined if its path now leads to another file or to none. */
  sizeAtPath(): number | undefined {
    const current = statSync(this.#path, { throwIfNoEntry: false });
    return current?.ino === this.#opened.ino && current.dev === this.#opened.dev ? current.size : undefined;
  }

  /** Appends in one system call, so that lines from several processes do not interleave. */
  append(line: string, size: number): void {
    const text = size === this.#expectedSize || this.#endsWithNewline(size) ? line : `\n${line}`;
    const bytes = Buffer.byteLength(text);
    if (writeSync(this.#descriptor, text) < bytes) {
      throw Object.assign(new Error("only part of the line was written; the disk may be full"), { code: "ENOSPC" });
    }
    this.#expectedSize = size + bytes;
  }

  async sync(): Promise<void> {
    if (!this.#opened.isFile()) return;
    this.#syncsInFlight++;
    try {
      await promisify(fdatasync)(this.#descriptor);
    } finally {
      this.#syncsInFlight--;
      if (this.#isClosing) this.close();
    }
  }

  /** Waits for syncs in flight: the system may hand a closed descriptor to another file at once. */
  close(): void {
    this.#isClosing = true;
    if (this.#syncsInFlight === 0) closeSync(this.#descriptor);
  }

  #endsWithNewline(size: number): boolean {
    const last = Buffer.alloc(1);
    return size === 0 || readSync(this.#descriptor, last, 0, 1, size - 1) === 0 || last[0] === NEWLINE;
  }
}

/** A new file survives a power cut only once its folder is synced too. Windows cannot open a folder. */
export async function syncFolder(dir: string): Promise<void> {
  if (process.platform === "win32") return;
  const descriptor = openSync(dir, "r");
  await promisify(fsync)(descriptor).finally(() => closeSync(descriptor));
}
