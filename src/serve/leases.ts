import { randomUUID } from "node:crypto";
import type { Database, Sql } from "@haia-trace/book";

export const JOB_LEASE_PREFIX = "job:";
/** How long the others wait for a replica that died at its work. */
const LEASE_MS = 15_000;
const RENEW_MS = 3000;

/** How a turn ended, and how long every replica is to leave the work alone. */
export interface TurnEnd {
  restMs: number;
  succeeded: boolean;
}

/** Runs `work` if it is due and no other replica is at it. Its signal aborts if the lease cannot be kept. */
export async function takeTurn(
  database: Database,
  name: string,
  work: (leaseLost: AbortSignal) => Promise<TurnEnd>,
): Promise<void> {
  const holder = randomUUID();
  if (!(await claim(database, name, holder))) return;

  /** Whether the lease was still ours. */
  const holdFor = (ms: number, succeeded = false): Promise<boolean> =>
    database.write(async (sql) => {
      const now = await clockOf(database, sql);
      const update = `UPDATE serve_leases SET free_at = ?, succeeded_at = COALESCE(?, succeeded_at)
        WHERE name = ? AND holder = ? RETURNING name`;
      return (await sql.all(update, now + ms, succeeded ? now : null, name, holder)).length > 0;
    });

  const lost = new AbortController();
  let renewal: Promise<unknown> | undefined;
  async function renew(): Promise<void> {
    if (!(await holdFor(LEASE_MS).catch(() => false))) lost.abort();
    renewal = undefined;
  }
  const timer = setInterval(() => {
    renewal ??= renew();
  }, RENEW_MS);

  let end: TurnEnd = { restMs: 0, succeeded: false };
  try {
    end = await work(lost.signal);
  } finally {
    clearInterval(timer);
    await renewal;
    await holdFor(end.restMs, end.succeeded);
  }
}

/** For each job that ever succeeded, how many milliseconds ago it last did. */
export async function jobSuccessAges(database: Database, sql: Sql): Promise<{ name: string; age: number }[]> {
  const query = `SELECT substr(name, ${JOB_LEASE_PREFIX.length + 1}) AS name, ? - succeeded_at AS age FROM serve_leases
    WHERE name LIKE '${JOB_LEASE_PREFIX}%' AND succeeded_at IS NOT NULL`;
  return sql.all(query, await clockOf(database, sql));
}

async function claim(database: Database, name: string, holder: string): Promise<boolean> {
  async function isFree(sql: Sql): Promise<boolean> {
    const now = await clockOf(database, sql);
    return (await sql.all("SELECT name FROM serve_leases WHERE name = ? AND free_at > ?", name, now)).length === 0;
  }
  // Most looks find it taken, and need not wait for the writers' lock to learn that.
  if (!(await database.read(isFree))) return false;
  return database.write(async (sql) => {
    if (!(await isFree(sql))) return false;
    const row = [name, holder, (await clockOf(database, sql)) + LEASE_MS];
    const takeOver = "ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, free_at = excluded.free_at";
    await sql.insert("serve_leases", ["name", "holder", "free_at"], [row], takeOver);
    return true;
  });
}

/** The replicas' own clocks may disagree. */
async function clockOf({ dialect }: Database, sql: Sql): Promise<number> {
  if (dialect === "sqlite") return Date.now();
  const [row] = await sql.all<{ now: number }>("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint AS now");
  return row?.now as number;
}
