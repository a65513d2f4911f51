import type { TraceEvent } from "haia-trace";
import { type Book, openBook } from "haia-trace/book";

export async function inBook<Result>(dir: string, work: (book: Book) => Promise<Result>) {
  const book = await openBook(dir);
  try {
    return await work(book);
  } finally {
    await book.close();
  }
}

export async function listOf<Item>(items: AsyncIterable<Item>) {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}

/** What reconcile has learned. */
export function chainEventsIn(dir: string): Promise<TraceEvent[]> {
  return inBook(dir, async (book) => {
    const events = (await listOf(book.receipts())).flatMap(({ receipt }) => receipt.events);
    const learned = events.filter(({ event_type }) => event_type.startsWith("chain."));
    return [...new Map(learned.map((event) => [event.event_id, event])).values()];
  });
}
