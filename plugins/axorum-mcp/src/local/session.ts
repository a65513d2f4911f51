import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Book, BookView, Glossary } from "@haia-trace/book";
import type { EventWriter } from "@haia-trace/core";
import { messageOf } from "@haia-trace/core/adapter";
import { createRunEventWriter, type FileEventWriter, runIdFromPath } from "@haia-trace/core/file";
import { type BookFlags, eventsDir, openProjectBook, warn } from "@haia-trace/kit";
import type { Config } from "@oclif/core";
import { findIntent, type ListedIntent } from "../book/intents.js";
import { createLedgerClient, type LedgerClient, type LedgerClientOptions } from "../client/client.js";
import { LedgerError } from "../errors.js";

/** One command's hold on the trace folder. Nothing is opened or made until it is needed. */
export class Session {
  readonly #config: Config;
  readonly #flags: BookFlags;
  readonly #warned = new Set<string>();
  #run: FileEventWriter | undefined;
  #opening: Promise<Book | undefined> | undefined;

  constructor(config: Config, flags: BookFlags) {
    this.#config = config;
    this.#flags = flags;
  }

  get runPath(): string | undefined {
    return this.#run?.path;
  }

  /** A client that records into a run of the trace folder, and into the book. */
  client(options: LedgerClientOptions): LedgerClient {
    const onError = ({ message }: Error): void => {
      if (!this.#warned.has(message)) warn(message);
      this.#warned.add(message);
    };
    const writer: EventWriter = {
      write: (event) => {
        this.#run ??= createRunEventWriter(eventsDir(this.#flags.dir), { onError });
        return this.#run.write(event);
      },
      flush: async () => this.#run?.flush(),
      close: () => {},
    };
    const run = (): string | undefined => this.#run && runIdFromPath(this.#run.path);
    return createLedgerClient({ ...options, writer, run, book: (purpose) => this.#book(purpose, onError), onError });
  }

  /** Asks the book as it stands now. Undefined if nothing has been recorded. */
  async read<Answer>(ask: (view: BookView, glossary: Glossary) => Promise<Answer>): Promise<Answer | undefined> {
    try {
      const book = await this.#book("read");
      await book?.refresh();
      return await book?.read((view) => ask(view, book.glossary));
    } catch (cause) {
      throw new LedgerError("book_unreadable", messageOf(cause), { cause });
    }
  }

  /** It only adds to the ledger's answer, so a book that cannot be read gives nothing. */
  intent(transaction: string): Promise<ListedIntent | undefined> {
    return this.read((view) => findIntent(view, transaction)).catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.#run?.flush();
    this.#run?.close();
    const book = await this.#opening?.catch(() => undefined);
    await book?.close();
  }

  /** Undefined if nothing has been recorded and, to write, if nothing can be. */
  async #book(purpose: "read" | "write", onError?: (error: Error) => void): Promise<Book | undefined> {
    if (this.#opening) return this.#opening;
    const { dir, database } = this.#flags;
    const hasRecord = Boolean(database) || [eventsDir(dir), join(dir, "book")].some(existsSync);
    if (purpose === "read" && !hasRecord) return undefined;
    this.#opening = openProjectBook(this.#config, this.#flags).catch((error: Error) => {
      this.#opening = undefined;
      if (hasRecord) throw error;
      onError?.(error);
      return undefined;
    });
    return this.#opening;
  }
}

export async function withSession(
  config: Config,
  flags: BookFlags,
  work: (session: Session) => Promise<void>,
): Promise<void> {
  const session = new Session(config, flags);
  try {
    await work(session);
  } finally {
    await session.close();
  }
}
