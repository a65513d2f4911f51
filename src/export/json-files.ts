import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rewriteJson } from "@haia-trace/core/internal";
import { escapeName, shortDigest } from "../store/names.js";
import type { Selection } from "../store/select.js";
import { summaryOf } from "../store/set-reader.js";
import type { Store } from "../store/store.js";

/** Leaves room for a digest and the extension within the usual limit of 255 bytes. */
const LONGEST_STEM = 230;

/** Writes one indented file for each receipt, and returns how many. */
export function exportJsonFiles(store: Store, { run, entries }: Selection, dir: string): number {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const draft = join(dir, `.draft-${process.pid}`);
  const taken = new Set<string>();
  for (const entry of entries()) {
    const text = store.attempt(() => entry.reader.text(entry));
    if (text === undefined) continue;
    const { operation, template } = summaryOf(entry);
    const plain = `${escapeName(run.manifest.run)}~${escapeName(operation)}`;
    const unique = `${plain.slice(0, LONGEST_STEM)}~${shortDigest(run.manifest.run, operation, entry.reader.set.name, template)}`;
    // Compared in lower case, because the folder may be on a file system that ignores case.
    const stem = plain.length > LONGEST_STEM || taken.has(plain.toLowerCase()) ? unique : plain;
    taken.add(stem.toLowerCase());
    // Renamed into place, so that a script watching the folder never reads half a receipt.
    writeFileSync(draft, `${rewriteJson(text, (receipt) => receipt, 2)}\n`, { mode: 0o600 });
    renameSync(draft, join(dir, `${stem}.json`));
  }
  return taken.size;
}
