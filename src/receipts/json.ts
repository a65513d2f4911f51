import type { BookView, Caveats, Page, ReceiptFilter } from "@haia-trace/book";
import { receiptsToShow, type Selection } from "./select.js";

/** The members of a JSON array, one a line, so that no list is ever held as text. */
export async function* jsonMembers<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  toJson: (item: Item) => string,
): AsyncGenerator<string, void> {
  let separator = "\n";
  for await (const item of items) {
    yield separator + toJson(item);
    separator = ",\n";
  }
}

/** The answer of `receipt show --json`. */
export async function* selectionJson(view: BookView, selection: Selection): AsyncGenerator<string, void> {
  yield `{"run":${JSON.stringify(selection.run)},"receipts":[`;
  yield* jsonMembers(receiptsToShow(view, selection), ({ json }) => json());
  yield ending(selection.caveats);
}

/** The answer of `receipt list --json`. */
export async function* listingJson(
  view: BookView,
  filter: ReceiptFilter,
  caveats: Caveats,
  page?: Page,
): AsyncGenerator<string, void> {
  yield '{"receipts":[';
  yield* jsonMembers(view.summaries(filter, page), JSON.stringify);
  yield ending(caveats);
}

/** `stale` is a documented key, and is empty because every command first takes in what is new. */
function ending({ unreadable, warnings }: Caveats): string {
  return `],${JSON.stringify({ unreadable, stale: [], warnings }).slice(1)}\n`;
}
