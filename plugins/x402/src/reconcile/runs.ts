import type { Book } from "@haia-trace/book";
import { listRunFiles, runIdFromPath } from "@haia-trace/core/file";
import { type ReportProgress, withCommas } from "@haia-trace/kit";
import type { Chains } from "./connect.js";
import { reconcileOpen } from "./reconcile.js";
import type { ReconcileSummary } from "./summary.js";

export interface Reconciling {
  book: Book;
  chains: Chains;
  summary: ReconcileSummary;
  progress: ReportProgress;
}

/** Every payment of these run files, decided or not. */
export async function reconcileRuns({ book, chains, summary, progress }: Reconciling, paths: string[]): Promise<void> {
  await book.refresh(paths);
  for (const path of paths) {
    const run = runIdFromPath(path);
    summary.addRun(run, path);
    for await (const outcomes of reconcileOpen(book, chains, { run }, true)) {
      for (const outcome of outcomes) summary.add({ ...outcome, run });
      progress(`Reconciling: ${withCommas(summary.count)} done`);
    }
  }
}

/** Every open payment in the book. The folder's latest run is listed first, even if nothing in it is open. */
export async function reconcileBook(
  { book, chains, summary, progress }: Reconciling,
  eventsDir: string,
): Promise<void> {
  const paths = new Map(listRunFiles(eventsDir).map((path) => [runIdFromPath(path), path]));
  const latest = [...paths].at(-1);
  if (latest) summary.addRun(...latest);
  for await (const outcomes of reconcileOpen(book, chains)) {
    for (const outcome of outcomes) summary.add(outcome, paths.get(outcome.run));
    progress(`Reconciling: ${withCommas(summary.count)} done`);
  }
}
