import type { Database } from "@haia-trace/book";
import { findLiveKey, type Grant } from "../keys/keys.js";
import { hashOf, newSecret } from "../keys/secrets.js";

/** A link is printed, so it may end up in a log. It works once, and not for long. */
export const LINK_MINUTES = 15;
export const SESSION_SECONDS: number = 7 * 24 * 3600;

export function createLinkToken(database: Database): Promise<string> {
  return store(database, "link", null, LINK_MINUTES * 60);
}

/** Whether the token was good. It is not, afterwards. */
export async function spendLinkToken(database: Database, token: string): Promise<boolean> {
  // Looked up first, so that a stranger's guesses never wait for the writers' lock.
  if (!(await find(database, "link", token))) return false;
  const spend = "DELETE FROM serve_sessions WHERE hash = ? RETURNING hash";
  return (await database.write((sql) => sql.all(spend, hashOf(token)))).length > 0;
}

/** Gives the browser's cookie. With no key, it has the rights of whoever started `serve`. */
export function createSession(database: Database, keyId: string | null): Promise<string> {
  return store(database, "browser", keyId, SESSION_SECONDS);
}

export async function grantOfSession(database: Database, cookie: string): Promise<Grant | undefined> {
  const session = await find(database, "browser", cookie);
  if (!session) return undefined;
  return session.key_id === null ? { scope: "admin", witness: false } : findLiveKey(database, "id", session.key_id);
}

async function store(database: Database, kind: string, keyId: string | null, seconds: number): Promise<string> {
  const secret = newSecret();
  const row = [hashOf(secret), kind, keyId, Date.now() + seconds * 1000];
  await database.write(async (sql) => {
    await sql.run("DELETE FROM serve_sessions WHERE expires_at <= ?", Date.now());
    await sql.insert("serve_sessions", ["hash", "kind", "key_id", "expires_at"], [row]);
  });
  return secret;
}

async function find(database: Database, kind: string, secret: string): Promise<{ key_id: string | null } | undefined> {
  const query = "SELECT key_id FROM serve_sessions WHERE hash = ? AND kind = ? AND expires_at > ?";
  return (await database.read((sql) => sql.all<{ key_id: string | null }>(query, hashOf(secret), kind, Date.now())))[0];
}
