import type { BookView, ClosedHours, Glossary, Total } from "@haia-trace/book";
import { Recent } from "../capture/recent.js";

const MOST_KEPT = 1000;

/** By glossary, since a total names its unit by one. */
const kept = new WeakMap<Glossary, Recent<Total[]>>();

/**
 * Totals that cost the same however long the book's history is: the closed hours are summed once for each edition. One
 * group may come as two rows, and the filter must be one that the sums by the hour can answer.
 */
export function withKeptTotals(view: BookView, glossary: Glossary): Pick<BookView, "totals"> {
  const sums = kept.get(glossary) ?? new Recent<Total[]>(MOST_KEPT);
  kept.set(glossary, sums);
  return {
    async totals(filter = {}, by = undefined) {
      const closed = await view.recall<ClosedHours>("book.closed-hours");
      if (!closed || Number(filter.since) >= closed.before) return view.totals(filter, by);
      const key = JSON.stringify([closed.edition, filter, by]);
      const past = sums.get(key) ?? (await view.totals({ ...filter, until: closed.before - 1 }, by));
      sums.set(key, past);
      return [...past, ...(await view.totals({ ...filter, since: closed.before }, by))];
    },
  };
}
