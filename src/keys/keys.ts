import { randomBytes } from "node:crypto";
import type { Database } from "@haia-trace/book";
import { CommandError } from "@haia-trace/kit/errors";
import type { Scope } from "./scopes.js";
import { hashOf, newSecret } from "./secrets.js";

/** What a key allows. */
export interface Grant {
  scope: Scope;
  /** It may send the events that make money `verified`. */
  witness: boolean;
}

export interface Key extends Grant {
  id: string;
  name: string | null;
  created_at: string;
  revoked_at: string | null;
}

interface KeyRow extends Pick<Key, "id" | "name" | "scope"> {
  witness: number;
  created_at: number;
  revoked_at: number | null;
}

/** The only time that the key itself is known. */
export async function createKey(
  database: Database,
  { scope, witness, name }: Grant & { name?: string },
): Promise<{ id: string; key: string }> {
  const id = randomBytes(6).toString("hex");
  const key = `htk_${id}_${newSecret()}`;
  const columns = ["id", "hash", "name", "scope", "witness", "created_at"];
  const row = [id, hashOf(key), name ?? null, scope, Number(witness), Date.now()];
  await database.write((sql) => sql.insert("serve_keys", columns, [row]));
  return { id, key };
}

export function listKeys(database: Database): Promise<Key[]> {
  return selectKeys(database, "ORDER BY created_at, id");
}

/** Asks the database every time, so that a revoked key stops working on every replica at once. */
export async function findLiveKey(database: Database, field: "id" | "hash", value: string): Promise<Key | undefined> {
  return (await selectKeys(database, `WHERE ${field} = ? AND revoked_at IS NULL`, value))[0];
}

/** Takes an id, or a leaked key itself. Revoking again changes nothing. */
export async function revokeKey(database: Database, idOrKey: string): Promise<Key> {
  const id = /^htk_([0-9a-f]+)_/.exec(idOrKey)?.[1] ?? idOrKey;
  await database.write((sql) =>
    sql.run("UPDATE serve_keys SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", Date.now(), id),
  );
  const [key] = await selectKeys(database, "WHERE id = ?", id);
  if (key) return key;
  throw new CommandError(`${database.label} has no key with that id`, {
    suggestion: "`haia-trace key list` shows the ids.",
  });
}

async function selectKeys(database: Database, clause: string, ...values: string[]): Promise<Key[]> {
  const query = `SELECT id, name, scope, witness, created_at, revoked_at FROM serve_keys ${clause}`;
  const rows = await database.read((sql) => sql.all<KeyRow>(query, ...values));
  return rows.map((row) => ({
    ...row,
    witness: row.witness === 1,
    created_at: new Date(row.created_at).toISOString(),
    revoked_at: row.revoked_at === null ? null : new Date(row.revoked_at).toISOString(),
  }));
}
