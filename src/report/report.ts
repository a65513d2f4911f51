import type {
  BookView,
  Caveats,
  ChallengeCount,
  Filter,
  FindingCount,
  Glossary,
  Grouping,
  Total,
} from "@haia-trace/book";
import { counted } from "@haia-trace/kit";

export interface ReportOptions {
  filter: Filter;
  by: Grouping;
  glossary: Glossary;
}

/** The findings are streamed from `view`, so a report is good only inside the `book.read` that made it. */
export interface Report extends ReportOptions {
  view: BookView;
  extent: Awaited<ReturnType<BookView["extent"]>>;
  totals: Total[];
  groups: Total[];
  findingCounts: FindingCount[];
  /** The resources with challenges that nobody paid, those with the most first. */
  challenges: ChallengeCount[];
  caveats: Caveats;
}

export async function makeReport(view: BookView, options: ReportOptions): Promise<Report> {
  const { filter, by } = options;
  return {
    ...options,
    view,
    extent: await view.extent(filter),
    totals: await view.totals(filter),
    groups: await view.totals(filter, by),
    findingCounts: await view.findingCounts(filter),
    challenges: await unpaidChallenges(view, filter),
    caveats: await view.caveats(filter.run),
  };
}

/** A challenge is a seller's, and has no payment yet, so it passes no condition on one. */
async function unpaidChallenges(view: BookView, filter: Filter): Promise<ChallengeCount[]> {
  const { since, until, run, resourceHost, direction = "in", ...onPayments } = filter;
  if (![direction].flat().includes("in") || Object.values(onPayments).some((value) => value !== undefined)) return [];
  const counts = await view.challenges({ since, until, run, resourceHost });
  return counts.filter(({ unpaid }) => unpaid > 0).sort((left, right) => right.unpaid - left.unpaid);
}

/** `40 payments, from 120 receipts in 3 runs`. */
export function scopeText({ payments, receipts, runs }: Report["extent"], { run }: Filter): string {
  const place = run === undefined ? counted(runs, "run") : `the run ${run}`;
  return `${counted(payments, "payment")}, from ${counted(receipts, "receipt")} in ${place}`;
}
