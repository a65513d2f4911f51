import pg from "pg";
import type { Sql, SqlParameter, SqlValue } from "./database.js";

/** For each table, the type of each column. */
export type ColumnTypes = Map<string, Map<string, string>>;

export interface Session {
  sql: Sql;
  /** Gives the server's word for how the transaction ended. */
  end(command: "COMMIT" | "ROLLBACK"): Promise<string>;
}

const MOST_ROWS_A_STATEMENT = 5000;
/** Quoted text and comments come first, so that a `?` inside them is passed over. */
const PLACEHOLDERS = /'[^']*'|"[^"]*"|--.*|\bIN\s*\(\s*\?\s*\)|\?/gi;
const { INT8, NUMERIC, TEXT } = pg.types.builtins;

export const COLUMN_READERS = new pg.TypeOverrides();
COLUMN_READERS.setTypeParser(INT8, Number);
COLUMN_READERS.setTypeParser(NUMERIC, Number);
COLUMN_READERS.setTypeParser(TEXT, unescapeText);

/** The statements of one transaction. They run in the order in which they were asked for. */
export function startSession(client: pg.PoolClient, types: ColumnTypes, explain: (error: unknown) => unknown): Session {
  let last: Promise<unknown> = Promise.resolve();
  let hasEnded = false;

  function send(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    const result = last.then(() => client.query(text, values)).catch((error) => Promise.reject(explain(error)));
    last = result.catch(() => {});
    return result;
  }

  async function query(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    // The connection may be in another transaction by now.
    if (hasEnded) throw new Error("a statement was run after its transaction had ended");
    return send(text, values);
  }

  async function typesOf(table: string): Promise<Map<string, string>> {
    const known = types.get(table);
    if (known) return known;
    const { rows } = await query(
      "SELECT attname, format_type(atttypid, NULL) AS type FROM pg_attribute WHERE attrelid = $1::regclass",
      [table],
    );
    const found = new Map<string, string>(rows.map((row) => [row.attname, row.type]));
    types.set(table, found);
    return found;
  }

  const sql: Sql = {
    all: async (text, ...parameters) => (await query(numbered(text, parameters), parameters.map(encode))).rows,
    async run(text, ...parameters) {
      await sql.all(text, ...parameters);
    },
    async insert(table, columns, rows, onConflict = "") {
      if (rows.length === 0) return;
      const typeOf = await typesOf(table);
      // An array for each column is parsed and planned much faster than a parameter for each value.
      const arrays = columns.map((name, index) => `$${index + 1}::${typeOf.get(name.replaceAll('"', "")) ?? "text"}[]`);
      const text = `INSERT INTO ${table} (${columns.join()}) SELECT * FROM unnest(${arrays.join()}) ${onConflict}`;
      for (const part of statementsOf(rows, updatedKeyOf(columns, onConflict))) {
        await query(
          text,
          columns.map((_, index) => part.map((row) => encode(row[index] ?? null))),
        );
      }
    },
    async script(text) {
      types.clear();
      await query(text);
    },
  };

  return {
    sql,
    async end(command) {
      hasEnded = true;
      return (await send(command)).command;
    },
  };
}

function numbered(text: string, parameters: SqlParameter[]): string {
  let count = 0;
  return text.replace(PLACEHOLDERS, (match) => {
    if (/^['"-]/.test(match)) return match;
    const isList = Array.isArray(parameters[count++]);
    return isList ? `= ANY($${count})` : match.replace("?", () => `$${count}`);
  });
}

/** The positions of the columns on which an `ON CONFLICT ... DO UPDATE` clause meets a row. */
function updatedKeyOf(columns: readonly string[], onConflict: string): number[] {
  const names = /\(([^)]*)\)\s*DO UPDATE/i.exec(onConflict)?.[1]?.split(",") ?? [];
  return names.map((name) => columns.indexOf(name.trim()));
}

/** One statement may not update a row twice, so a key that comes again starts the next statement. */
function* statementsOf(rows: readonly (readonly SqlValue[])[], key: number[]): Generator<(readonly SqlValue[])[]> {
  let part: (readonly SqlValue[])[] = [];
  const seen = new Set<string>();
  for (const row of rows) {
    const id = key.length > 0 ? key.map((index) => row[index]).join() : undefined;
    if (part.length === MOST_ROWS_A_STATEMENT || (id !== undefined && seen.has(id))) {
      yield part;
      part = [];
      seen.clear();
    }
    part.push(row);
    if (id !== undefined) seen.add(id);
  }
  yield part;
}

function encode(value: SqlParameter): unknown {
  if (typeof value === "string") return escapeText(value);
  return Array.isArray(value) ? value.map(encode) : value;
}

/** PostgreSQL's text cannot hold a NUL, and another party's text may. This escape keeps the order of strings. */
function escapeText(text: string): string {
  if (!text.includes("\0") && !text.includes("\x01")) return text;
  return text.replaceAll("\x01", "\x01\x03").replaceAll("\0", "\x01\x02");
}

function unescapeText(text: string): string {
  return text.includes("\x01") ? text.replaceAll("\x01\x02", "\0").replaceAll("\x01\x03", "\x01") : text;
}
