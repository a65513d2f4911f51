import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AssembledReceipt } from "@haia-trace/book";
import { rewriteJson } from "@haia-trace/core/internal";
import { sha256 } from "../bundle/canonical.js";
import type { ExportSource } from "./source.js";

/** Leaves room for a digest and the extension within the usual limit of 255 bytes. */
const LONGEST_STEM = 230;

/** Writes one indented file for each receipt. */
export async function exportJsonFiles(source: ExportSource, dir: string): Promise<void> {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const draft = join(dir, `.draft-${process.pid}`);
  const taken = new Set<string>();
  try {
    for await (const receipt of source.receipts()) {
      // Renamed into place, so that a script watching the folder never reads half a receipt.
      writeFileSync(draft, `${rewriteJson(receipt.json(), (value) => value, 2)}\n`, { mode: 0o600 });
      renameSync(draft, join(dir, `${reserveStem(receipt, taken)}.json`));
    }
  } finally {
    rmSync(draft, { force: true });
  }
}

function reserveStem(
  { summary: { run, operation, template }, templateName }: AssembledReceipt,
  taken: Set<string>,
): string {
  const plain = `${escapeName(run)}~${escapeName(operation)}`;
  // Compared in lower case, because the folder may be on a file system that ignores case.
  if (plain.length > LONGEST_STEM || taken.has(plain.toLowerCase())) {
    const digest = sha256(JSON.stringify([run, operation, templateName, template]));
    return `${plain.slice(0, LONGEST_STEM)}~${digest.slice(0, 16)}`;
  }
  taken.add(plain.toLowerCase());
  return plain;
}

/** Characters outside `A-Za-z0-9._-` become `%XXXX`. */
function escapeName(id: string): string {
  return id.replace(/[^A-Za-z0-9._-]/g, (unit) => `%${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`);
}
