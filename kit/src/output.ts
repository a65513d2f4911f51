import { Writable } from "node:stream";
import { codeOf } from "@haia-trace/core/errors";
import { paintStderr, safeJson, safeLines } from "./text.js";

export type Pieces = Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

const CHUNK_BYTES = 256 * 1024;

/**
 * Sends whatever other code prints, such as a plugin's `console.log`, to stderr, so that stdout carries answers alone.
 * The functions below still reach the real stdout. Returns the function that undoes it.
 */
export function reserveStdout(): () => void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return () => Reflect.deleteProperty(process.stdout, "write");
}

let isPipeClosed = false;

/** Whether anyone still reads the answer. A command that would go on for ever stops when nobody does. */
export function hasReader(): boolean {
  return !isPipeClosed;
}

/** Resolves to false once the reader has closed the pipe. */
function writeStdout(chunk: string | Uint8Array): Promise<boolean> {
  const { write } = Object.getPrototypeOf(process.stdout) as typeof process.stdout;
  return new Promise((resolve, reject) => {
    write.call(process.stdout, chunk, "utf8", (error) => {
      isPipeClosed ||= ["EPIPE", "ERR_STREAM_DESTROYED"].includes(codeOf(error) ?? "");
      if (error && !isPipeClosed) reject(error);
      else resolve(!isPipeClosed);
    });
  });
}

/** The real stdout as a stream, for a library that wants one. */
export function answerStream(): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done): void {
      writeStdout(chunk).then(() => done(), done);
    },
  });
}

/** Prints lines of an answer. Pass other parties' text through `safeText` first. */
export async function print(...lines: string[]): Promise<void> {
  await writeStdout(`${lines.join("\n")}\n`);
}

export function printJson(value: unknown): Promise<void> {
  return print(safeJson(JSON.stringify(value, null, 2)));
}

/** Prints an answer of any size at the reader's pace. A piece is used up before the next is asked for. */
export async function printPieces(pieces: Pieces): Promise<void> {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let filled = 0;
  for await (const piece of pieces) {
    const mostBytes = typeof piece === "string" ? piece.length * 3 : piece.length;
    if (filled + mostBytes > chunk.length) {
      if (!(await writeStdout(chunk.subarray(0, filled)))) return;
      filled = 0;
    }
    if (mostBytes > chunk.length) {
      if (!(await writeStdout(piece))) return;
    } else if (typeof piece === "string") {
      filled += chunk.write(piece, filled);
    } else {
      chunk.set(piece, filled);
      filled += piece.length;
    }
  }
  await writeStdout(chunk.subarray(0, filled));
}

/** `printPieces` for JSON. Only a terminal needs `safeJson`, so a pipe is spared the cost. */
export function printJsonPieces(pieces: Pieces): Promise<void> {
  return printPieces(process.stdout.isTTY ? madeSafe(pieces) : pieces);
}

async function* madeSafe(pieces: Pieces): AsyncGenerator<string, void> {
  const decoder = new TextDecoder();
  for await (const piece of pieces)
    yield safeJson(typeof piece === "string" ? piece : decoder.decode(piece, { stream: true }));
}

export function writeStderr(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function warn(message: string): void {
  writeStderr(`${paintStderr("yellow", "Warning:")} ${safeLines(message)}`);
}
