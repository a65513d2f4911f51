import type { Rules } from "../judge/rules.js";
import type { Database, Sql } from "../sql/database.js";
import { readRules } from "./rule-book.js";

/** The database of an open book. Each transaction is handed the rules as they stand in it. */
export class Store {
  readonly database: Database;
  /** The trace folder. */
  readonly folder: string;
  #rules: Rules | undefined;

  constructor(database: Database, folder: string) {
    this.database = database;
    this.folder = folder;
  }

  /** As the last transaction found them. */
  get rules(): Rules {
    return this.#rules as Rules;
  }

  read<Result>(work: (sql: Sql, rules: Rules) => Promise<Result>): Promise<Result> {
    return this.database.read(async (sql) => work(sql, await this.#rulesIn(sql)));
  }

  write<Result>(work: (sql: Sql, rules: Rules) => Promise<Result>): Promise<Result> {
    return this.database.write(async (sql) => work(sql, await this.#rulesIn(sql)));
  }

  async #rulesIn(sql: Sql): Promise<Rules> {
    this.#rules = await readRules(sql, this.#rules);
    return this.#rules;
  }
}
