import { watch } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Book } from "@haia-trace/book";

/** Some file systems tell of no change, so the whole folder is listed this often while payments are made. */
const WATCH_MS = 60_000;
const RUN_FILE = /^[^.].*\.(?:ndjson|jsonl)$/i;

/** Keeps a book up to date with the run files of agents that are only traced, without listing them all each time. */
class FolderNews {
  readonly #book: Book;
  /** The files that changed since the last look. Undefined if nothing has watched them all that time. */
  #changed: Set<string> | undefined;
  #lastLook: Promise<unknown> = Promise.resolve();

  constructor(book: Book) {
    this.#book = book;
  }

  takeIn(): Promise<void> {
    const look = this.#lastLook.then(() => this.#look());
    this.#lastLook = look.catch(() => {
      this.#changed = undefined;
    });
    return look;
  }

  async #look(): Promise<void> {
    // A change is heard when the event loop next polls, which is sure to lie between two of these.
    await setImmediate();
    await setImmediate();
    const changed = this.#changed;
    if (!changed) {
      this.#watch();
      return this.#book.refresh();
    }
    const paths = [...changed];
    changed.clear();
    if (paths.length > 0) await this.#book.refresh(paths, { only: true });
  }

  #watch(): void {
    const folder = join(this.#book.folder, "events");
    const changed = new Set<string>();
    const lose = (): void => {
      if (this.#changed === changed) this.#changed = undefined;
    };
    try {
      const watcher = watch(folder, { persistent: false, signal: AbortSignal.timeout(WATCH_MS) }, (_change, name) => {
        if (name && RUN_FILE.test(name)) changed.add(join(folder, name));
        else watcher.close();
      });
      watcher.on("error", lose).on("close", lose);
      this.#changed = changed;
    } catch {
      // With no folder yet, or no watch to be had, each payment lists it.
    }
  }
}

const news = new WeakMap<Book, FolderNews>();

export function takeInNews(book: Book): Promise<void> {
  if (!news.has(book)) news.set(book, new FolderNews(book));
  return (news.get(book) as FolderNews).takeIn();
}
