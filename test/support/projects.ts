import { join } from "node:path";
import { type Book, openBook } from "haia-trace/book";
import { cli, cliJson } from "./cli.js";
import { ndjson } from "./events.js";
import { tempDir } from "./folders.js";
import { freshDatabase, needsPostgres } from "./postgres.js";

type Runs = Record<string, unknown[] | string | Uint8Array>;

/** A project folder whose `.trace/events` holds the given runs, and the binary run inside it. */
export function project(runs: Runs = {}, files = {}, database?: string) {
  const pathOf = (name: string) => `.trace/events/${name.includes(".") ? name : `${name}.ndjson`}`;
  const runFiles = Object.entries(runs).map(([name, run]) => [pathOf(name), Array.isArray(run) ? ndjson(run) : run]);
  const cwd = tempDir({ ...Object.fromEntries(runFiles), ...files });
  const [dir, env] = [join(cwd, ".trace"), database ? { HAIA_TRACE_DATABASE: database } : {}];
  return {
    cwd,
    env,
    bookPath: join(dir, "book/book.sqlite"),
    runPath: (name: string) => join(cwd, pathOf(name)),
    run: (...args: string[]) => cli(args, { cwd, env }),
    json: (...args: string[]) => cliJson(args, { cwd, env }),
    /** Opens the book in this process, as an app does. */
    async ask<Result>(question: (book: Book) => Promise<Result>) {
      const book = await openBook(database ?? dir, { dir });
      return question(book).finally(() => book.close());
    },
  };
}

export type Project = ReturnType<typeof project>;

/** Declares a suite twice: its projects keep their book in SQLite, and then in PostgreSQL. */
export function onBothDatabases(
  title: string,
  suite: (make: (runs?: Runs, files?: object) => Promise<Project>) => void,
) {
  describe(`${title} (SQLite)`, () => suite(async (runs, files) => project(runs, files)));
  describe(`${title} (PostgreSQL)`, () => {
    before(function () {
      needsPostgres(this);
    });
    suite(async (runs, files) => project(runs, files, await freshDatabase()));
  });
}

export function verdictsOf(receipts) {
  return receipts.map(({ operation, completeness }) => `${operation.operation_id} ${completeness}`);
}

export async function listed<Item>(items: AsyncIterable<Item>) {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
