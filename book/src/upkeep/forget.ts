import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { OpenBook } from "../book.js";
import { NOTHING_READ, readFileStates, saveFileState } from "../intake/file-state.js";
import { pagesOf } from "../keys.js";
import { retryUnreadable } from "../store/rule-book.js";
import { EVENTS_FOLDER, runsCalled } from "../store/runs.js";
import { tallyOf } from "../store/tallies.js";
import { Update } from "../store/update.js";

export interface Forgotten {
  events: number;
  /** Its files that are still in the trace folder. They are left alone until they change or are built by name. */
  files: string[];
}

const TABLES_BY_RUN = [
  "parts",
  "blocks",
  "superseded",
  "appended",
  "challenges",
  "acknowledgements",
  "run_templates",
  "files",
];

/** Drops a run's events. An operation that other runs also hold is judged again without them. */
export function forgetRun(book: OpenBook, name: string): Promise<Forgotten> {
  book.assertWritable();
  return book.store.write(async (sql, rules) => {
    const runs = await runsCalled(sql, name);
    const events = (await tallyOf(sql, runs)).get("events");
    const update = await Update.begin(sql, rules);
    const parts = await sql.all<{ id: number }>("SELECT id FROM parts WHERE run IN (?)", runs);
    for (const page of pagesOf(
      parts.map(({ id }) => id),
      2000,
    )) {
      const related = (await update.operations.around(page)).flat();
      await update.payments.replace(
        await update.payments.sides.where(
          "operation IN (?)",
          related.map(({ id }) => id),
        ),
        [],
      );
      await update.rejudge(
        "SELECT id FROM parts WHERE id IN (?)",
        related.filter(({ run }) => !runs.includes(run)).map(({ id }) => id),
      );
    }

    const files = await readFileStates(sql, "run IN (?)", runs);
    const staying = files.filter(({ path }) => dirname(path) === EVENTS_FOLDER && existsSync(join(book.folder, path)));
    for (const table of TABLES_BY_RUN) await sql.run(`DELETE FROM ${table} WHERE run IN (?)`, runs);
    for (const file of staying)
      await saveFileState(sql, { ...file, progress: NOTHING_READ, notes: { isForgotten: true } });
    await update.finish();
    await sql.run("DELETE FROM tallies WHERE runs IN (?)", runs.map(String));
    await sql.run("UPDATE runs SET joined_as = NULL WHERE id IN (?)", runs);
    await sql.run("DELETE FROM runs WHERE id IN (?) AND NOT EXISTS (SELECT 1 FROM files WHERE run = runs.id)", runs);
    await retryUnreadable(sql);
    return { events, files: staying.map(({ path }) => join(book.folder, path)) };
  });
}
