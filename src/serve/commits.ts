import { setImmediate } from "node:timers/promises";
import type { Book, BookWriter } from "@haia-trace/book";
import { codeOf } from "@haia-trace/core/errors";

/** Resolves once the work is committed and synced. The work may be run again, if its first transaction is undone. */
export type Commit = <Result>(events: number, work: (writer: BookWriter) => Promise<Result>) => Promise<Result>;

interface Waiting {
  events: number;
  work(writer: BookWriter): Promise<unknown>;
  resolve(result: never): void;
  reject(error: unknown): void;
}

/** Keeps each transaction short, since other writers wait for it. */
const MOST_EVENTS_A_COMMIT = 4000;
const DATABASE_FAULT = /^(?:write_failed|book_unwritable|book_busy)$/;

/** Lets the batches that arrive together share one transaction, and so one sync. */
export function createSharedCommits(book: Book): Commit {
  const waiting: Waiting[] = [];
  let isDraining = false;

  async function drain(): Promise<void> {
    isDraining = true;
    while (waiting.length > 0) {
      // SQLite never yields by itself. This lets answers out, and more batches in.
      await setImmediate();
      let events = 0;
      const firstOver = waiting.findIndex((batch) => {
        events += batch.events;
        return events > MOST_EVENTS_A_COMMIT;
      });
      await commit(waiting.splice(0, firstOver < 0 ? waiting.length : firstOver || 1));
    }
    isDraining = false;
  }

  async function commit(group: Waiting[]): Promise<void> {
    try {
      const results = await book.write(async (writer) => {
        const done: unknown[] = [];
        for (const { work } of group) done.push(await work(writer));
        return done;
      });
      for (const [index, { resolve }] of group.entries()) resolve(results[index] as never);
    } catch (error) {
      // Unless the database itself failed, one batch is to blame, and it must not take the others with it.
      if (group.length > 1 && !DATABASE_FAULT.test(codeOf(error) ?? ""))
        for (const batch of group) await commit([batch]);
      else for (const { reject } of group) reject(error);
    }
  }

  return (events, work) =>
    new Promise((resolve, reject) => {
      waiting.push({ events, work, resolve, reject });
      if (!isDraining) void drain();
    });
}
