import { accessSync, chmodSync, constants, copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makePrivateFolder } from "@haia-trace/core/file";
import { BookError } from "./errors.js";
import { stampOf } from "./intake/run-file.js";
import type { Database } from "./sql/database.js";
import { openSqlite } from "./sql/sqlite.js";

export interface Location {
  /** The trace folder. */
  folder: string;
  /** A PostgreSQL URL. Without one, the book is an SQLite file in the trace folder. */
  database?: string;
  /** Leave no trace folder behind where there was none. */
  onlyReads?: boolean;
}

const FILE = "book.sqlite";
const MOST_COPY_ATTEMPTS = 5;

/** `isScratch`: the trace folder cannot be written, so this is a copy that goes away when it is closed. */
export async function openDatabase({
  folder,
  database: url,
  onlyReads,
}: Location): Promise<{ database: Database; isScratch: boolean }> {
  if (url !== undefined) {
    if (!/^postgres(?:ql)?:\/\//i.test(url)) {
      throw new BookError(
        "invalid_request",
        "the database is not a PostgreSQL URL",
        "Give one such as postgres://user@host/name.",
      );
    }
    const { openPostgres } = await import("./sql/postgres.js");
    return { database: await openPostgres(url), isScratch: false };
  }
  const home = join(folder, "book");
  const path = join(home, FILE);
  const nearest = [path, home, folder].filter(existsSync).slice(0, 2);
  if (nearest.length === 0 ? !onlyReads : (nearest[0] === path ? nearest : nearest.slice(0, 1)).every(isWritable)) {
    makePrivateFolder(home);
    return { database: openSqlite(path), isScratch: false };
  }
  // A book that cannot be read must not look like an empty one.
  if (existsSync(home)) accessSync(home, constants.R_OK | constants.X_OK);
  const scratch = mkdtempSync(join(tmpdir(), "haia-trace-"));
  const remove = (): void => rmSync(scratch, { recursive: true, force: true });
  process.once("exit", remove);
  if (existsSync(path)) copyBook(path, join(scratch, FILE));
  const copy = openSqlite(join(scratch, FILE));
  const close = (): Promise<void> => copy.close().finally(() => process.off("exit", remove) && remove());
  return { database: { ...copy, close }, isScratch: true };
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The journal alone may grow meanwhile. If the main file changes, the two copies may not belong together. */
function copyBook(from: string, to: string): void {
  for (let attempt = 0; attempt < MOST_COPY_ATTEMPTS; attempt++) {
    const before = stampOf(statSync(from));
    for (const suffix of ["", "-wal"]) {
      rmSync(to + suffix, { force: true });
      if (!existsSync(from + suffix)) continue;
      copyFileSync(from + suffix, to + suffix, constants.COPYFILE_FICLONE);
      chmodSync(to + suffix, 0o600);
    }
    if (stampOf(statSync(from)) === before) return;
  }
  throw new BookError(
    "book_busy",
    `the book at ${from} kept changing while it was copied`,
    "Try again, or read it as its owner.",
  );
}
