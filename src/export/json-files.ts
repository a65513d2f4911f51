import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rewriteJson } from "@haia-trace/core/internal";
import { escapeName, shortDigest } from "../store/names.js";
import { type Entry, summaryOf } from "../store/set-reader.js";
import type { ExportSource } from "./source.js";

/** Leaves room for a digest and the extension within the usual limit of 255 bytes. */
const LONGEST_STEM = 230;

/** Writes one indented file for each receipt. */
export function exportJsonFiles(source: ExportSource, dir: string): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const draft = join(dir, `.draft-${process.pid}`);
  const taken = new Set<string>();
  try {
    for (const { entry, text } of source.read((entry) => ({ entry, text: entry.reader.text(entry) }))) {
      // Renamed into place, so that a script watching the folder never reads half a receipt.
      writeFileSync(draft, `${rewriteJson(text, (receipt) => receipt, 2)}\n`, { mode: 0o600 });
      renameSync(draft, join(dir, `${claimStem(source.run.manifest.run, entry, taken)}.json`));
    }
  } finally {
    rmSync(draft, { force: true });
  }
}

function claimStem(run: string, entry: Entry, taken: Set<string>): string {
  const { operation, template } = summaryOf(entry);
  const plain = `${escapeName(run)}~${escapeName(operation)}`;
  // Compared in lower case, because the folder may be on a file system that ignores case.
  if (plain.length > LONGEST_STEM || taken.has(plain.toLowerCase())) {
    return `${plain.slice(0, LONGEST_STEM)}~${shortDigest(run, operation, entry.reader.set.name, template)}`;
  }
  taken.add(plain.toLowerCase());
  return plain;
}
