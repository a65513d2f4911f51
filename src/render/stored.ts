import { alignColumns, counted, paint, safeText, withCommas } from "@haia-trace/kit";
import { type EntryFilter, filterEntries } from "../store/json.js";
import { nothingToShow, type Selection } from "../store/select.js";
import { summaryOf } from "../store/set-reader.js";
import type { Store, StoredRun } from "../store/store.js";
import { renderReceipt } from "./receipt.js";
import { summaryCells } from "./summary-row.js";

const MOST_RECEIPTS_SHOWN = 50;
/** Rows are aligned a page at a time, so that a long list starts at once and takes no memory. */
const ROWS_A_PAGE = 1000;
const HEADINGS = ["RUN", "STARTED (UTC)", "STATUS", "AMOUNT", "MONEY", "TEMPLATE", "OPERATION"];

export function* renderListing(store: Store, runs: readonly StoredRun[], filter: EntryFilter): Generator<string, void> {
  let page = [HEADINGS.map((heading) => paint("dim", heading))];
  let count = 0;
  for (const run of runs) {
    for (const entry of filterEntries(store.entries(run), filter)) {
      const summary = summaryOf(entry);
      const started = summary.started_at.slice(0, 19).replace("T", " ");
      page.push([safeText(run.manifest.run, 80), started, ...summaryCells(summary, run.manifest.glossary.assets)]);
      if (++count % ROWS_A_PAGE > 0) continue;
      yield `${alignColumns(page).join("\n")}\n`;
      page = [];
    }
  }
  if (count > 0) yield `${[...alignColumns(page), paint("dim", counted(count, "receipt"))].join("\n")}\n`;
  else if (store.unreadable.length > 0) yield "No readable receipts.\n";
  else yield runs.length > 0 ? "No receipts match.\n" : "No receipts yet. `haia-trace build` makes them.\n";
}

export function renderSelection(store: Store, { run, count, entries }: Selection): string[] {
  const shown: string[][] = [];
  for (const entry of entries()) {
    const receipt = store.attempt(() => entry.reader.receipt(entry));
    const context = { template: entry.reader.set.template, glossary: run.manifest.glossary, run: run.manifest.run };
    if (receipt && shown.push(renderReceipt(receipt, context)) === MOST_RECEIPTS_SHOWN) break;
  }
  if (shown.length === 0) throw nothingToShow(store, `the run ${run.manifest.run} has no receipts`);
  if (count > MOST_RECEIPTS_SHOWN) {
    shown.push([
      `These are the first ${shown.length} of ${withCommas(count)}. Name an operation, or use --json for all.`,
    ]);
  }
  return separated(shown);
}

export function separated(blocks: readonly string[][]): string[] {
  return blocks.flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}
