import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CommandError, printPieces, withCleanUp } from "@haia-trace/kit";

export type TextPieces = Iterable<string> | AsyncIterable<string>;

const CHUNK_CHARACTERS = 256 * 1024;

/** Whether `--out` names a file, as opposed to being left out or `-`. */
export function isFileOutput(out: string | undefined): out is string {
  return out !== undefined && out !== "-";
}

/** Writes an answer of any size to stdout, or to the file `out`, which then holds all of it or is left as it was. */
export async function writeOutput(pieces: TextPieces, out: string | undefined): Promise<void> {
  if (!isFileOutput(out)) return printPieces(pieces);
  if (out === "") throw new CommandError("--out is empty", { suggestion: "Name a file, or leave the flag out." });
  const existing = statSync(out, { throwIfNoEntry: false });
  if (existing?.isDirectory() || /[/\\]$/.test(out)) {
    throw new CommandError(`${out} is a folder`, { suggestion: "Give --out the name of a file." });
  }
  // A rename would replace a pipe or a device instead of writing to it.
  if (existing && !existing.isFile()) return writeFile(out, inChunks(pieces));
  return replaceFile(existing ? realpathSync(out) : out, pieces);
}

async function replaceFile(path: string, pieces: TextPieces): Promise<void> {
  mkdirSync(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.haia-trace-draft-${randomUUID()}`);
  const write = async (): Promise<void> => {
    await writeFile(draft, inChunks(pieces), { mode: 0o600, flag: "wx", flush: true });
    renameSync(draft, path);
  };
  await withCleanUp(write, () => rmSync(draft, { force: true }));
}

/** Each write is a round trip to another thread, so small pieces are joined. */
async function* inChunks(pieces: TextPieces): AsyncGenerator<string, void> {
  let chunk = "";
  for await (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}
