import type { Book, BookView, BookWriter } from "@haia-trace/book";
import { createRecorder, type EventWriter, type Recorder, TraceError, type TraceEvent } from "@haia-trace/core";
import { createReporter, offerEvent } from "@haia-trace/core/adapter";
import type { Terms } from "../intent/terms.js";
import { toPlain } from "../redact.js";
import { AttemptLog } from "./attempt-log.js";
import type { Asking } from "./choose-id.js";
import type { Settings } from "./config.js";
import { EVENT_TYPES, type EventKind, INTENT_TEMPLATE } from "./event-types.js";

export interface RecordOptions {
  /**
   * Events go here, and earlier intents are looked up here, so that no process sends one twice. A function is called
   * only when the book is needed.
   */
  book?: Book | ((purpose: "read" | "write") => Promise<Book | undefined>);
  /** The name of the book's run that takes the events. */
  run?: () => string | undefined;
  /** Events go here too. With no book and no writer, nothing is recorded. */
  writer?: EventWriter;
  /** Events that other processes recorded, for a client with no book. It may give them all, or only the new ones. */
  history?: () => Iterable<TraceEvent>;
  /** Told of a fault in any of these. */
  onError?: (error: Error) => void;
}

/** Gives an attempt's first event, or nothing if it is too soon to begin. */
type Begin = (isInformed: boolean) => TraceEvent | undefined;

const LONGEST_SYNC_MS = 10_000;

/** Stores a client's events, and finds those of other processes. */
export class IntentRecords {
  readonly log: AttemptLog;
  readonly #options: RecordOptions;
  readonly #settings: Settings;
  readonly #recorder: Recorder = createRecorder({ adapter: "trace-axorum" });
  readonly #ownRun = `axorum-${Date.now()}`;
  readonly #report: (error: unknown) => void;

  constructor(settings: Settings, options: RecordOptions) {
    this.log = new AttemptLog(settings.agentUri);
    this.#options = options;
    this.#settings = settings;
    this.#report = createReporter(options.onError);
  }

