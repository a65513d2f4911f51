export type SqlValue = string | number | Uint8Array | null;

/** A list stands for the members of `IN (?)`. */
export type SqlParameter = SqlValue | readonly string[] | readonly number[];

/** Runs SQL that both SQLite and PostgreSQL accept, with `?` for each parameter. Flags are 0 and 1. */
export interface Sql {
  all<Row>(text: string, ...parameters: SqlParameter[]): Promise<Row[]>;
  run(text: string, ...parameters: SqlParameter[]): Promise<void>;
  /** Adds rows, each with a value for each column. `onConflict` is an `ON CONFLICT` clause. */
  insert(
    table: string,
    columns: readonly string[],
    rows: readonly (readonly SqlValue[])[],
    onConflict?: string,
  ): Promise<void>;
  /** Runs several statements that have no parameters. `BIGINT` is 64 bits and `BYTEA` is bytes on either database. */
  script(text: string): Promise<void>;
}

/**
 * A database's driver. It defines the aggregate `exact_sum(text)`, which adds decimal strings without rounding, and it
 * gives every integer as a number.
 */
export interface Database {
  readonly dialect: "sqlite" | "postgres";
  /** Where it is, with no password. */
  readonly label: string;
  /** Sees the database as it stood at one moment, and blocks no writer. */
  read<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  /** One transaction, synced when it resolves. Writers take turns, across processes too. */
  write<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}
