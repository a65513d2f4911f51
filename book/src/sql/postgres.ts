import { TraceError } from "@haia-trace/core";
import { codeOf, messageOf } from "@haia-trace/core/errors";
import pg from "pg";
import type { Database, Sql } from "./database.js";
import { COLUMN_READERS, type ColumnTypes, startSession } from "./postgres-session.js";

const MOST_READERS = 8;
const CONNECT_TIMEOUT_MS = 30_000;
/** Any number that other users of the database are unlikely to pick: "haia" in ASCII. */
const WRITERS_LOCK = 0x68616961;

// Compiling a query takes longer than ours run.
const BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off";

// Read committed, so that the writer sees what was committed while it waited for the lock.
// The timeout frees the lock of a machine that vanished without closing its connection.
// A writer looks rows up by long lists of keys, for which the planner would scan whole tables.
const BEGIN_WRITE = `
  BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL enable_seqscan = off;
  SET LOCAL jit = off;
  SET LOCAL idle_in_transaction_session_timeout = '2min';
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
  SELECT pg_advisory_xact_lock(${WRITERS_LOCK})`;

const DEFINE_EXACT_SUM = `
  CREATE OR REPLACE FUNCTION exact_sum_step(total numeric, amount text) RETURNS numeric
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS 'BEGIN RETURN total + amount::numeric; END';
  CREATE OR REPLACE FUNCTION exact_sum_text(total numeric) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS 'SELECT trim_scale(total)::text';
  CREATE OR REPLACE AGGREGATE exact_sum(text) (
    SFUNC = exact_sum_step, STYPE = numeric, INITCOND = '0',
    COMBINEFUNC = numeric_add, FINALFUNC = exact_sum_text, PARALLEL = SAFE)`;

/** Connects to PostgreSQL 13 or later. A connection that breaks is replaced by the next transaction. */
export async function openPostgres(url: string): Promise<Database> {
  const label = labelOf(url);
  const readers = createPool(url, MOST_READERS);
  // The writer has a connection of its own, so that slow readers cannot keep it waiting.
  const writer = createPool(url, 1);
  const columnTypes: ColumnTypes = new Map();
  let lastWrite: Promise<unknown> = Promise.resolve();

  /** A server's or the network's fault is no bug of ours. A mistake in the SQL is. */
  function explain(error: unknown): unknown {
    const isOurs = error instanceof pg.DatabaseError && /^(22|23|42(?!501))/.test(error.code ?? "");
    if (isOurs) return error;
    return new TraceError("write_failed", `PostgreSQL at ${label}: ${messageOf(error) || codeOf(error)}`);
  }

  async function transact<Result>(pool: pg.Pool, begin: string, work: (sql: Sql) => Promise<Result>): Promise<Result> {
    const client = await beginOn(pool, begin).catch((error) => Promise.reject(explain(error)));
    const session = startSession(client, columnTypes, explain);
    let isReusable = true;
    try {
      const result = await work(session.sql);
      // After a failed statement, PostgreSQL answers COMMIT with a rollback and no error.
      const ending = await session.end("COMMIT");
      if (ending !== "COMMIT") throw new Error("the transaction was rolled back, because one of its statements failed");
      return result;
    } catch (error) {
      await session.end("ROLLBACK").catch(() => {
        isReusable = false;
      });
      throw error;
    } finally {
      client.release(!isReusable);
    }
  }

  const database: Database = {
    dialect: "postgres",
    label,
    read: (work) => transact(readers, BEGIN_READ, work),
    write(work) {
      const result = lastWrite.then(() => transact(writer, BEGIN_WRITE, work));
      lastWrite = result.catch(() => {});
      return result;
    },
    async close() {
      await lastWrite;
      await Promise.all([readers, writer].filter((pool) => !pool.ending).map((pool) => pool.end()));
    },
  };

  try {
    const missing = await database.read((sql) => sql.all("SELECT 1 WHERE to_regprocedure('exact_sum(text)') IS NULL"));
    if (missing.length > 0) await database.write((sql) => sql.script(DEFINE_EXACT_SUM));
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}

function createPool(url: string, max: number): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    max,
    fallback_application_name: "haia-trace",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    allowExitOnIdle: true,
    types: COLUMN_READERS,
  });
  // Unheard, a broken connection would end the process. The query that meets it reports it.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

/** Connections that were idle while the server restarted fail on first use, before anything has been done. */
async function beginOn(pool: pg.Pool, begin: string): Promise<pg.PoolClient> {
  for (let mayBeStale = pool.idleCount; ; mayBeStale--) {
    const client = await pool.connect();
    try {
      await client.query(begin);
      return client;
    } catch (error) {
      client.release(true);
      if (mayBeStale === 0) throw error;
    }
  }
}

function labelOf(text: string): string {
  // `user:password@/name?host=/socket` is PostgreSQL's form for a socket, though it is no URL.
  const withHost = text.replace("@/", "@localhost/");
  const url = URL.canParse(withHost) ? new URL(withHost) : undefined;
  // A bare / ? or # in a password turns its parts into the port and the path, which messages would then show.
  if (!url || `${url.pathname}${url.hash}${url.search.replace(/[?&]user=[^&]*/, "")}`.includes("@")) {
    const form = "postgres://USER:PASSWORD@HOST:PORT/NAME, with any / ? # or @ in the password percent-encoded";
    throw new TraceError("invalid_option", `the database's URL must have the form ${form}`);
  }
  return `${url.protocol}//${url.username && `${url.username}@`}${url.host}${url.pathname}`;
}
