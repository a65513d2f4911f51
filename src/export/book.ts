import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { OpenBook } from "@haia-trace/book";
import { exportEvents } from "@haia-trace/book/upkeep";
import { makePrivateFolder } from "@haia-trace/core/file";
import { CommandError } from "@haia-trace/kit";
import { isFileOutput, writeOutput } from "./output.js";

/** Writes the events to stdout, to one NDJSON file, or to a folder with a file for each run. Gives the number of files. */
export async function exportBook(book: OpenBook, out: string | undefined): Promise<number> {
  const folder = isFileOutput(out) && !/\.(?:ndjson|jsonl)$/i.test(out) ? out : undefined;
  if (folder !== undefined) makePrivateFolder(folder);
  let files = 0;
  await exportEvents(book, folder !== undefined, async (run, lines) => {
    const path = folder === undefined ? out : join(folder, `${fileNameOf(run ?? "")}.ndjson`);
    // It could be a run of another book, or of this one.
    if (folder !== undefined && existsSync(path as string))
      throw new CommandError(`${path} already exists`, { suggestion: "Give --out an empty folder." });
    await writeOutput(lines, path);
    files++;
  });
  return files;
}

/** A collected run's name is an agent's text. */
function fileNameOf(run: string): string {
  const escaped = run.replace(/^\.|[^\w.+~-]/g, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return escaped.length > 200
    ? `${escaped.slice(0, 160)}~${createHash("sha256").update(run).digest("hex").slice(0, 16)}`
    : escaped || "%";
}