  /** Makes an event and takes note of it, without storing it. */
  stamp(kind: EventKind, transaction: string, intent: Terms, fields: object): TraceEvent {
    const { agentUri: agent, baseUrl: ledger, isSandbox } = this.#settings;
    const common = { transaction, network: isSandbox ? "axorum-sandbox" : "axorum", ledger, agent, intent };
    const event = this.#recorder.event({
      event_type: EVENT_TYPES[kind],
      context_id: transaction,
      role: "agent",
      payload: toPlain({ ...common, ...fields }) as Record<string, unknown>,
    });
    this.log.observe(event);
    return event;
  }

  /** Says whether the writer or the book took the event. */
  async store(event: TraceEvent): Promise<boolean> {
    const isWritten = this.#write(event);
    const isBooked = await this.#withBook("write", (book) => book.write((writer) => this.#append(writer, event)));
    return isWritten || isBooked === true;
  }

  /**
   * Calls `begin` once, with the earlier attempts that bear on it in the log, and waits until its event is on disk. In
   * a book that is one transaction, so of two processes with one intent, the second sees the first.
   */
  async storeFirst(asking: Asking, begin: Begin): Promise<boolean> {
    this.catchUp();
    let begun: { event: TraceEvent | undefined; isWritten: boolean } | undefined;
    const beginOnce = (isInformed: boolean): NonNullable<typeof begun> => {
      if (begun) return begun;
      const event = begin(isInformed);
      begun = { event, isWritten: event !== undefined && this.#write(event) };
      return begun;
    };
    const isBooked = await this.#withBook("write", async (book) => {
      await book.refresh().catch(this.#report);
      return book.write(async (writer) => {
        await this.#loadRelated(writer, asking);
        const { event } = beginOnce(true);
        await this.#rememberUnheard(writer, asking);
        return event !== undefined && this.#append(writer, event);
      });
    });
    const { event, isWritten } = begun ?? beginOnce(isBooked === undefined || (await this.#canLoad(asking)));
    if (!event || isBooked) return isBooked === true;
    if (isWritten) await this.#sync(event);
    else if (this.#options.writer || this.#options.book) this.#report(notOnDisk(event, "recorded"));
    return isWritten;
  }

  catchUp(): void {
    try {
      for (const event of this.#options.history?.() ?? []) this.log.observe(event);
    } catch (error) {
      this.#report(error);
    }
  }

  /** Brings the log up to date on one id. */
  async load(transaction: string): Promise<void> {
    this.catchUp();
    await this.#withBook("read", async (book) => {
      await book.refresh().catch(this.#report);
      return book.read((view) => this.#loadIds(view, [transaction]));
    });
  }

  /** A book on a full or read-only disk can still say what was sent before. */
  async #canLoad(asking: Asking): Promise<boolean> {
    return (await this.#withBook("read", (book) => book.read((view) => this.#loadRelated(view, asking)))) !== false;
  }

  async #loadRelated(view: BookView, { intent, terms, askedAt }: Asking): Promise<void> {
    if (intent.transaction !== undefined) await this.#loadIds(view, [intent.transaction]);
    const ids = new Set(await view.recall<string[]>(this.#memoName(terms)));
    for (const { transaction } of this.log.unheardLike(terms, askedAt)) ids.add(transaction);
    if (intent.transaction === undefined && !intent.new) {
      for await (const { operation, money } of view.summaries({ template: INTENT_TEMPLATE, money: "unknown" })) {
        if (money?.amount === terms.amount) ids.add(operation);
      }
    }
    await this.#loadIds(view, ids);
  }

  async #loadIds(view: BookView, ids: Iterable<string>): Promise<void> {
    for (const operation of ids) {
      for await (const { receipt } of view.receipts({ operation, ownOnly: true, template: INTENT_TEMPLATE })) {
        for (const event of receipt.events) this.log.observe(event);
      }
    }
  }

  /** An intent that has posted is no longer `unknown`, yet its caller may not have heard. No filter finds those. */
  #rememberUnheard(writer: BookWriter, { terms, askedAt }: Asking): Promise<void> {
    const ids = this.log.unheardLike(terms, askedAt).map(({ transaction }) => transaction);
    return writer.remember(this.#memoName(terms), ids);
  }

  #memoName({ effect_hash }: Terms): string {
    return `axorum unheard ${this.#settings.agentUri} ${effect_hash}`;
  }

  /** Undefined if there is no book, and false after a fault. */
  async #withBook<Result>(
    purpose: "read" | "write",
    work: (book: Book) => Promise<Result>,
  ): Promise<Result | false | undefined> {
    const { book: source } = this.#options;
    try {
      const book = typeof source === "function" ? await source(purpose) : source;
      return book && (await work(book));
    } catch (error) {
      this.#report(error);
      return false;
    }
  }

  async #append(writer: BookWriter, event: TraceEvent): Promise<boolean> {
    const { rejections } = await writer.append(this.#options.run?.() ?? this.#ownRun, [event]);
    for (const { message } of rejections) this.#report(new TraceError("write_failed", message));
    return rejections.length === 0;
  }

  #write(event: TraceEvent): boolean {
    const { writer } = this.#options;
    return writer !== undefined && offerEvent(writer, event, this.#report);
  }

  /** A retry is safe only while someone has the id. But a disk that hangs must not stop a submission for ever. */
  async #sync(event: TraceEvent): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const expiry = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(notOnDisk(event, "synced")), Math.min(this.#settings.timeoutMs, LONGEST_SYNC_MS));
    });
    try {
      await Promise.race([this.#options.writer?.flush?.(), expiry]);
    } catch (error) {
      this.#report(error);
    } finally {
      clearTimeout(timer);
    }
  }
}

function notOnDisk({ context_id }: TraceEvent, step: "recorded" | "synced"): TraceError {
  const message = `${context_id} could not be ${step}. Keep this id: only a retry under it cannot pay twice`;
  return new TraceError("write_failed", message);
}
