import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { CommandError } from "@haia-trace/kit";
import { isFileOutput } from "./output.js";

const INPUT_FOLDERS = ["events", "book", "receipts", "templates"];
/** A database, or a line of events. No export starts like these. */
const INPUT_START = /^(?:SQLite format 3|.{0,3}\{.*"event_(?:id|type)")/;
const INPUT_NAME = /(?:\.ndjson.*|-wal|-shm|^accounts\.yaml)$/;

/** Events, the book, a signing key and an account map cannot be made again. */
export function assertNoInputIsReplaced(out: string | undefined, dir: string, input?: string): void {
  if (!isFileOutput(out) || !existsSync(out)) return;
  const path = real(out);
  const isInput =
    INPUT_FOLDERS.some((folder) => `${dirname(path)}${sep}`.startsWith(real(join(dir, folder)) + sep)) ||
    (input !== undefined && real(input) === path) ||
    (statSync(path).isFile() && (INPUT_NAME.test(basename(path)) || INPUT_START.test(startOf(path))));
  if (!isInput) return;
  throw new CommandError(`--out would replace ${out}, which haia-trace reads`, { suggestion: "Choose another name." });
}

function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

function startOf(path: string): string {
  const [file, bytes] = [openSync(path, "r"), Buffer.alloc(4096)];
  try {
    return bytes.toString("latin1", 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}
