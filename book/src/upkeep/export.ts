import { safeText } from "@haia-trace/core/text";
import type { OpenBook } from "../book.js";
import { BookError } from "../errors.js";
import { fromColumn, groupBy, pagesOf } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { fingerprintOf, unassignedEvents } from "../store/blocks.js";
import { Operations } from "../store/operations.js";

/** Takes one NDJSON file's lines. `run` is undefined for the whole book as one. */
export type ExportWriter = (run: string | undefined, lines: AsyncIterable<string>) => Promise<void>;

const PARTS_A_PAGE = 5000;

/** Writes every event back out, as one file or as a file for each run. A file holds an event once. */
export function exportEvents(book: OpenBook, byRun: boolean, write: ExportWriter): Promise<void> {
  return book.store.read(async (sql) => {
    const operations = await Operations.open(sql);
    const runs = await sql.all<{ id: number; name: string }>(
      "SELECT id, COALESCE(joined_as, name) AS name FROM runs WHERE EXISTS (SELECT 1 FROM blocks WHERE run = runs.id) ORDER BY id",
    );
    if (!byRun) await assertIdsAreDistinct(sql, operations);
    const parts = byRun
      ? groupBy(await sql.all<{ id: number; run: number }>("SELECT id, run FROM parts"), ({ run }) => run)
      : undefined;
    for (const [name, own] of byRun ? groupBy(runs, ({ name }) => fromColumn(name)) : [[undefined, runs] as const]) {
      const ids = own.map(({ id }) => id);
      const partIds = parts
        ? ids.flatMap((run) => parts.get(run) ?? [])
        : await sql.all<{ id: number }>("SELECT id FROM parts");
      await write(
        name,
        linesOf(
          sql,
          operations,
          ids,
          partIds.map(({ id }) => id),
        ),
      );
    }
  });
}

async function* linesOf(
  sql: Sql,
  operations: Operations,
  runs: readonly number[],
  partIds: number[],
): AsyncGenerator<string, void> {
  const wanted = new Set(runs);
  for (const page of pagesOf(
    partIds.sort((left, right) => left - right),
    PARTS_A_PAGE,
  )) {
    const own = (await operations.around(page)).map((parts) => parts.filter(({ run }) => wanted.has(run)));
    // An operation is written with its first part. Its events keep the order in which they came, by which a copy is known.
    for await (const { texts } of operations.read(own.filter(([first]) => first && first.id >= (page[0] as number)))) {
      yield `${[...texts.values()].join("\n")}\n`;
    }
  }
  const seen = new Set<number>();
  for await (const [event, text] of unassignedEvents(sql, runs)) {
    if (seen.size < seen.add(fingerprintOf(event)).size) yield `${text}\n`;
  }
}

/** In one file, two operations with one id would be read back as one. */
async function assertIdsAreDistinct(sql: Sql, operations: Operations): Promise<void> {
  const shared = await sql.all<{ id: number }>(
    "SELECT id FROM parts WHERE name IN (SELECT name FROM parts WHERE is_global = 0 GROUP BY name HAVING MIN(run) <> MAX(run)) ORDER BY name",
  );
  const firstParts = new Map<string, number>();
  for (const page of pagesOf(
    shared.map(({ id }) => id),
    PARTS_A_PAGE,
  )) {
    for (const [first] of await operations.around(page)) {
      if (!first) continue;
      if ((firstParts.get(first.name) ?? first.id) !== first.id) {
        const message = `several runs each have their own operation "${safeText(fromColumn(first.name))}", and one file would merge them`;
        throw new BookError("invalid_request", message, "Pass --out FOLDER, which gets a file for each run.");
      }
      firstParts.set(first.name, first.id);
    }
  }
}
