import type { MoneyState, Movement } from "@haia-trace/core";
import { templateNameOf } from "../judge/decide.js";
import { speaksOfMoney } from "../judge/link.js";
import type { Rules } from "../judge/rules.js";
import { type Side, type SideNotes, urgencyOf } from "../judge/side.js";
import { fromColumn, groupBy, hashText, identityKey, toColumn } from "../keys.js";
import type { Sql, SqlParameter, SqlValue } from "../sql/database.js";
import { hostOf, type Terms, TermsTable } from "./terms.js";

interface ReceiptRow {
  id: number;
  operation: number;
  payment: number;
  template: number | null;
  terms: number;
  name: string;
  runs: string;
  is_full: number;
  is_loose: number;
  started_at: number;
  ended_at: number;
  seq: number;
  state: MoneyState | null;
  verified: number;
  amount: string | null;
  reference: string | null;
  resource: string | null;
  payment_id: string | null;
  notes: string | null;
  repeat_key: number | null;
  served_at: number | null;
}

/** What few receipts have, and so has no column. */
interface Rarities {
  notes?: SideNotes;
  movements?: Movement[];
  purchase_id?: string;
  part_of?: string;
}

const COLUMNS = (
  "id operation payment template terms name runs is_full is_loose started_at ended_at seq " +
  "state verified amount reference resource payment_id notes repeat_key served_at"
).split(" ");
const SEARCH_COLUMNS = ["payment_key", "reference_key", "whole_key", "purchase_key", "is_named"];

/** The hashes by which a side finds those that it may belong with. */
export type SideKeys = Record<"payment_key" | "reference_key" | "whole_key" | "purchase_key", number | null>;

export function keyOf(text: string | undefined): number | null {
  return text ? hashText(identityKey(text)) : null;
}

export function keysOf(side: Side): SideKeys {
  const money = speaksOfMoney(side) ? side.money : undefined;
  return {
    payment_key: keyOf(money?.payment_id),
    reference_key: keyOf(money?.reference),
    whole_key: keyOf(money?.part_of),
    purchase_key: keyOf(money?.purchase_id),
  };
}

export function termsOf(template: string, { money, tags }: Pick<Side, "money" | "tags">): Terms {
  const { direction, asset, network, payer, payee, resource } = money ?? {};
  return { template, direction, asset, network, payer, payee, host: hostOf(resource), tags };
}

/** The `receipts` table, whose rows are sides. */
export class SideTable {
  readonly terms: TermsTable;
  readonly #sql: Sql;
  readonly #rules: Rules;

  constructor(sql: Sql, rules: Rules) {
    this.#sql = sql;
    this.#rules = rules;
    this.terms = new TermsTable(sql, rules.glossary);
  }

  async where(condition: string, ...parameters: SqlParameter[]): Promise<Side[]> {
    const rows = await this.#sql.all<ReceiptRow>(
      `SELECT ${COLUMNS.join()} FROM receipts WHERE ${condition}`,
      ...parameters,
    );
    const termsOf = await this.terms.load(rows.map(({ terms }) => terms));
    return rows.map((row) => sideOf(row, termsOf(row.terms)));
  }

  /** Gives the id of each side's terms. */
  async insert(sides: readonly Side[], keys: ReadonlyMap<Side, SideKeys>): Promise<Map<Side, number>> {
    const terms = await this.terms.idsOf(sides.map((side) => termsOf(templateNameOf(side, this.#rules), side)));
    const rows = sides.map((side, at) => rowOf(side, terms[at] as number, keys.get(side) as SideKeys));
    await this.#sql.insert("receipts", [...COLUMNS, ...SEARCH_COLUMNS], rows);
    const memberships: SqlValue[][] = [];
    for (const side of sides)
      if (side.template !== null) for (const run of side.runs) memberships.push([run, urgencyOf(side), side.id]);
    await this.#sql.insert("run_receipts", ["run", "urgency", "receipt"], memberships);
    return new Map(sides.map((side, at) => [side, terms[at] as number]));
  }

  async remove(sides: readonly Side[]): Promise<void> {
    if (sides.length === 0) return;
    const idsOf = (some: readonly Side[]): number[] => some.map(({ id }) => id);
    await this.#sql.run("DELETE FROM receipts WHERE id IN (?)", idsOf(sides));
    for (const alike of groupBy(sides, (side) => `${side.runs} ${urgencyOf(side)}`).values()) {
      const first = alike[0] as Side;
      const remove = "DELETE FROM run_receipts WHERE run IN (?) AND urgency = ? AND receipt IN (?)";
      await this.#sql.run(remove, first.runs, urgencyOf(first), idsOf(alike));
    }
  }
}

function rowOf(side: Side, terms: number, keys: SideKeys): SqlValue[] {
  const { money, notes } = side;
  const hasRarities = notes ?? money?.movements ?? money?.purchase_id ?? money?.part_of;
  const rarities: Rarities = {
    notes,
    movements: money?.movements,
    purchase_id: money?.purchase_id,
    part_of: money?.part_of,
  };
  // biome-ignore format: the values are in the order of the columns
  return [
    side.id, side.operation, side.payment, side.template, terms, toColumn(side.name), side.runs.join(),
    Number(side.isFull), Number(side.isLoose), side.startedAt, side.endedAt, side.seq,
    money?.state ?? null, Number(money?.verified ?? false), money?.amount ?? null,
    toColumn(money?.reference), toColumn(money?.resource), toColumn(money?.payment_id),
    hasRarities === undefined ? null : JSON.stringify(rarities), side.repeatKey ?? null, side.servedAt ?? null,
    keys.payment_key, keys.reference_key, keys.whole_key, keys.purchase_key, Number(notes?.isNamed ?? false),
  ];
}

function sideOf(row: ReceiptRow, { asset, network, payer, payee, direction, tags }: Terms): Side {
  const { notes, movements, purchase_id, part_of }: Rarities = row.notes ? JSON.parse(row.notes) : {};
  const money: Side["money"] = row.state
    ? {
        state: row.state,
        verified: row.verified === 1,
        amount: row.amount ?? undefined,
        asset,
        network,
        payer,
        payee,
        reference: fromColumn(row.reference),
        resource: fromColumn(row.resource),
        payment_id: fromColumn(row.payment_id),
        purchase_id,
        part_of,
        direction,
        movements,
      }
    : undefined;
  return {
    id: row.id,
    operation: row.operation,
    payment: row.payment,
    template: row.template,
    name: fromColumn(row.name),
    runs: row.runs.split(",").map(Number),
    isFull: row.is_full === 1,
    isLoose: row.is_loose === 1,
    startedAt: row.started_at,
    endedAt: row.ended_at,
    seq: row.seq,
    money,
    tags,
    notes,
    repeatKey: row.repeat_key ?? undefined,
    servedAt: row.served_at ?? undefined,
  };
}
