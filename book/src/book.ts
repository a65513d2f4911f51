import type { Book, BookView, BookWriter, Glossary, RefreshOptions } from "./contract.js";
import { BookError } from "./errors.js";
import { FolderIntake, type IntakeOptions } from "./intake/folder.js";
import { takeInOldStore } from "./intake/format-1.js";
import { type Location, openDatabase } from "./location.js";
import { createView } from "./query/view.js";
import type { Database } from "./sql/database.js";
import { migrate } from "./sql/schema.js";
import { adoptOffer, namedFiles, type RuleSource, ruleStateOf } from "./store/rule-book.js";
import { Store } from "./store/store.js";
import { createWriter } from "./writer.js";

export interface BookSettings extends Location {
  rules: RuleSource;
  /** With `manual`, questions do not refresh the book. */
  refresh?: "always" | "manual";
}

export class OpenBook implements Book {
  readonly store: Store;
  readonly #settings: BookSettings;
  readonly #isScratch: boolean;
  readonly #intake: FolderIntake;
  #adopted = "";
  #lastRefresh: Promise<unknown> = Promise.resolve();

  /** It brings the book's rules up to date, and takes in no run yet. */
  static async open(settings: BookSettings): Promise<OpenBook> {
    const { database, isScratch } = await openDatabase(settings);
    try {
      await migrate(database);
      const book = new OpenBook(new Store(database, settings.folder), settings, isScratch);
      await book.adoptRules();
      return book;
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  private constructor(store: Store, settings: BookSettings, isScratch: boolean) {
    this.store = store;
    this.#settings = settings;
    this.#isScratch = isScratch;
    this.#intake = new FolderIntake(store);
  }

  get folder(): string {
    return this.store.folder;
  }

  get database(): Database {
    return this.store.database;
  }

  get glossary(): Glossary {
    return this.store.rules.glossary;
  }

  readonly totals: Book["totals"] = (filter, by) => this.#ask((view) => view.totals(filter, by));
  readonly extent: Book["extent"] = (filter) => this.#ask((view) => view.extent(filter));
  readonly findingCounts: Book["findingCounts"] = (filter) => this.#ask((view) => view.findingCounts(filter));
  readonly operationIds: Book["operationIds"] = (prefix, most) => this.#ask((view) => view.operationIds(prefix, most));
  readonly challenges: Book["challenges"] = (filter) => this.#ask((view) => view.challenges(filter));
  readonly knownValues: Book["knownValues"] = (field) => this.#ask((view) => view.knownValues(field));
  readonly caveats: Book["caveats"] = (run) => this.#ask((view) => view.caveats(run));
  readonly latestRun: Book["latestRun"] = () => this.#ask((view) => view.latestRun());
  readonly eventCount: Book["eventCount"] = () => this.#ask((view) => view.eventCount());
  readonly recall: Book["recall"] = (name) => this.read((view) => view.recall(name));
  readonly payments: Book["payments"] = (filter, page) => this.#stream((view) => view.payments(filter, page));
  readonly findings: Book["findings"] = (filter, page) => this.#stream((view) => view.findings(filter, page));
  readonly summaries: Book["summaries"] = (filter, page) => this.#stream((view) => view.summaries(filter, page));
  readonly receipts: Book["receipts"] = (filter, page) => this.#stream((view) => view.receipts(filter, page));
  readonly append: Book["append"] = (run, events) => this.write((writer) => writer.append(run, events));

  refresh(paths?: readonly string[], options?: RefreshOptions): Promise<void> {
    return this.takeIn({ ...options, paths });
  }

  takeIn(options: IntakeOptions): Promise<void> {
    const done = this.#lastRefresh.then(async () => {
      await this.adoptRules();
      await this.#intake.refresh(options);
      await takeInOldStore(this.store);
    });
    this.#lastRefresh = done.catch(() => {});
    return done;
  }

  read<Result>(work: (view: BookView) => Promise<Result>): Promise<Result> {
    return this.store.read((sql, rules) => work(createView({ sql, rules, folder: this.folder })));
  }

  async write<Result>(work: (writer: BookWriter) => Promise<Result>): Promise<Result> {
    this.assertWritable();
    return this.store.write((sql, rules) => work(createWriter({ sql, rules, folder: this.folder })));
  }

  assertWritable(): void {
    if (!this.#isScratch) return;
    throw new BookError(
      "book_unwritable",
      `the book in ${this.folder} cannot be written`,
      "Check the path and its permissions.",
    );
  }

  async close(): Promise<void> {
    await this.#lastRefresh;
    await this.database.close();
  }

  async adoptRules(): Promise<void> {
    const source = this.#settings.rules;
    const [state, stamp] = await this.store.read(
      async (sql, rules) => [await ruleStateOf(sql), source.stamp(namedFiles(rules))] as const,
    );
    // Another process may have other packs. That needs no answer unless it changed the rules.
    if (state.stamp === stamp || this.#adopted === `${state.version} ${stamp}`) return;
    const isShared = this.database.dialect === "postgres";
    const { version } = (await this.store.write((sql, rules) => adoptOffer(sql, rules, source, isShared))).source;
    this.#adopted = `${version} ${stamp}`;
    // Any transaction loads the new rules, which `glossary` reads without one.
    await this.store.read(async () => {});
  }

  async #ask<Result>(question: (view: BookView) => Promise<Result>): Promise<Result> {
    if (this.#settings.refresh !== "manual") await this.refresh();
    return this.read(question);
  }

  /** Holds one moment of the book for as long as the caller walks the list. */
  async *#stream<Item>(list: (view: BookView) => AsyncIterable<Item>): AsyncGenerator<Item, void> {
    let release = (): void => {};
    let held: Promise<void> = Promise.resolve();
    const view = await new Promise<BookView>((resolve, reject) => {
      held = this.#ask((opened) => {
        resolve(opened);
        return new Promise<void>((done) => {
          release = done;
        });
      }).catch(reject);
    });
    try {
      yield* list(view);
    } finally {
      release();
      await held;
    }
  }
}
