import type { Completeness, MoneyState } from "@haia-trace/core";
import { nothingToShow, type Selection } from "./select.js";
import type { Entry } from "./set-reader.js";
import type { Store, StoredRun } from "./store.js";

export interface EntryFilter {
  status?: Completeness;
  money?: MoneyState;
}

export function* filterEntries(entries: Iterable<Entry>, { status, money }: EntryFilter): Generator<Entry, void> {
  for (const entry of entries) {
    if ((!status || entry.completeness === status) && (!money || entry.moneyState === money)) yield entry;
  }
}

/** The members of a JSON array of receipts, copied from the store. One that is damaged is left out and noted in the store. */
export function* receiptMembers(store: Store, entries: Iterable<Entry>): Generator<string | Buffer, void> {
  let separator = "\n";
  for (const entry of entries) {
    const json = store.attempt(() => entry.reader.json(entry));
    if (!json) continue;
    yield separator;
    yield* json;
    separator = ",\n";
  }
}

/** The answer of `receipt list --json`. */
export function* listingJson(store: Store, runs: readonly StoredRun[], filter: EntryFilter): Generator<string, void> {
  let separator = "\n";
  yield '{"receipts":[';
  for (const run of runs) {
    let [reader, opening]: [Entry["reader"] | undefined, string] = [undefined, ""];
    for (const entry of filterEntries(store.entries(run), filter)) {
      if (entry.reader !== reader) {
        reader = entry.reader;
        opening = `${JSON.stringify({ run: run.manifest.run, path: reader.path }).slice(0, -1)},`;
      }
      yield separator + opening + entry.summaryJson.slice(1);
      separator = ",\n";
    }
  }
  yield `],${caveatsJson(store, runs)}}\n`;
}

/** The last members of an answer that was read from the store. */
function caveatsJson(store: Store, runs: readonly StoredRun[]): string {
  const stale = runs.flatMap((run) => store.staleSources(run).map((source) => ({ run: run.manifest.run, ...source })));
  return JSON.stringify({ unreadable: store.unreadable, stale }).slice(1, -1);
}

/** The answer of `receipt show --json`. If every receipt is damaged, it throws before it yields. */
export function* selectionJson(store: Store, { run, entries }: Selection): Generator<string | Buffer, void> {
  let isEmpty = true;
  for (const piece of receiptMembers(store, entries())) {
    if (isEmpty) yield `{"run":${JSON.stringify(run.manifest.run)},"receipts":[`;
    isEmpty = false;
    yield piece;
  }
  if (isEmpty) throw nothingToShow(store, `the run ${run.manifest.run} has no receipts`);
  yield `],${caveatsJson(store, [run])}}\n`;
}
