import { randomUUID } from "node:crypto";
import type { Book, BookWriter, Finding, Sql } from "@haia-trace/book";
import { type Announced, alertBody, lineOf, MOST_DESCRIBED } from "./message.js";

/** A storm that never settles is announced this often. */
const LONGEST_WAIT_MS = 60_000;

const OPEN = `FROM payment_findings f
  WHERE f.is_main = 1 AND NOT EXISTS (SELECT 1 FROM acknowledgements k WHERE k.finding = f.id)`;
const NEWLY_OPEN = `${OPEN} AND f.at <= ? AND NOT EXISTS (SELECT 1 FROM serve_announced a WHERE a.id = f.id)`;
const NEWLY_CLOSED = `FROM serve_announced a WHERE NOT EXISTS (SELECT 1 ${OPEN} AND f.id = a.id)`;

/**
 * Gives the function to call every so often. It puts what opened and closed into the outbox as one alert, but waits
 * while each look finds more than the last, so that a storm is one message.
 */
export function createAnnouncer(book: Book, graceMs: number): () => Promise<void> {
  let lastCount = 0;
  let waitingSince = 0;

  return async () => {
    const count = await book.read(({ sql }) => countNews(sql, Date.now() - graceMs));
    if (lastCount === 0) waitingSince = Date.now();
    const isGrowing = count > lastCount && Date.now() - waitingSince < LONGEST_WAIT_MS;
    lastCount = count;
    if (count === 0 || isGrowing) return;
    await book.write((writer) => announce(writer, Date.now() - graceMs));
    lastCount = 0;
  };
}

async function countNews(sql: Sql, raisedBy: number): Promise<number> {
  const query = `SELECT (SELECT count(*) ${NEWLY_OPEN}) + (SELECT count(*) ${NEWLY_CLOSED}) AS news`;
  return (await sql.all<{ news: number }>(query, raisedBy))[0]?.news ?? 0;
}

/** The alert and the note that it was made share a transaction, so a crash can neither lose nor double it. */
async function announce(writer: BookWriter, raisedBy: number): Promise<void> {
  const { sql } = writer;
  const opened = await sql.all<Announced>(`SELECT f.id, f.kind, NULL AS line ${NEWLY_OPEN}`, raisedBy);
  const closed = await sql.all<Announced>(`SELECT a.id, a.kind, a.line ${NEWLY_CLOSED}`);
  // Another replica was quicker.
  if (opened.length + closed.length === 0) return;

  const described: Finding[] = [];
  const ids = opened.map(({ id }) => id);
  if (ids.length > 0)
    for await (const finding of writer.findings({ ids }, { limit: MOST_DESCRIBED })) described.push(finding);
  const lines = new Map(described.map((finding) => [finding.id, lineOf(finding)]));
  const rows = opened.map(({ id, kind }) => [id, kind, lines.get(id) ?? null]);
  await sql.insert("serve_announced", ["id", "kind", "line"], rows);
  await sql.run(
    "DELETE FROM serve_announced WHERE id IN (?)",
    closed.map(({ id }) => id),
  );
  await sql.run(
    "INSERT INTO serve_outbox (place, id, body) VALUES ((SELECT COALESCE(max(place), 0) + 1 FROM serve_outbox), ?, ?)",
    `msg_${randomUUID().replaceAll("-", "")}`,
    alertBody({ opened, described, closed }),
  );
}
