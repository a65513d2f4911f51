import type { Book } from "@haia-trace/book";

/** Start-up stays quick however long the run is. The book counts an older event once if it comes again. */
const RECALLED_RECEIPTS = 5000;

/** The ids of the events in a run's latest receipts. */
export function deliveredEventIds(book: Book, run: string): Promise<string[]> {
  return book.read(async (view) => {
    const ids: string[] = [];
    for await (const { receipt } of view.receipts({ run }, { newestFirst: true, limit: RECALLED_RECEIPTS })) {
      for (const { event_id } of receipt.events) ids.push(event_id);
    }
    return ids;
  });
}
