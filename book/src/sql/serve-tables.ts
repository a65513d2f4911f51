/** What the replicas of `serve` share. Times are epoch milliseconds, and secrets are kept only as hashes. */
export const SERVE_TABLES: string = `
  CREATE TABLE serve_keys (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    name TEXT,
    scope TEXT NOT NULL,
    witness INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
  );

  -- Sign-in links and signed-in browsers. A browser that signed in with a key lasts no longer than that key.
  CREATE TABLE serve_sessions (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    key_id TEXT,
    expires_at BIGINT NOT NULL
  );

  -- The first agent to use each run's name.
  CREATE TABLE serve_runs (
    run TEXT PRIMARY KEY,
    agent TEXT NOT NULL
  );

  -- Work that one replica does at a time.
  CREATE TABLE serve_leases (
    name TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    free_at BIGINT NOT NULL,
    succeeded_at BIGINT
  );

  -- The findings that were announced as open, and not yet as closed.
  CREATE TABLE serve_announced (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    line TEXT
  );

  -- The alerts that their endpoint has not yet taken.
  CREATE TABLE serve_outbox (
    place BIGINT PRIMARY KEY,
    id TEXT NOT NULL,
    body TEXT NOT NULL
  );
`;
