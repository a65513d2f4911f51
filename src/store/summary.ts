import type { Completeness, Money, Verdict } from "@haia-trace/core";

/** What the index keeps of a receipt: enough to list and total it without reading its events. */
export interface Summary {
  operation: string;
  completeness: Completeness;
  template: string;
  started_at: string;
  ended_at: string;
  /** Ids of the required stages that were not confirmed. Like the next two, absent if there are none. */
  missing?: string[];
  /** Event types of the faults that stand. */
  faults?: string[];
  /** Ids of the broken checks. */
  violations?: string[];
  money?: Omit<Money, "events">;
}

export function summarize(verdict: Verdict, started_at: string, ended_at: string): Summary {
  const { operation, completeness, money } = verdict;
  const summary: Summary = {
    operation: operation.operation_id ?? "",
    completeness,
    template: operation.template,
    started_at,
    ended_at,
  };
  if (completeness === "partial") {
    const standing = verdict.exceptions.filter(({ resolved_by }) => resolved_by === undefined);
    summary.missing = unlessEmpty(verdict.missing.map(({ stage }) => stage));
    summary.faults = unlessEmpty([...new Set(standing.map(({ event_type }) => event_type))]);
    summary.violations = unlessEmpty(verdict.violations?.map(({ check }) => check) ?? []);
  }
  summary.money = money;
  return summary;
}

function unlessEmpty(list: string[]): string[] | undefined {
  return list.length > 0 ? list : undefined;
}
