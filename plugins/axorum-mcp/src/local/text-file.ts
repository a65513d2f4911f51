import { readFileSync, statSync } from "node:fs";
import { CommandError } from "@haia-trace/kit";

const LARGEST_BYTES = 16 * 1024;

/** A token or a guide. It must be a regular file, because it is read again when it changes. */
export function readSmallText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new CommandError(`${path} is not a regular file`);
  if (stats.size > LARGEST_BYTES) throw new CommandError(`${path} is over the limit of 16 KiB`);
  const text = new TextDecoder().decode(readFileSync(path));
  if (/[\0\ufffd]/.test(text)) throw new CommandError(`${path} is not UTF-8 text; save it as UTF-8`);
  return text;
}
