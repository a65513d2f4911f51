import type { Filter } from "../contract.js";
import { BookError } from "../errors.js";
import type { Rules } from "../judge/rules.js";
import { identityKey, toColumn } from "../keys.js";
import type { Sql, SqlParameter } from "../sql/database.js";
import { HOUR_MS } from "../store/movements.js";
import { nameColumn } from "../store/operations.js";
import { runsCalled } from "../store/runs.js";
import { keyOf } from "../store/sides.js";

/** What every query of a view needs. */
export interface Context {
  sql: Sql;
  rules: Rules;
  /** The trace folder. */
  folder: string;
}

/** Conditions that must all hold, with their parameters. */
export class Where {
  readonly parameters: SqlParameter[] = [];
  readonly #conditions: string[] = [];

  get isEmpty(): boolean {
    return this.#conditions.length === 0;
  }

  /** A condition with an undefined parameter is left out, which is how a filter's unused keys are passed over. */
  and(condition: string, ...parameters: (SqlParameter | undefined)[]): this {
    if (parameters.includes(undefined)) return this;
    this.#conditions.push(condition);
    this.parameters.push(...(parameters as SqlParameter[]));
    return this;
  }

  /** Adds `wrap(inner)`, unless `inner` is empty. */
  within(inner: Where, wrap: (text: string) => string): this {
    return inner.isEmpty ? this : this.and(wrap(String(inner)), ...inner.parameters);
  }

  toString(): string {
    return this.#conditions.join(" AND ") || "1 = 1";
  }
}

export const IS_OPEN = "NOT EXISTS (SELECT 1 FROM acknowledgements a WHERE a.finding = f.id)";

export function listOf<Item>(value: Item | Item[] | undefined): Item[] | undefined {
  return value === undefined ? undefined : Array.isArray(value) ? value : [value];
}

export function flagOf(value: boolean | undefined): number | undefined {
  return value === undefined ? undefined : Number(value);
}

export function timeOf(time: number | string | undefined): number | undefined {
  const milliseconds = typeof time === "string" ? Date.parse(time) : time;
  if (Number.isNaN(milliseconds))
    throw new BookError("invalid_request", `${time} is not a time`, "Give an ISO-8601 time.");
  return milliseconds === undefined || !Number.isFinite(milliseconds) ? undefined : Math.floor(milliseconds);
}

export function timeWhere(column: string, { since, until }: Filter): Where {
  return new Where().and(`${column} >= ?`, timeOf(since)).and(`${column} <= ?`, timeOf(until));
}

/** What a filter asks of a movement itself. It fits `hourly_totals` too, if `isHourly` says so. */
export function movementWhere(filter: Filter, { rules }: Context, row = "m"): Where {
  const key = (text: string | undefined): string | undefined => text && toColumn(identityKey(text));
  const network = filter.network && rules.glossary.unitOf(filter.asset, filter.network).network;
  const terms = new Where()
    .and("t.payee_key = ?", key(filter.payee))
    .and("t.payer_key = ?", key(filter.payer))
    .and("t.asset_key = ?", key(filter.asset))
    .and("t.network = ?", network === undefined ? undefined : toColumn(network))
    .and("t.host = ?", filter.resourceHost && toColumn(filter.resourceHost.toLowerCase()))
    .and("t.test = ?", flagOf(filter.test));
  for (const [name, value] of Object.entries(filter.tags ?? {})) {
    terms.and("t.id IN (SELECT terms FROM tags WHERE name = ? AND value = ?)", toColumn(name), toColumn(value));
  }
  return timeWhere(`${row}.at`, filter)
    .and(
      `${row}.direction IN (?)`,
      listOf(filter.direction)?.map((direction) => direction ?? ""),
    )
    .and(`${row}.state IN (?)`, listOf(filter.money))
    .and(`${row}.verified = ?`, flagOf(filter.verified))
    .within(terms, (text) => `${row}.terms + 0 IN (SELECT t.id FROM terms t WHERE ${text})`);
}

/** What a filter asks of a payment's receipts and findings. `column` holds the payment. */
export async function paymentWhere(filter: Filter, context: Context, column: string): Promise<Where> {
  const hasReceipt = (condition: string): string => `${column} IN (SELECT payment FROM receipts WHERE ${condition})`;
  const keysOf = (texts: string[] | undefined): number[] | undefined => texts?.map((text) => keyOf(text) ?? 0);
  return new Where()
    .and(hasReceipt("id IN (SELECT receipt FROM run_receipts WHERE run IN (?))"), await runIdsOf(filter, context))
    .and(hasReceipt("template IN (?)"), templateIdsOf(filter, context))
    .and(hasReceipt("operation IN (SELECT id FROM parts WHERE name IN (?))"), listOf(filter.operation)?.map(nameColumn))
    .and(hasReceipt("purchase_key IN (?)"), keysOf(listOf(filter.purchaseId)))
    .and(hasReceipt("reference_key IN (?)"), keysOf(listOf(filter.reference)))
    .and(`${column} IN (SELECT f.payment FROM payment_findings f WHERE f.kind = ? AND ${IS_OPEN})`, filter.finding);
}

/** The whole filter, on `movements m`. */
export async function wholeWhere(filter: Filter, context: Context): Promise<Where> {
  return movementWhere(filter, context).within(await paymentWhere(filter, context, "m.payment"), String);
}

/** Whether the sums by the hour can answer for the movements that pass. */
export function isHourly({
  since,
  until,
  verified,
  run,
  template,
  operation,
  purchaseId,
  reference,
  finding,
}: Filter): boolean {
  const isWholeHours = (timeOf(since) ?? 0) % HOUR_MS === 0 && ((timeOf(until) ?? -1) + 1) % HOUR_MS === 0;
  return (
    isWholeHours &&
    [verified, run, template, operation, purchaseId, reference, finding].every((value) => value === undefined)
  );
}

export async function runIdsOf({ run }: Filter, { sql }: Context): Promise<number[] | undefined> {
  return run === undefined ? undefined : runsCalled(sql, run);
}

export function templateIdsOf(filter: Filter, { rules }: Context): number[] | undefined {
  const names = listOf(filter.template);
  return (
    names &&
    rules.source.templates
      .filter(({ name, template }) => names.includes(name) || names.includes(template.template))
      .map(({ id }) => id)
  );
}

export function pageClause({
  offset = 0,
  limit = Number.MAX_SAFE_INTEGER,
}: {
  offset?: number;
  limit?: number;
}): string {
  const whole = (count: number): number => Math.max(0, Math.min(Math.floor(count) || 0, Number.MAX_SAFE_INTEGER));
  return `LIMIT ${whole(limit)} OFFSET ${whole(offset)}`;
}

/** Pages that start small, for a reader who wants only the first few. */
export function* growingPages<Item>(items: readonly Item[], largest: number): Generator<Item[], void> {
  for (let at = 0, size = 32; at < items.length; at += size, size = Math.min(size * 4, largest))
    yield items.slice(at, at + size);
}
