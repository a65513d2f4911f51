import { closeSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout } from "node:timers/promises";
import { addDecimals, type Decimal, formatDecimal, messageOf, parseDecimal, ZERO } from "@haia-trace/core/adapter";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { BookError, bookDamaged } from "../errors.js";
import type { Database, Sql, SqlParameter, SqlValue } from "./database.js";

const ROWS_A_STATEMENT = 32;
const MOST_STATEMENTS_KEPT = 300;
const LONGEST_WAIT_MS = 10 * 60_000;
/** SQLite's primary result codes. */
const Code = { busy: 5, readOnly: 8, io: 10, corrupt: 11, full: 13, cannotOpen: 14, notADatabase: 26 } as const;

export function openSqlite(path: string): Database {
  // SQLite gives its journal the mode of this file. Closing a file drops the process's locks on it, hence "x".
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  const readers: Connection[] = [];
  let writer: Connection | undefined;
  let lastWrite: Promise<unknown> = Promise.resolve();
  let isClosed = false;

  return {
    dialect: "sqlite",
    label: path,
    async read(work) {
      const connection = readers.pop() ?? (await Connection.open(path));
      try {
        return await connection.transaction("BEGIN", work);
      } finally {
        if (isClosed) connection.close();
        else readers.push(connection);
      }
    },
    write(work) {
      const result = lastWrite.then(async () => {
        if (isClosed) throw new BookError("book_unwritable", `the book at ${path} is closed`, "Open it again.");
        writer ??= await Connection.open(path, "PRAGMA synchronous = FULL; PRAGMA cache_size = -40000");
        return writer.transaction("BEGIN IMMEDIATE", work);
      });
      lastWrite = result.catch(() => {});
      return result;
    },
    async close() {
      await lastWrite;
      isClosed = true;
      for (const connection of readers.splice(0)) connection.close();
      // The driver frees a connection only when its statements are collected, and would leave the journal until then.
      await writer?.script("PRAGMA wal_checkpoint(TRUNCATE)").catch(() => {});
      writer?.close();
      writer = undefined;
    },
  };
}

class Connection implements Sql {
  readonly #path: string;
  readonly #native: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  static async open(path: string, settings = ""): Promise<Connection> {
    const connection = new Connection(path);
    await connection.#whenFree(
      `PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8000000; ${settings}`,
    );
    return connection;
  }

  private constructor(path: string) {
    this.#path = path;
    // The package's CommonJS build loads in half the time.
    const { DatabaseSync }: typeof import("@photostructure/sqlite") = createRequire(import.meta.url)(
      "@photostructure/sqlite",
    );
    this.#native = this.#attempt(() => new DatabaseSync(path, { timeout: 20 }));
    // The driver keeps an aggregate's state as an SQL value, so that is a place in this list.
    const sums: Decimal[] = [];
    this.#native.aggregate("exact_sum", {
      start: -1,
      step(place: number, amount: string | null) {
        const at = place < 0 ? sums.push(ZERO) - 1 : place;
        sums[at] = addDecimals(sums[at] as Decimal, parseDecimal(amount) ?? ZERO);
        return at;
      },
      result(place: number) {
        const sum = sums[place] ?? ZERO;
        if (place === sums.length - 1) sums.pop();
        return formatDecimal(sum);
      },
    });
  }

  async transaction<Result>(begin: string, work: (sql: Sql) => Promise<Result>): Promise<Result> {
    await this.#whenFree(begin);
    try {
      const result = await work(this);
      await this.script("COMMIT");
      return result;
    } finally {
      if (this.#native.isTransaction) this.#native.exec("ROLLBACK");
    }
  }

  async all<Row>(text: string, ...parameters: SqlParameter[]): Promise<Row[]> {
    let at = 0;
    const expanded = text.replaceAll("?", () =>
      Array.isArray(parameters[at++]) ? "SELECT value FROM json_each(?)" : "?",
    );
    const values = parameters.map((value) => (Array.isArray(value) ? JSON.stringify(value) : value));
    return this.#attempt(() => this.#prepared(expanded).all(...values));
  }

  async run(text: string, ...parameters: SqlParameter[]): Promise<void> {
    await this.all(text, ...parameters);
  }

  async insert(
    table: string,
    columns: readonly string[],
    rows: readonly (readonly SqlValue[])[],
    onConflict = "",
  ): Promise<void> {
    if (rows.length === 0) return;
    // An error ends the transaction anyway, and without "OR FAIL" each statement would keep a journal to undo itself.
    const row = `(${columns.map(() => "?").join()})`;
    const statementFor = (count: number): StatementSyncInstance =>
      this.#prepared(
        `INSERT OR FAIL INTO ${table} (${columns.join()}) VALUES ${Array(count).fill(row).join()} ${onConflict}`,
      );
    this.#attempt(() => {
      let at = 0;
      // Each call into the driver has a fixed cost, so rows go in by the dozens.
      for (const count of [ROWS_A_STATEMENT, 1]) {
        const statement = at + count <= rows.length ? statementFor(count) : undefined;
        for (; statement && at + count <= rows.length; at += count) {
          statement.run(...([] as SqlValue[]).concat(...rows.slice(at, at + count)));
        }
      }
    });
  }

  async script(text: string): Promise<void> {
    this.#attempt(() => this.#native.exec(text));
  }

  close(): void {
    this.#native.close();
  }

  #prepared(text: string): StatementSyncInstance {
    if (this.#statements.size > MOST_STATEMENTS_KEPT) this.#statements.clear();
    const statement = this.#statements.get(text) ?? this.#native.prepare(text);
    this.#statements.set(text, statement);
    return statement;
  }

  /** SQLite's own wait for another writer would block the event loop. */
  async #whenFree(text: string): Promise<void> {
    for (const deadline = Date.now() + LONGEST_WAIT_MS; ; await setTimeout(2 + Math.random() * 10)) {
      try {
        return await this.script(text);
      } catch (error) {
        if ((error as BookError).code !== "book_busy" || Date.now() > deadline) throw error;
      }
    }
  }

  #attempt<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (cause) {
      throw explained(cause, this.#path);
    }
  }
}

function explained(cause: unknown, path: string): unknown {
  const { errcode, sqliteCode } = cause as { errcode?: number; sqliteCode?: number };
  switch ((errcode ?? sqliteCode ?? 0) & 0xff) {
    case Code.busy:
      return new BookError(
        "book_busy",
        `another process is keeping the book at ${path} locked`,
        "Let it finish, and try again.",
      );
    case Code.corrupt:
    case Code.notADatabase:
      return bookDamaged(path, messageOf(cause), cause);
    case Code.readOnly:
    case Code.io:
    case Code.full:
    case Code.cannotOpen:
      return new BookError(
        "book_unwritable",
        `the book at ${path} cannot be written: ${messageOf(cause)}`,
        "Free some disk space or check the permissions, and try again. The book is as it was.",
        { cause },
      );
    default:
      return cause;
  }
}
