import type { MoneyState } from "@haia-trace/core";
import { compareDecimals, compareText } from "@haia-trace/core/adapter";
import type { Direction, Filter, Glossary, Grouping, Total, Unit } from "../contract.js";
import { BookError } from "../errors.js";
import { isoTime } from "../judge/side.js";
import { entryOf, fromColumn, identityKey, toColumn } from "../keys.js";
import { HOUR_MS } from "../store/movements.js";
import { type Figures, Sum } from "../store/sums.js";
import { STATE_WORDING } from "../wording.js";
import { type Context, isHourly, wholeWhere } from "./filter.js";

interface TotalRow extends Figures {
  asset: string | null;
  network: string | null;
  template: string | null;
  direction: Direction | "";
  state: MoneyState;
  label: string | number | null;
  host: string | null;
}

/** How to group in SQL: by `key`, shown as `label`. */
interface GroupSql {
  key: string;
  label?: string;
  join?: string;
  /** For a key that is a time: how much of its ISO text names the group. */
  digits?: number;
}

const DIRECTIONS = ["out", "in", "internal", "relayed", null];
const STATES = Object.keys(STATE_WORDING);
const DAY = `m.at - m.at % ${24 * HOUR_MS}`;
const GROUPINGS: Record<string, GroupSql> = {
  payee: { key: "t.payee_key, t.host", label: "t.payee" },
  payer: { key: "t.payer_key", label: "t.payer" },
  host: { key: "t.host" },
  template: { key: "t.template" },
  resource: { key: "r.resource", join: "JOIN receipts r ON r.id = m.receipt" },
  hour: { key: `m.at - m.at % ${HOUR_MS}`, digits: 13 },
  day: { key: DAY, digits: 10 },
  month: { key: DAY, digits: 7 },
  "tag:": { key: "g.value", join: "LEFT JOIN tags g ON g.terms = t.id AND g.name = ?" },
};

/** Gives one object for all the ways to write a unit. */
export class Units {
  readonly #glossary: Glossary;
  readonly #bySpelling = new Map<string, Unit>();
  readonly #byMeaning = new Map<string, Unit>();

  constructor(glossary: Glossary) {
    this.#glossary = glossary;
  }

  of(asset: string | null | undefined, network: string | null | undefined, template: string): Unit {
    const own = asset == null ? template : undefined;
    return entryOf(this.#bySpelling, JSON.stringify([asset, network, own]), () => {
      const unit = { ...this.#glossary.unitOf(asset, network), ...(own !== undefined && { template: own }) };
      return entryOf(this.#byMeaning, JSON.stringify([asset && identityKey(asset), unit.network, own]), () => unit);
    });
  }
}

export async function totalsOf(context: Context, filter: Filter, by?: Grouping): Promise<Total[]> {
  const tag = by?.startsWith("tag:") ? [toColumn(by.slice(4))] : [];
  const group = by === undefined ? undefined : GROUPINGS[tag.length > 0 ? "tag:" : by];
  if (by !== undefined && !group?.key)
    throw new BookError("invalid_request", `totals cannot be grouped by ${by}`, "See `haia-trace report --help`.");
  const [table, figures] =
    isHourly(filter) && by !== "resource"
      ? ["hourly_totals", "SUM(m.count) AS count, SUM(m.without_amount) AS without_amount"]
      : ["movements", "COUNT(*) AS count, COUNT(*) - COUNT(m.amount) AS without_amount"];
  const where = await wholeWhere(filter, context);
  const unnamed = "CASE WHEN t.asset IS NULL THEN t.template END";
  const rows = await context.sql.all<TotalRow>(
    `SELECT MIN(t.asset) AS asset, t.network, ${unnamed} AS template, m.direction, m.state,
       ${group ? `MIN(${group.label ?? group.key})` : "NULL"} AS label, ${by === "payee" ? "t.host" : "NULL"} AS host,
       ${figures}, SUM(m.verified) AS verified, exact_sum(m.amount) AS amount
     FROM ${table} m JOIN terms t ON t.id = m.terms ${group?.join ?? ""} WHERE ${where}
     GROUP BY t.asset_key, t.network, ${unnamed}, m.direction, m.state${group ? `, ${group.key}` : ""}`,
    ...tag,
    ...where.parameters,
  );

  const units = new Units(context.rules.glossary);
  const totals = new Map<Unit, Map<string, { row: TotalRow; key: string | null; sum: Sum; hosts: string[] }>>();
  for (const row of rows) {
    const unit = units.of(fromColumn(row.asset), fromColumn(row.network), fromColumn(row.template ?? ""));
    const key = group?.digits
      ? isoTime(Number(row.label)).slice(0, group.digits)
      : (fromColumn(row.label as string | null) ?? null);
    const place = `${row.direction} ${row.state} ${key === null ? "" : `=${group?.label ? identityKey(key) : key}`}`;
    const total = entryOf(
      entryOf(totals, unit, () => new Map()),
      place,
      () => ({ row, key, sum: new Sum(), hosts: [] }),
    );
    total.sum.merge(row);
    if (row.host !== null) total.hosts.push(fromColumn(row.host));
  }
  return [...totals]
    .flatMap(([unit, own]) =>
      Array.from(own.values(), (total) => ({ ...total, unit, direction: total.row.direction || null })),
    )
    .sort(
      (left, right) =>
        Number(left.unit.test) - Number(right.unit.test) ||
        (group?.digits ? compareText(left.key ?? "", right.key ?? "") : 0) ||
        DIRECTIONS.indexOf(left.direction) - DIRECTIONS.indexOf(right.direction) ||
        compareUnits(left.unit, right.unit) ||
        STATES.indexOf(left.row.state) - STATES.indexOf(right.row.state) ||
        compareDecimals(right.sum.amount, left.sum.amount) ||
        compareText(left.key ?? "", right.key ?? ""),
    )
    .map(({ key, unit, direction, row, sum, hosts }) => ({
      ...(group && { key }),
      ...(by === "payee" && { hosts: hosts.sort() }),
      ...unit,
      direction,
      state: row.state,
      ...sum.toJSON(),
    }));
}

export function compareUnits(left: Unit, right: Unit): number {
  const textOf = ({ symbol, asset, network, template }: Unit): string =>
    [symbol ?? asset ?? "~", network, asset, template].join("\n");
  return left === right ? 0 : compareText(textOf(left), textOf(right));
}
