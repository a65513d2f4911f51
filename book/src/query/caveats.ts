import { existsSync } from "node:fs";
import { join } from "node:path";
import { counted } from "@haia-trace/core/text";
import type { Caveats } from "../contract.js";
import { readFileStates, tornLinesOf } from "../intake/file-state.js";
import { listEvents } from "../intake/folder.js";
import { oldStoreState } from "../intake/format-1.js";
import { fromColumn, groupBy } from "../keys.js";
import { ruleStateOf } from "../store/rule-book.js";
import { Tally } from "../store/tallies.js";
import { type Context, runIdsOf } from "./filter.js";

const MOST_NAMED = 5;

export async function caveatsOf(context: Context, run: string | undefined): Promise<Caveats> {
  const { sql, folder } = context;
  const asked = await runIdsOf({ run }, context);
  const isAsked = (id: number): boolean => !asked || asked.includes(id);
  const files = (await readFileStates(sql, "notes IS NOT NULL")).filter((file) => isAsked(file.run));
  const tallies = await sql.all<{ runs: string; tally: string }>(
    `SELECT runs, tally FROM tallies WHERE tally LIKE '%"uncovered "%'`,
  );
  const uncovered = tallies.map(({ runs, tally }) => ({
    runs: runs.split(",").map(Number),
    count: new Tally().merge(tally).get("uncovered"),
  }));
  const ids = [...files.map((file) => file.run), ...uncovered.flatMap(({ runs }) => runs)];
  const names = new Map(
    (await sql.all<{ id: number; name: string }>("SELECT id, name FROM runs WHERE id IN (?)", ids)).map(
      ({ id, name }) => [id, fromColumn(name)],
    ),
  );

  const unreadable: Caveats["unreadable"] = [
    ...files.flatMap(({ run, path, notes }) =>
      notes.problem ? { run: names.get(run) ?? "", path: join(folder, path), reason: notes.problem.message } : [],
    ),
    ...(await oldStoreState(sql)).damaged,
  ];
  const warnings = unreadable.map(
    ({ run, path, reason }) =>
      `the run ${run} is not counted in full: ${reason.includes(path) ? "" : `${path}: `}${reason}`,
  );
  for (const { path, reason } of (await ruleStateOf(sql)).problems) {
    unreadable.push({ run: "", path, reason });
    warnings.push(`${reason}\nUntil that is mended, the book goes by what it had of it, if anything.`);
  }
  let lines_left_out = 0;
  for (const [id, own] of groupBy(files, (file) => file.run)) {
    const count = own.reduce(
      (total, { notes }) => total + (tornLinesOf(notes)?.count ?? 0) + (notes.skipped?.count ?? 0),
      0,
    );
    if (count > 0)
      warnings.push(
        `the run ${names.get(id)} was built without ${counted(count, "torn or bad line")}, which may hide a fault.`,
      );
    lines_left_out += count;
  }
  for (const { runs, count } of uncovered) {
    const id = runs.find(isAsked);
    if (id && count > 0)
      warnings.push(
        `the run ${names.get(id)} has ${counted(count, "operation")} that no template claims, and so no receipt covers.`,
      );
  }
  for (const { path, notes } of files) {
    const shown = join(folder, path);
    if (notes.isForgotten && existsSync(shown))
      warnings.push(`${shown} is not read, because its run was forgotten. Delete it, or build it by name.`);
  }
  if (!asked) warnings.push(...unreadFiles(folder), ...(await unlinkedSides(context)));
  return { warnings, unreadable, lines_left_out };
}

export function unreadFiles(folder: string): string[] {
  const { others } = listEvents(folder);
  if (others.length === 0) return [];
  const more = others.length > MOST_NAMED ? ` and ${others.length - MOST_NAMED} more` : "";
  const list = others
    .sort()
    .slice(0, MOST_NAMED)
    .map((path) => join(folder, path))
    .join(", ");
  return [
    `${list}${more} ${others.length > 1 ? "are" : "is"} not read. A run is a file named RUN.ndjson or RUN.jsonl, which may be rotated or gzipped.`,
  ];
}

/** Joining them on a guess could hide an unknown payment behind a paid one, so they stay apart, and this says so. */
async function unlinkedSides({ sql }: Context): Promise<string[]> {
  const [row] = await sql.all<{ count: number | null }>(
    `SELECT SUM(loose.count) AS count
     FROM (SELECT terms, COUNT(*) AS count FROM receipts WHERE is_loose = 1 GROUP BY terms) loose JOIN terms t ON t.id = loose.terms
     WHERE COALESCE(t.asset_key, '') || ' ' || COALESCE(t.payee_key, '') IN (
       SELECT COALESCE(asset_key, '') || ' ' || COALESCE(payee_key, '') FROM terms WHERE id IN (SELECT terms FROM hourly_totals)
       GROUP BY asset_key, payee_key HAVING MIN(template) <> MAX(template))`,
  );
  if (!row?.count) return [];
  return [
    `${counted(row.count, "payment has", "payments have")} no payment id or reference, and another side has payments to the same payee. ` +
      "These may be counted more than once, on each side that saw them; a report on one side's run counts each once.",
  ];
}
