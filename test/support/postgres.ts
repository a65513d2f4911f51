import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

export const POSTGRES_PASSWORD = "pg-s3cret-word";

const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
const folders = [...versions.map((version) => join(DEBIAN, version, "bin")), ...(process.env.PATH ?? "").split(":")];
/** The folder of PostgreSQL's programs, if it is installed. */
export const POSTGRES_BIN = folders.find((folder) => existsSync(join(folder, "initdb")));

const named = new Set<string>();

/** Skips a test or suite that needs a program which is not installed, and says so. In CI it fails instead. */
export function skipWithout(program: string, isInstalled: unknown, context: { skip(): void }) {
  if (isInstalled) return;
  if (process.env.CI === "true") throw new Error(`${program} is not installed, and CI must not skip its tests`);
  if (!named.has(program)) console.warn(`\nSkipping the tests that need ${program}: it is not installed.`);
  named.add(program);
  context.skip();
}

/** Call it with the `this` of a test, or of a suite's `before`. */
export function needsPostgres(context: { skip(): void }) {
  skipWithout("PostgreSQL", POSTGRES_BIN, context);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A server of its own on loopback, which ends with this process. Only a benchmark needs `fsync`. */
export async function startPostgres({ fsync = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "haia-trace-postgres-"));
  const data = join(dir, "data");
  // PostgreSQL refuses to run as root.
  const idOfNobody = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;
  if (user) chownSync(dir, user.uid, user.gid);
  const options = { ...user, cwd: dir, env: { LC_ALL: "C" } };
  const run = (program: string, ...args: string[]) =>
    execFileSync(join(POSTGRES_BIN ?? "", program), ["-D", data, ...args], { ...options, stdio: "pipe" });

  writeFileSync(join(dir, "password"), POSTGRES_PASSWORD, { mode: 0o644 });
  // A collation that is not bytewise, as on most real servers.
  const collation = ["--locale-provider=icu", "--icu-locale=en-US"];
  run("initdb", "-U", "trace", "--pwfile=password", "--auth=password", "-E", "UTF8", "--no-sync", ...collation);
  const port = await freePort();
  const urlOf = (name: string) => `postgres://trace:${POSTGRES_PASSWORD}@127.0.0.1:${port}/${name}`;
  let isRunning = false;
  let databases = 0;

  async function administer(statement: string) {
    const client = new pg.Client(urlOf("postgres")).on("error", () => {});
    await client.connect();
    await client.query(statement).finally(() => client.end());
  }

  async function start() {
    const args = ["-D", data, "-h", "127.0.0.1", "-p", `${port}`, "-k", "", "-c", `fsync=${fsync}`, "-N", "300"];
    spawn(join(POSTGRES_BIN ?? "", "postgres"), args, { ...options, stdio: "ignore" }).unref();
    isRunning = true;
    for (let tries = 0; ; tries++) {
      try {
        return await administer("SELECT 1");
      } catch (error) {
        if (tries === 600) throw error;
        await sleep(50);
      }
    }
  }

  /** As in a crash: nothing is flushed, and the next start recovers from the log. */
  function stop() {
    if (isRunning && existsSync(join(data, "postmaster.pid"))) run("pg_ctl", "stop", "-m", "immediate");
    isRunning = false;
  }

  /** The URL of a new, empty database. */
  async function freshDatabase() {
    const name = `book_${++databases}`;
    await administer(`CREATE DATABASE ${name}`);
    return urlOf(name);
  }

  process.on("exit", () => {
    stop();
    rmSync(dir, { recursive: true, force: true });
  });
  await start();
  return { freshDatabase, stop, start };
}

let shared: ReturnType<typeof startPostgres> | undefined;

/** The one server that a test process shares. A test that stops it must start it again. */
export function sharedPostgres() {
  shared ??= startPostgres();
  return shared;
}

/** The URL of a new, empty database on the shared server. */
export async function freshDatabase() {
  return (await sharedPostgres()).freshDatabase();
}
