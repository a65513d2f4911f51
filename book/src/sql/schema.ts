import { BookError } from "../errors.js";
import type { Database, Sql } from "./database.js";
import { SERVE_TABLES } from "./serve-tables.js";

/** The few words in which the two databases differ. */
export interface Dialect {
  id: string;
  /** Text that sorts by its bytes. */
  sorted: string;
  /** Keeps a table's rows in the order of its key. */
  clustered: string;
  time(milliseconds: string): string;
  wholeUnits(amount: string, decimals: string): string;
}

const DIALECTS: Record<Database["dialect"], Dialect> = {
  sqlite: {
    id: "INTEGER PRIMARY KEY",
    sorted: "TEXT",
    clustered: "WITHOUT ROWID",
    time: (milliseconds) => `strftime('%Y-%m-%dT%H:%M:%fZ', ${milliseconds} / 1000.0, 'unixepoch')`,
    wholeUnits: (amount, decimals) => `CAST(${amount} || 'e-' || ${decimals} AS REAL)`,
  },
  postgres: {
    id: "BIGINT PRIMARY KEY",
    sorted: 'TEXT COLLATE "C"',
    clustered: "",
    time: (milliseconds) => `to_timestamp(${milliseconds} / 1000.0)`,
    wholeUnits: (amount, decimals) => `CAST(${amount} || 'e-' || ${decimals} AS NUMERIC)`,
  },
};

/** docs/book.md says what each table holds. Times are epoch milliseconds, and amounts are decimal text. */
const firstSchema = ({ id, sorted, clustered, time, wholeUnits }: Dialect): string => `
  CREATE TABLE templates (id ${id}, entry TEXT NOT NULL);
  CREATE TABLE vocabularies (pack TEXT PRIMARY KEY, entries TEXT NOT NULL);

  CREATE TABLE runs (id ${id}, name TEXT NOT NULL UNIQUE, folder TEXT, stem TEXT, started_at BIGINT NOT NULL, joined_as TEXT);
  CREATE INDEX runs_by_stem ON runs (stem);
  CREATE INDEX runs_by_join ON runs (joined_as) WHERE joined_as IS NOT NULL;
  CREATE TABLE run_templates (run BIGINT, template BIGINT, PRIMARY KEY (run, template));
  CREATE TABLE files (id ${id}, run BIGINT NOT NULL, path TEXT NOT NULL, stamp TEXT NOT NULL, progress TEXT NOT NULL, notes TEXT);
  CREATE INDEX files_by_run ON files (run);

  CREATE TABLE blocks (
    id ${id}, run BIGINT NOT NULL, file BIGINT, unassigned BIGINT NOT NULL, crc BIGINT NOT NULL,
    id_hashes BYTEA NOT NULL, lines BYTEA NOT NULL, events BYTEA NOT NULL);
  CREATE INDEX blocks_by_run ON blocks (run, id);
  CREATE TABLE parts (
    id ${id}, name ${sorted} NOT NULL, run BIGINT NOT NULL, is_global INTEGER NOT NULL, opening BIGINT NOT NULL, places TEXT NOT NULL);
  CREATE INDEX parts_by_name ON parts (name, run);
  CREATE INDEX parts_by_opening ON parts (opening) WHERE is_global = 0;
  CREATE TABLE superseded (fingerprint BIGINT PRIMARY KEY, run BIGINT NOT NULL);
  CREATE TABLE appended (run BIGINT, fingerprint BIGINT, PRIMARY KEY (run, fingerprint)) ${clustered};
  CREATE TABLE challenges (
    at BIGINT, event BIGINT, run BIGINT, resource TEXT, is_answer INTEGER NOT NULL, PRIMARY KEY (at, event, run)) ${clustered};
  CREATE TABLE acknowledgements (finding TEXT, run BIGINT, at BIGINT NOT NULL, note TEXT, PRIMARY KEY (finding, run));

  CREATE TABLE terms (
    id ${id}, hash BIGINT NOT NULL, spelling TEXT NOT NULL, template TEXT NOT NULL,
    asset TEXT, asset_key TEXT, network TEXT, symbol TEXT, decimals INTEGER, test INTEGER NOT NULL,
    payer TEXT, payer_key TEXT, payee TEXT, payee_key TEXT, host TEXT, tags TEXT);
  CREATE INDEX terms_by_hash ON terms (hash);
  CREATE TABLE tags (terms BIGINT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL);
  CREATE INDEX tags_by_terms ON tags (terms);

  CREATE TABLE receipts (
    id ${id}, operation BIGINT NOT NULL, payment BIGINT NOT NULL, template BIGINT, terms BIGINT NOT NULL,
    name TEXT NOT NULL, runs TEXT NOT NULL, is_full INTEGER NOT NULL, is_loose INTEGER NOT NULL, is_named INTEGER NOT NULL,
    started_at BIGINT NOT NULL, ended_at BIGINT NOT NULL, seq BIGINT NOT NULL,
    state TEXT, verified INTEGER NOT NULL, amount TEXT, reference TEXT, resource TEXT, payment_id TEXT, notes TEXT,
    payment_key BIGINT, reference_key BIGINT, whole_key BIGINT, purchase_key BIGINT, repeat_key BIGINT, served_at BIGINT);
  CREATE INDEX receipts_by_operation ON receipts (operation);
  CREATE INDEX receipts_by_payment ON receipts (payment);
  CREATE INDEX receipts_by_payment_key ON receipts (payment_key) WHERE payment_key IS NOT NULL;
  CREATE INDEX receipts_by_reference ON receipts (reference_key) WHERE reference_key IS NOT NULL;
  CREATE INDEX receipts_by_whole ON receipts (whole_key) WHERE whole_key IS NOT NULL;
  CREATE INDEX receipts_by_purchase ON receipts (purchase_key) WHERE purchase_key IS NOT NULL;
  CREATE INDEX receipts_by_repeat ON receipts (repeat_key, started_at) WHERE repeat_key IS NOT NULL;
  CREATE INDEX receipts_loose ON receipts (terms) WHERE is_loose = 1;
  CREATE INDEX receipts_without_money ON receipts (started_at) WHERE state IS NULL;
  CREATE TABLE run_receipts (run BIGINT, urgency INTEGER, receipt BIGINT, PRIMARY KEY (run, urgency, receipt)) ${clustered};
  CREATE TABLE tallies (runs TEXT NOT NULL, hash BIGINT PRIMARY KEY, tally TEXT NOT NULL);

  CREATE TABLE movements (
    payment BIGINT, position INTEGER, receipt BIGINT NOT NULL, at BIGINT NOT NULL, terms BIGINT NOT NULL,
    direction TEXT NOT NULL, state TEXT NOT NULL, verified INTEGER NOT NULL, amount TEXT, reference TEXT,
    PRIMARY KEY (payment, position)) ${clustered};
  CREATE INDEX movements_by_time ON movements (at);
  CREATE TABLE hourly_totals (
    at BIGINT, terms BIGINT, direction TEXT, state TEXT,
    payments BIGINT NOT NULL, count BIGINT NOT NULL, verified BIGINT NOT NULL, without_amount BIGINT NOT NULL, amount TEXT NOT NULL,
    PRIMARY KEY (at, terms, direction, state)) ${clustered};
  CREATE TABLE payment_findings (
    payment BIGINT, id TEXT, kind TEXT NOT NULL, is_main INTEGER NOT NULL, is_repeat INTEGER NOT NULL,
    rank INTEGER NOT NULL, at BIGINT NOT NULL, test INTEGER NOT NULL, receipt BIGINT,
    reason TEXT NOT NULL, detail TEXT NOT NULL, next_step TEXT NOT NULL, PRIMARY KEY (payment, id));
  CREATE INDEX payment_findings_by_id ON payment_findings (id);

  CREATE VIEW payments AS
    SELECT m.payment, ${time("m.at")} AS at, NULLIF(m.direction, '') AS direction, m.state, m.verified, t.test,
      m.amount, ${wholeUnits("m.amount", "t.decimals")} AS whole_units, t.symbol, t.asset, t.network,
      t.payer, t.payee, t.host, r.resource, COALESCE(m.reference, r.reference) AS reference,
      r.payment_id, r.name AS operation, t.template, t.tags
    FROM movements m JOIN terms t ON t.id = m.terms JOIN receipts r ON r.id = m.receipt;
  CREATE VIEW findings AS
    SELECT f.id, f.kind, f.reason, f.detail, f.next_step, ${time("f.at")} AS at, NULLIF(f.payment, 0) AS payment,
      f.test,
      CASE WHEN EXISTS (SELECT 1 FROM acknowledgements a WHERE a.finding = f.id) THEN 0 ELSE 1 END AS is_open
    FROM payment_findings f WHERE f.is_main = 1;
`;

