import type { KeyObject } from "node:crypto";
import type { AssembledReceipt, Caveats } from "@haia-trace/book";
import type { OperationTemplate } from "@haia-trace/core";
import { CommandError, counted } from "@haia-trace/kit";
import { canonicalJson } from "./canonical.js";
import { sealEnvelope } from "./envelope.js";
import { BadBundle } from "./errors.js";
import { linesLeftOut } from "./origin.js";
import { MIB } from "./read-limited.js";
import { type Contents, encodeStatement } from "./statement.js";
import { LARGEST_BUNDLE_MIB, rebuildReceipts } from "./verify.js";

const BASE64_GROWTH = 4 / 3;
const MOST_RUNS_NAMED = 5;

interface BundleSource {
  readonly caveats: Caveats;
  receipts(): AsyncIterable<AssembledReceipt>;
}

/** The same receipts and key always give the same bytes. */
export async function createBundle(source: BundleSource, key: KeyObject | undefined): Promise<string> {
  const contents = await gather(source);
  assertWouldVerify(contents);
  const bundle = sealEnvelope(encodeStatement(contents), key);
  assertWithinLimit(bundle.length);
  return bundle;
}

function assertWithinLimit(bytes: number): void {
  if (bytes <= LARGEST_BUNDLE_MIB * MIB) return;
  throw new CommandError(`the bundle would be over the limit of ${LARGEST_BUNDLE_MIB} MiB`, {
    suggestion: "Name one operation, or narrow the filters. `--format json` has no limit on the number of receipts.",
  });
}

function assertWouldVerify(contents: Contents): void {
  try {
    rebuildReceipts(contents);
  } catch (cause) {
    if (!(cause instanceof BadBundle)) throw cause;
    throw new CommandError(`the bundle would not verify: ${cause.message}`, {
      suggestion: "`--format json` writes the receipts as they are.",
      cause,
    });
  }
}

async function gather(source: BundleSource): Promise<Contents> {
  const templates = new Map<string, OperationTemplate>();
  const receipts: Contents["receipts"] = [];
  const runs = new Set<string>();
  let leastBytes = 0;
  for await (const receipt of source.receipts()) {
    const json = canonicalJson(receipt.json());
    leastBytes += json.length * BASE64_GROWTH;
    assertWithinLimit(leastBytes);
    // By content: receipts that came from an older store may have another version under the same name.
    const key = JSON.stringify(receipt.template);
    templates.set(key, receipt.template);
    receipts.push({ template: [...templates.keys()].indexOf(key), json });
    runs.add(receipt.summary.run);
  }
  const run = runs.size > MOST_RUNS_NAMED ? counted(runs.size, "run") : [...runs].join(", ");
  const origin = { run, lines_left_out: linesLeftOut(source.caveats), changed_since_build: false };
  return { receipts, templates: [...templates.values()], origin };
}
