import type { Book } from "@haia-trace/book";
import { type ChosenRun, foundRuns, runsInFolder } from "@haia-trace/book/upkeep";
import { type ReportProgress, withCommas } from "@haia-trace/kit";
import type { Chains } from "./connect.js";
import { decidedIn, reconcileOpen } from "./reconcile.js";
import type { ReconcileSummary } from "./summary.js";

export interface Reconciling {
  book: Book;
  chains: Chains;
  summary: ReconcileSummary;
  progress: ReportProgress;
}

/** Every payment of these runs, decided or not. */
export async function reconcileRuns(
  { book, chains, summary, progress }: Reconciling,
  runs: ChosenRun[],
): Promise<void> {
  await book.refresh(runs.flatMap(({ paths }) => paths));
  for (const { name: run, paths } of await foundRuns(book, runs)) {
    summary.addRun(run, paths.at(-1) ?? null);
    for await (const outcome of decidedIn(book, run)) summary.add({ ...outcome, run });
    for await (const outcomes of reconcileOpen(book, chains, { run })) {
      for (const outcome of outcomes) summary.add({ ...outcome, run });
      progress(`Reconciling: ${withCommas(summary.count)} done`);
    }
  }
}

/** Every open payment in the book. The folder's latest run is listed first, even if nothing in it is open. */
export async function reconcileBook({ book, chains, summary, progress }: Reconciling): Promise<void> {
  const paths = new Map(runsInFolder(book.folder).map(({ stem, paths }) => [stem, paths.at(-1) ?? null]));
  const latest = [...paths].at(-1);
  if (latest) summary.addRun(...latest);
  for await (const outcomes of reconcileOpen(book, chains)) {
    for (const outcome of outcomes) summary.add(outcome, paths.get(outcome.run));
    progress(`Reconciling: ${withCommas(summary.count)} done`);
  }
}
