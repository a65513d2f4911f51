import type { MoneyState } from "@haia-trace/core";
import type { ClosedHours } from "../contract.js";
import type { Decision } from "../judge/decide.js";
import type { Side } from "../judge/side.js";
import { distinct, entryOf, toColumn } from "../keys.js";
import type { Sql, SqlValue } from "../sql/database.js";
import { recall, remember } from "../sql/schema.js";
import { type SideTable, termsOf } from "./sides.js";
import { type Figures, Sum } from "./sums.js";
import type { Terms } from "./terms.js";

export const HOUR_MS = 3_600_000;
const CLOSED_HOURS = "book.closed-hours";

interface MovementRow {
  payment: number;
  position: number;
  receipt: number;
  at: number;
  terms: number;
  /** Empty if no template says. */
  direction: string;
  state: MoneyState;
  verified: number;
  amount: string | null;
  /** Only where it is the movement's own, and not its receipt's. */
  reference: string | null;
}

type Hour = Pick<MovementRow, "at" | "terms" | "direction" | "state">;

/** The `movements` table, and its sums by the hour, which let a total cost the same however many payments it covers. */
export class MovementTable {
  readonly #sql: Sql;
  readonly #sides: SideTable;
  readonly #changes = new Map<string, { hour: Hour; payments: number; sum: Sum }>();

  constructor(sql: Sql, sides: SideTable) {
    this.#sql = sql;
    this.#sides = sides;
  }

  async remove(payments: readonly number[]): Promise<void> {
    if (payments.length === 0) return;
    const rows = await this.#sql.all<MovementRow>("DELETE FROM movements WHERE payment IN (?) RETURNING *", payments);
    for (const row of rows) this.#note(row, -1);
  }

  /** `knownTerms` spares looking up again the terms of a side that is a whole payment. */
  async insert(payments: readonly Decision[], knownTerms: ReadonlyMap<Side, number>): Promise<void> {
    const rows: MovementRow[] = [];
    const lacking = new Map<MovementRow, Terms>();
    for (const payment of payments) {
      const { lead, money, startedAt } = payment;
      if (!money) continue;
      const listed = money.movements?.length ? money.movements : undefined;
      const known = !listed && money === lead.money ? knownTerms.get(lead) : undefined;
      for (let position = 0; position < (listed?.length ?? 1); position++) {
        const own = listed?.[position];
        const { state, verified, amount = null, reference, payer, payee } = own ?? money;
        const row: MovementRow = {
          payment: lead.payment,
          position,
          receipt: lead.id,
          at: own ? Date.parse(own.at) : startedAt,
          terms: known ?? 0,
          direction: payment.direction ?? "",
          state,
          verified: Number(verified),
          amount,
          reference: reference === lead.money?.reference ? null : toColumn(reference),
        };
        rows.push(row);
        if (!known) lacking.set(row, { ...termsOf(payment.templates, payment), payer, payee });
      }
    }
    const ids = await this.#sides.terms.idsOf([...lacking.values()]);
    for (const [at, row] of [...lacking.keys()].entries()) row.terms = ids[at] as number;
    for (const row of rows) this.#note(row, 1);
    await this.#sql.insert(
      "movements",
      Object.keys(rows[0] ?? {}),
      rows.map((row) => Object.values(row)),
    );
  }

  async saveTotals(): Promise<void> {
    if (this.#changes.size === 0) return;
    const changes = [...this.#changes.values()];
    const stored = await this.#sql.all<Hour & Figures & { payments: number }>(
      "DELETE FROM hourly_totals WHERE at IN (?) AND terms + 0 IN (?) RETURNING *",
      distinct(changes, ({ hour }) => hour.at),
      distinct(changes, ({ hour }) => hour.terms),
    );
    for (const row of stored) {
      const change = this.#changeOf(row);
      change.payments += row.payments;
      change.sum.merge(row);
    }
    const rows = [...this.#changes.values()].flatMap(({ hour, payments, sum }): SqlValue[][] =>
      sum.count > 0
        ? [[hour.at, hour.terms, hour.direction, hour.state, payments, ...Object.values(sum.toJSON())]]
        : [],
    );
    const columns = ["at", "terms", "direction", "state", "payments", "amount", "count", "verified", "without_amount"];
    await this.#sql.insert("hourly_totals", columns, rows);
    await this.#closeHours(changes);
    this.#changes.clear();
  }

  async #closeHours(changes: readonly { hour: Hour }[]): Promise<void> {
    const stored = await recall<ClosedHours>(this.#sql, CLOSED_HOURS);
    const before = Math.max(stored?.before ?? 0, Math.floor(Date.now() / HOUR_MS) * HOUR_MS);
    if (before === stored?.before && changes.every(({ hour }) => hour.at >= before)) return;
    await remember(this.#sql, CLOSED_HOURS, { before, edition: crypto.randomUUID() } satisfies ClosedHours);
  }

  #note(row: MovementRow, sign: 1 | -1): void {
    const change = this.#changeOf(row);
    if (row.position === 0) change.payments += sign;
    change.sum.add({ amount: row.amount ?? undefined, verified: row.verified === 1 }, sign);
  }

  #changeOf({ at, terms, direction, state }: Hour): { payments: number; sum: Sum } {
    const hour = Math.floor(at / HOUR_MS);
    return entryOf(this.#changes, `${hour} ${terms} ${direction} ${state}`, () => ({
      hour: { at: hour * HOUR_MS, terms, direction, state },
      payments: 0,
      sum: new Sum(),
    }));
  }
}