/** A book of format N has had the first N of these. One that has been released never changes. */
const MIGRATIONS: readonly ((dialect: Dialect) => string)[] = [(dialect) => firstSchema(dialect) + SERVE_TABLES];

export async function migrate(database: Database): Promise<void> {
  if ((await database.read((sql) => formatOf(sql, database))) === MIGRATIONS.length) return;
  await database.write(async (sql) => {
    await sql.script("CREATE TABLE IF NOT EXISTS memory (name TEXT PRIMARY KEY, value TEXT NOT NULL)");
    const due = MIGRATIONS.slice(await formatOf(sql, database));
    for (const migration of due) await sql.script(migration(DIALECTS[database.dialect]));
    await remember(sql, "book.format", MIGRATIONS.length);
  });
}

async function formatOf(sql: Sql, { dialect, label }: Database): Promise<number> {
  const tables = await sql.all(
    dialect === "sqlite"
      ? "SELECT 1 FROM sqlite_schema WHERE name = 'memory'"
      : "SELECT 1 WHERE to_regclass('memory') IS NOT NULL",
  );
  const format = tables.length > 0 ? ((await recall<number>(sql, "book.format")) ?? 0) : 0;
  if (format <= MIGRATIONS.length) return format;
  throw new BookError(
    "book_too_new",
    `the book at ${label} is in format ${format}, and this haia-trace reads up to ${MIGRATIONS.length}`,
    "Upgrade haia-trace.",
  );
}

export async function recall<Value>(sql: Sql, name: string): Promise<Value | undefined> {
  const [row] = await sql.all<{ value: string }>("SELECT value FROM memory WHERE name = ?", name);
  return row && JSON.parse(row.value);
}

export function remember(sql: Sql, name: string, value: unknown): Promise<void> {
  if (value === undefined) return sql.run("DELETE FROM memory WHERE name = ?", name);
  const replace = "ON CONFLICT (name) DO UPDATE SET value = excluded.value";
  return sql.insert("memory", ["name", "value"], [[name, JSON.stringify(value)]], replace);
}

/** Writers take turns, so one can number its own rows. */
export async function nextId(sql: Sql, table: string): Promise<number> {
  const [row] = await sql.all<{ last: number | null }>(`SELECT MAX(id) AS last FROM ${table}`);
  return (row?.last ?? 0) + 1;
}
