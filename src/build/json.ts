import { statSync } from "node:fs";
import { join } from "node:path";
import type { Completeness } from "@haia-trace/core";
import { formatDecimal } from "@haia-trace/core/internal";
import { FileWindow } from "../store/file-window.js";
import { filterEntries, receiptMembers } from "../store/json.js";
import { setKey } from "../store/manifest.js";
import { nothingToShow } from "../store/select.js";
import { Store } from "../store/store.js";
import type { TemplateEntry } from "../templates/catalog.js";
import type { BuiltRun } from "./build-run.js";
import { UNASSIGNED_FILE } from "./second-pass.js";

export interface BuildJsonOptions {
  dir: string;
  status?: Completeness;
  named?: TemplateEntry;
}

/** The answer of `build --json`, streamed from the staged files. */
export function* buildJson(runs: readonly BuiltRun[], options: BuildJsonOptions): Generator<string | Buffer, void> {
  const store = new Store(options.dir);
  yield '{"runs":[';
  for (const [position, run] of runs.entries()) {
    const { manifest, folder } = run;
    yield `${position > 0 ? "," : ""}\n${JSON.stringify(runSummary(run)).slice(0, -1)},"receipts":[`;
    const sets = manifest.sets.filter((set) => run.asked.has(setKey(set)));
    yield* receiptMembers(store, filterEntries(store.entries({ folder, manifest: { ...manifest, sets } }), options));
    if (store.unreadable.length > 0) throw nothingToShow(store, "");
    yield '],"unassigned":[';
    yield* unassignedEvents(folder);
    yield "]}";
  }
  const { named } = options;
  yield named
    ? `],"template":${JSON.stringify({ name: named.name, path: named.path, origin: named.origin })}}\n`
    : "]}\n";
}

function* unassignedEvents(folder: string): Generator<Buffer, void> {
  const bytes = statSync(join(folder, UNASSIGNED_FILE), { throwIfNoEntry: false })?.size;
  if (!bytes) return;
  const file = new FileWindow(folder, { name: UNASSIGNED_FILE, bytes });
  try {
    yield* file.pieces(0, bytes);
  } finally {
    file.close();
  }
}

/** Everything that `--json` says of a run but its receipts and events. */
export function runSummary({ manifest, paths, events, duplicates, torn, skipped, tally }: BuiltRun): object {
  return {
    run: manifest.run,
    path: paths[0],
    assembled: tally.full + tally.partial,
    paths,
    events,
    full: tally.full,
    partial: tally.partial,
    duplicates,
    torn: torn.first,
    torn_count: torn.count,
    skipped: skipped.first,
    skipped_count: skipped.count,
    unclaimed: { operations: tally.unclaimed, event_types: Object.fromEntries(tally.unclaimedTypes) },
    totals: tally.totals.map(({ withoutAmount, ...total }) => ({
      ...total,
      amount: formatDecimal(total.amount),
      without_amount: withoutAmount,
    })),
  };
}
