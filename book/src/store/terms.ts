import type { SideDirection } from "@haia-trace/core";
import type { Glossary } from "../contract.js";
import { hashText, identityKey, pagesOf, toColumn } from "../keys.js";
import type { Sql, SqlValue } from "../sql/database.js";
import { nextId } from "../sql/schema.js";

/** What many payments have in common, as the events spelt it. It is stored once, which keeps their rows small. */
export interface Terms {
  template: string;
  direction?: SideDirection;
  asset?: string;
  network?: string;
  payer?: string;
  payee?: string;
  host?: string;
  tags?: Record<string, string>;
}

interface TermsRow {
  id: number;
  spelling: string;
}

const UNIT_COLUMNS = ["asset", "asset_key", "network", "symbol", "decimals", "test"];
const MOST_REMEMBERED = 50_000;

/** Parsing a URL costs more than the rest of a receipt's row, and there are few origins. */
const hosts = new Map<string, string | undefined>();

export function hostOf(resource: string | undefined): string | undefined {
  const origin = resource && /^[a-z][\w+.-]*:\/\/[^/?#]+/i.exec(resource)?.[0];
  if (!origin) return undefined;
  if (hosts.size > MOST_REMEMBERED) hosts.clear();
  if (!hosts.has(origin)) hosts.set(origin, URL.canParse(origin) ? new URL(origin).host || undefined : undefined);
  return hosts.get(origin);
}

/** The terms that one transaction has met. */
export class TermsTable {
  readonly #sql: Sql;
  readonly #glossary: Glossary;
  readonly #ids = new Map<string, number>();
  readonly #byId = new Map<number, Terms>();

  constructor(sql: Sql, glossary: Glossary) {
    this.#sql = sql;
    this.#glossary = glossary;
  }

  /** Stores those that are new. */
  async idsOf(all: readonly Terms[]): Promise<number[]> {
    if (this.#ids.size > MOST_REMEMBERED) this.#ids.clear();
    const spellings = all.map((terms) => JSON.stringify(terms));
    const unknown = [...new Set(spellings.filter((spelling) => !this.#ids.has(spelling)))];
    if (unknown.length > 0) {
      const stored = await this.#sql.all<TermsRow>(
        "SELECT id, spelling FROM terms WHERE hash IN (?)",
        unknown.map(hashText),
      );
      for (const { id, spelling } of stored) this.#ids.set(spelling, id);
      await this.#insert(unknown.filter((spelling) => !this.#ids.has(spelling)));
    }
    return spellings.map((spelling) => this.#ids.get(spelling) as number);
  }

  async load(ids: readonly number[]): Promise<(id: number) => Terms> {
    if (this.#byId.size > MOST_REMEMBERED) this.#byId.clear();
    const unknown = [...new Set(ids)].filter((id) => !this.#byId.has(id));
    const rows =
      unknown.length > 0
        ? await this.#sql.all<TermsRow>("SELECT id, spelling FROM terms WHERE id IN (?)", unknown)
        : [];
    for (const { id, spelling } of rows) this.#byId.set(id, JSON.parse(spelling));
    return (id) => this.#byId.get(id) as Terms;
  }

  /** Names every unit again, after a pack has changed what it knows of assets and networks. */
  async rename(): Promise<void> {
    const ids = await this.#sql.all<{ id: number }>("SELECT id FROM terms");
    const update = `UPDATE terms SET ${UNIT_COLUMNS.map((column) => `${column} = ?`).join()} WHERE id = ?`;
    for (const page of pagesOf(
      ids.map(({ id }) => id),
      5000,
    )) {
      const termsOf = await this.load(page);
      for (const id of page) await this.#sql.run(update, ...this.#unitColumns(termsOf(id)), id);
    }
  }

  async #insert(spellings: readonly string[]): Promise<void> {
    if (spellings.length === 0) return;
    const first = await nextId(this.#sql, "terms");
    const tagRows: SqlValue[][] = [];
    const rows = spellings.map((spelling, at) => {
      const terms: Terms = JSON.parse(spelling);
      const { template, payer, payee, host, tags } = terms;
      this.#ids.set(spelling, first + at);
      for (const [name, value] of Object.entries(tags ?? {}))
        tagRows.push([first + at, toColumn(name), toColumn(value)]);
      const texts = [template, payer, payer && identityKey(payer), payee, payee && identityKey(payee), host];
      return [
        first + at,
        hashText(spelling),
        spelling,
        tags ? JSON.stringify(tags) : null,
        ...texts.map(toColumn),
        ...this.#unitColumns(terms),
      ];
    });
    const columns = ["id", "hash", "spelling", "tags", "template", "payer", "payer_key", "payee", "payee_key", "host"];
    await this.#sql.insert("terms", [...columns, ...UNIT_COLUMNS], rows);
    await this.#sql.insert("tags", ["terms", "name", "value"], tagRows);
  }

  #unitColumns(terms: Terms): SqlValue[] {
    const { asset, network, symbol, decimals, test } = this.#glossary.unitOf(terms.asset, terms.network);
    return [...[asset, asset && identityKey(asset), network, symbol].map(toColumn), decimals ?? null, Number(test)];
  }
}
