import type { KeyObject } from "node:crypto";
import { CommandError } from "@haia-trace/kit";
import type { ExportSource } from "../export/source.js";
import type { ReceiptSet } from "../store/manifest.js";
import { canonicalJson } from "./canonical.js";
import { sealEnvelope } from "./envelope.js";
import { BadBundle } from "./errors.js";
import { MIB } from "./read-limited.js";
import { type Contents, encodeStatement } from "./statement.js";
import { LARGEST_BUNDLE_MIB, rebuildReceipts } from "./verify.js";

const BASE64_GROWTH = 4 / 3;

/** The same receipts and key always give the same bytes. */
export function createBundle(source: ExportSource, key: KeyObject | undefined): string {
  // From the index first, so that a large run is refused before any of it is read.
  let leastBytes = 0;
  for (const bytes of source.read((entry) => entry.bytes)) {
    leastBytes += bytes * BASE64_GROWTH;
    assertWithinLimit(leastBytes);
  }
  const contents = gather(source);
  assertWouldVerify(contents);
  const bundle = sealEnvelope(encodeStatement(contents), key);
  assertWithinLimit(bundle.length);
  return bundle;
}

function assertWithinLimit(bytes: number): void {
  if (bytes <= LARGEST_BUNDLE_MIB * MIB) return;
  throw new CommandError(`the bundle would be over the limit of ${LARGEST_BUNDLE_MIB} MiB`, {
    suggestion: "Name one operation. `--format json` has no limit on the number of receipts.",
  });
}

function assertWouldVerify(contents: Contents): void {
  try {
    rebuildReceipts(contents);
  } catch (cause) {
    if (!(cause instanceof BadBundle)) throw cause;
    throw new CommandError(`the bundle would not verify: ${cause.message}`, {
      suggestion: "Another release of haia-trace may have built the run. Build it again.",
      cause,
    });
  }
}

function gather(source: ExportSource): Contents {
  const sets: ReceiptSet[] = [];
  const receipts = source.read((entry) => {
    const { set } = entry.reader;
    if (!sets.includes(set)) sets.push(set);
    return { template: sets.indexOf(set), json: canonicalJson(entry.reader.text(entry)) };
  });
  return { receipts: [...receipts], templates: sets.map(({ template }) => template), origin: source.origin() };
}
