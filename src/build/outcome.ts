import type { BookError } from "@haia-trace/book";
import { type BuildSummary, type Built, type BuiltRun, describeLine, type NotedLines } from "@haia-trace/book/upkeep";
import { counted, safeText, withCommas } from "@haia-trace/kit";

/** The runs that were built, and why each of the others was not. */
export interface Outcome {
  runs: BuiltRun[];
  summary: BuildSummary;
  failures: BookError[];
}

const MOST_LINES_LISTED = 10;

export function outcomeOf(built: Built, skipBadLines: boolean): Outcome {
  const failureOf = ({ failure, hasOnlySkipped }: BuiltRun): BookError | undefined =>
    skipBadLines && hasOnlySkipped ? undefined : failure;
  const runs = built.runs.filter((run) => !failureOf(run));
  return { runs, summary: built.summaryOf(runs), failures: built.runs.flatMap((run) => failureOf(run) ?? []) };
}

export function countOf({ templates }: BuildSummary, completeness: "full" | "partial"): number {
  return templates.reduce((total, counts) => total + counts[completeness], 0);
}

/** Why `--check` fails. Empty if it passes. */
export function checkFailures({ runs, summary }: Outcome, brokenPacks: number): string[] {
  const total = (kind: "torn" | "skipped"): number => runs.reduce((sum, run) => sum + run[kind].count, 0);
  const faults: [number, string][] = [
    [countOf(summary, "partial"), "partial receipt"],
    [total("torn"), "torn line"],
    [total("skipped"), "skipped line"],
    [summary.unclaimed.operations, "unclaimed operation"],
    // One of its templates might have found a fault.
    [brokenPacks, "broken pack"],
  ];
  const failures = faults.filter(([count]) => count > 0).map(([count, noun]) => counted(count, noun));
  return summary.templates.length > 0 ? failures : ["no receipts", ...failures];
}

/** What the user must know about the input, whichever way the answer is printed. */
export function buildWarnings({ runs, summary }: Outcome): string[] {
  const duplicates = runs.reduce((total, run) => total + run.duplicates, 0);
  const lines = (kind: "torn" | "skipped" | "edited"): NotedLines[] => runs.map((run) => run[kind]);
  return [
    linesWarning(lines("torn"), (count) => `skipped ${counted(count, "torn line")}, which may hide a fault:`),
    linesWarning(lines("skipped"), (count) => `skipped ${counted(count, "bad line")}, which may hide a fault:`),
    linesWarning(
      lines("edited"),
      (count) =>
        `${counted(count, "event was", "events were")} edited after the book took the run in; the new content counts:`,
    ),
    duplicates > 0 && `${counted(duplicates, "duplicate event")} counted once.`,
    summary.unlisted.length > 0 &&
      `no installed pack lists ${safeText(summary.unlisted.join(", "), 300)}, so its templates may not take that into account.`,
    runs.length === 1 && summary.events === 0 && `${safeText(runs[0]?.paths.join(", ") ?? "", 300)} holds no events.`,
  ].filter((warning) => typeof warning === "string");
}

function linesWarning(notes: readonly NotedLines[], heading: (count: number) => string): string | undefined {
  const count = notes.reduce((total, note) => total + note.count, 0);
  if (count === 0) return undefined;
  const listed = notes.flatMap(({ first }) => first.slice(0, MOST_LINES_LISTED)).slice(0, MOST_LINES_LISTED);
  const more = count > listed.length ? [`and ${withCommas(count - listed.length)} more: see --json`] : [];
  return [heading(count), ...listed.map(describeLine), ...more].join("\n  ");
}
