import { setImmediate } from "node:timers/promises";
import type { Book, BookWriter } from "@haia-trace/book";
import { codeOf } from "@haia-trace/core/errors";

interface Waiting<Batch, Result> {
  batch: Batch;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Keeps each transaction short, since other writers wait for it. */
const MOST_EVENTS_A_COMMIT = 4000;
const DATABASE_FAULT = /^(?:write_failed|book_unwritable|book_busy)$/;

/**
 * Lets the batches that arrive together share one transaction, and so one sync. The function that it gives resolves
 * once its batch is committed. `write` gives a result for each batch, and may be run again if its transaction is undone.
 */
export function createSharedCommits<Batch extends { events: readonly unknown[] }, Result>(
  book: Book,
  write: (writer: BookWriter, batches: Batch[]) => Promise<Result[]>,
): (batch: Batch) => Promise<Result> {
  const waiting: Waiting<Batch, Result>[] = [];
  let isDraining = false;

  async function drain(): Promise<void> {
    isDraining = true;
    while (waiting.length > 0) {
      // SQLite never yields by itself. This lets answers out, and more batches in.
      await setImmediate();
      let events = 0;
      const firstOver = waiting.findIndex(({ batch }) => {
        events += batch.events.length;
        return events > MOST_EVENTS_A_COMMIT;
      });
      await commit(waiting.splice(0, firstOver < 0 ? waiting.length : firstOver || 1));
    }
    isDraining = false;
  }

  async function commit(group: Waiting<Batch, Result>[]): Promise<void> {
    try {
      const batches = group.map(({ batch }) => batch);
      const results = await book.write((writer) => write(writer, batches));
      for (const [index, { resolve }] of group.entries()) resolve(results[index] as Result);
    } catch (error) {
      // Unless the database itself failed, one batch is to blame, and it must not take the others with it.
      if (group.length > 1 && !DATABASE_FAULT.test(codeOf(error) ?? "")) for (const one of group) await commit([one]);
      else for (const { reject } of group) reject(error);
    }
  }

  return (batch) =>
    new Promise((resolve, reject) => {
      waiting.push({ batch, resolve, reject });
      if (!isDraining) void drain();
    });
}
