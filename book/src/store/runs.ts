import { spellingHint } from "@haia-trace/core/adapter";
import { runIdFromPath } from "@haia-trace/core/file";
import { safeText } from "@haia-trace/core/text";
import { BookError } from "../errors.js";
import { fromColumn, hashText, toColumn } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { nextId } from "../sql/schema.js";

export const EVENTS_FOLDER = "events";
const LONGEST_NAME = 300;
const LONGEST_JOINED_NAME = 80;

/** Where a run's files are, from the trace folder, and the name that they share. */
export interface RunHome {
  folder: string;
  stem: string;
}

/** The run of this name, which is made if there is none. */
export async function runNamed(sql: Sql, name: string, startedAt: number = Date.now()): Promise<number> {
  const column = toColumn(name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}#${hashText(name)}` : name);
  const [known] = await sql.all<{ id: number }>("SELECT id FROM runs WHERE name = ?", column);
  const id = known?.id ?? (await nextId(sql, "runs"));
  if (!known) await sql.insert("runs", ["id", "name", "started_at"], [[id, column, Math.floor(startedAt)]]);
  return id;
}

/** The run of some files. Files of one name in two folders are two runs, and one of them gets a number. */
export async function runAt(sql: Sql, { folder, stem }: RunHome, startedAt: number): Promise<number> {
  const namesakes = await sql.all<{ id: number; name: string; folder: string }>(
    "SELECT id, name, folder FROM runs WHERE stem = ?",
    toColumn(stem),
  );
  const own = namesakes.find((run) => run.folder === toColumn(folder));
  if (own) return own.id;
  let spare = stem;
  for (let number = 2; namesakes.length > 0 && (spare === stem || (await findRuns(sql, spare)).length > 0); number++)
    spare = `${stem}~${number}`;
  // The name goes to the trace folder's own run, and otherwise to the one that was built last.
  const holder = namesakes.find((run) => run.name === toColumn(stem));
  const keepsName = holder?.folder === EVENTS_FOLDER;
  if (holder && !keepsName) await sql.run("UPDATE runs SET name = ? WHERE id = ?", toColumn(spare), holder.id);
  const id = await runNamed(sql, keepsName ? spare : stem, startedAt);
  await sql.run(
    "UPDATE runs SET folder = ?, stem = ?, started_at = ? WHERE id = ?",
    toColumn(folder),
    toColumn(stem),
    Math.floor(startedAt),
    id,
  );
  return id;
}

async function findRuns(sql: Sql, name: string): Promise<number[]> {
  const query = "SELECT id FROM runs WHERE name = ? UNION SELECT id FROM runs WHERE joined_as = ?";
  return (await sql.all<{ id: number }>(query, toColumn(name), toColumn(name))).map(({ id }) => id);
}

/** The ids of the run that a user named, or of the runs that were joined under that name. */
export async function runsCalled(sql: Sql, name: string): Promise<number[]> {
  for (const spelling of [name, runIdFromPath(name)]) {
    const ids = await findRuns(sql, spelling);
    if (ids.length > 0) return ids;
  }
  const hint = spellingHint(name, await runNames(sql));
  throw new BookError(
    "unknown_run",
    `the book has no run "${safeText(name)}"${hint}`,
    "`haia-trace receipt list` shows what it holds.",
  );
}

/** Oldest first. */
export async function runNames(sql: Sql): Promise<string[]> {
  return (await sql.all<{ name: string }>("SELECT name FROM runs ORDER BY started_at, name")).map(({ name }) =>
    fromColumn(name),
  );
}

export function joinedName(names: readonly string[]): string {
  const name = names.toSorted().join("+");
  return name.length <= LONGEST_JOINED_NAME || names.length === 1
    ? name
    : `joined-${names.length}-${hashText(name).toString(16).slice(-8)}`;
}

/** Makes some runs share their operations' ids, with any that they were joined to before. Gives them all, if that is new. */
export async function joinRuns(sql: Sql, ids: readonly number[], name?: string): Promise<number[]> {
  const runs = await sql.all<{ id: number; name: string; joined_as: string | null }>(
    "SELECT id, name, joined_as FROM runs WHERE id IN (?) OR joined_as IN (SELECT joined_as FROM runs WHERE id IN (?))",
    ids,
    ids,
  );
  if (runs.length < 2 || runs.every(({ joined_as }) => joined_as !== null && joined_as === runs[0]?.joined_as))
    return [];
  const all = runs.map(({ id }) => id);
  await sql.run(
    "UPDATE runs SET joined_as = ? WHERE id IN (?)",
    toColumn(name ?? joinedName(runs.map((run) => fromColumn(run.name)))),
    all,
  );
  return all;
}
