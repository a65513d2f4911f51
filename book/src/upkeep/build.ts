import { dirname, join, resolve } from "node:path";
import { safeText } from "@haia-trace/core/text";
import type { OpenBook } from "../book.js";
import type { Book } from "../contract.js";
import { BookError } from "../errors.js";
import { stemOf } from "../intake/run-file.js";
import type { KeptTemplate, Rules, TemplateFile } from "../judge/rules.js";
import { fromColumn, groupBy } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { changeRules, isSameEntry, withTemplate } from "../store/rule-book.js";
import { EVENTS_FOLDER, joinRuns, runAt } from "../store/runs.js";
import { Update } from "../store/update.js";
import { Built, type FoundRun } from "./built.js";
import type { ChosenRun } from "./choose.js";

export interface BuildRequest {
  runs: readonly ChosenRun[];
  /** The user named them, so they are read even if they are elsewhere or were forgotten. */
  areNamed: boolean;
  join: boolean;
  /** A template for every operation of these runs, from now on. */
  template?: TemplateFile;
  skipBadLines: boolean;
  onProgress?(path: string, share: number): void;
}

/** Takes in everything that is new, as any command does, with the choices that only `build` can make. */
export async function build(book: OpenBook, request: BuildRequest): Promise<void> {
  const { runs, skipBadLines, onProgress } = request;
  // Before the reading, so that new events are judged once.
  if (request.join || request.template)
    await book.store.write((sql, rules) => applyChoices(sql, rules, request, book.folder));
  const homes = new Set(skipBadLines ? runs.map(({ folder, stem }) => `${folder}/${stem}`) : []);
  await book.takeIn({
    paths: request.areNamed ? runs.flatMap(({ paths }) => paths) : [],
    skipsBadLines: (path) => homes.has(`${dirname(path)}/${stemOf(path)}`),
    onProgress,
  });
}

/** What the book holds of the runs that were built, at one moment. */
export function readBuilt<Result>(
  book: OpenBook,
  request: BuildRequest,
  work: (built: Built) => Promise<Result>,
): Promise<Result> {
  const { folder } = book;
  return book.store.read(async (sql, rules) => {
    const template = request.template && keptAs(request.template, rules)?.id;
    return work(
      await Built.read({ sql, rules, folder }, await findRuns(sql, request.runs, folder), request.join, template),
    );
  });
}

/** What the book calls some runs. One that it has not read is left out. */
export function foundRuns(book: Book, chosen: readonly ChosenRun[]): Promise<FoundRun[]> {
  return book.read(({ sql }) => findRuns(sql, chosen, book.folder));
}

function keptAs(file: TemplateFile, { source }: Rules): KeptTemplate | undefined {
  return source.templates.find((kept) => isSameEntry(kept, { ...file, path: resolve(file.path) }));
}

async function findRuns(sql: Sql, chosen: readonly ChosenRun[], traceFolder: string): Promise<FoundRun[]> {
  type Row = { id: number; name: string; folder: string | null; stem: string | null; joined_as: string | null };
  const rows = await sql.all<Row>("SELECT id, name, folder, stem, joined_as FROM runs");
  const byHome = groupBy(rows, (row) => `${fromColumn(row.folder)}/${fromColumn(row.stem)}`);
  const [byName, byJoin] = [
    groupBy(rows, ({ name }) => fromColumn(name)),
    groupBy(rows, ({ joined_as }) => fromColumn(joined_as)),
  ];
  const found = new Map<number, FoundRun>();
  for (const { folder, stem, paths } of chosen) {
    const own = paths.length > 0 ? (byHome.get(`${folder}/${stem}`) ?? []) : (byJoin.get(stem) ?? byName.get(stem));
    if (!own) {
      const message = `there is no file ${safeText(stem)}, and no run of that name in ${join(traceFolder, EVENTS_FOLDER)}`;
      throw new BookError("unknown_run", message, "Check the path.");
    }
    for (const { id, name } of own) if (!found.has(id)) found.set(id, { id, name: fromColumn(name), paths });
  }
  return [...found.values()];
}

async function applyChoices(
  sql: Sql,
  before: Rules,
  { runs, join: isJoined, template }: BuildRequest,
  folder: string,
): Promise<void> {
  for (const run of runs) if (run.paths.length > 0) await runAt(sql, run, run.startedAt);
  const ids = (await findRuns(sql, runs, folder)).map(({ id }) => id);
  const joined = isJoined ? await joinRuns(sql, ids) : [];

  let [rules, named] = [before, [] as number[]];
  if (template) {
    const isInstalled = keptAs(template, before)?.isInstalled ?? false;
    const templates = withTemplate(before.source.templates, { ...template, path: resolve(template.path) }, isInstalled);
    if (!isInstalled) rules = await changeRules(sql, before, { ...before.source, templates });
    const { id } = keptAs(template, rules) as KeptTemplate;
    const known = new Set(
      (await sql.all<{ run: number }>("SELECT run FROM run_templates WHERE template = ?", id)).map(({ run }) => run),
    );
    named = ids.filter((run) => !known.has(run));
    await sql.insert(
      "run_templates",
      ["run", "template"],
      named.map((run) => [run, id]),
    );
  }

  const update = await Update.begin(sql, rules);
  if (joined.length > 0) await update.rejudge("SELECT id FROM parts WHERE is_global = 0 AND run IN (?)", joined);
  if (named.length > 0) await update.rejudge("SELECT id FROM parts WHERE run IN (?)", named);
  const [first] = await update.finish();
  if (first && joined.length > 0) {
    const message = `the runs cannot be joined: a different event in each has the same event_id "${safeText(first.clash ?? "")}"`;
    throw new BookError(
      "invalid_request",
      message,
      "Nothing was joined. They may not share their operations after all.",
    );
  }
}
