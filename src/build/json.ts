import type { TemplateFile } from "@haia-trace/book";
import type { Built, BuiltRun } from "@haia-trace/book/upkeep";
import type { Completeness } from "@haia-trace/core";
import { jsonMembers } from "../receipts/json.js";
import { countOf } from "./outcome.js";

/** The answer of `build --json`, at any size. */
export async function* buildJson(
  built: Built,
  runs: readonly BuiltRun[],
  status?: Completeness,
  named?: TemplateFile,
): AsyncGenerator<string, void> {
  yield '{"runs":[';
  for (const [position, run] of runs.entries()) {
    yield `${position > 0 ? "," : ""}\n${JSON.stringify(runJson(built, run)).slice(0, -1)},"receipts":[`;
    yield* jsonMembers(built.receipts(run, status), ({ json }) => json());
    yield '],"unassigned":[';
    yield* jsonMembers(await built.unassigned(run), String);
    yield "]}";
  }
  yield named
    ? `],"template":${JSON.stringify({ name: named.name, path: named.path, origin: named.origin })}}\n`
    : "]}\n";
}

/** Everything that `--json` says of a run but its receipts and events. */
export function runJson(built: Built, run: BuiltRun): object {
  const { name, paths, duplicates, torn, skipped, edited } = run;
  const summary = built.summaryOf([run]);
  const [full, partial] = [countOf(summary, "full"), countOf(summary, "partial")];
  return {
    run: name,
    path: paths[0],
    assembled: full + partial,
    paths,
    events: summary.events,
    full,
    partial,
    duplicates,
    torn: torn.first,
    torn_count: torn.count,
    skipped: skipped.first,
    skipped_count: skipped.count,
    edited: edited.first,
    edited_count: edited.count,
    unclaimed: { operations: summary.unclaimed.operations, event_types: Object.fromEntries(summary.unclaimed.types) },
    totals: summary.totals.map((total) => ({
      ...total,
      asset: total.asset ?? undefined,
      network: total.network ?? undefined,
    })),
  };
}
