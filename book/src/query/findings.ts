import type { Finding, FindingCount, FindingFilter, Page } from "../contract.js";
import { isoTime } from "../judge/side.js";
import { fromColumn, groupBy, toColumn } from "../keys.js";
import {
  type Context,
  flagOf,
  growingPages,
  IS_OPEN,
  movementWhere,
  pageClause,
  paymentWhere,
  timeOf,
  timeWhere,
  Where,
} from "./filter.js";
import { PaymentReader } from "./payments.js";

interface FindingRow {
  payment: number;
  id: string;
  kind: string;
  is_main: number;
  at: number;
  receipt: number | null;
  reason: string;
  detail: string;
  next_step: string;
}

const MOST_REPEATS = 100;

/** On `payment_findings f`. A finding passes if any of its payments does. */
async function findingWhere({ finding, test, ...filter }: FindingFilter, context: Context): Promise<Where> {
  const about = await paymentWhere(filter, context, "o.payment");
  const moved = movementWhere(filter, context);
  const { since, until, ...rest } = filter;
  // One that is about no money has only its own time to go by.
  const timed = movementWhere(rest, context).isEmpty ? timeWhere("o.at", filter) : new Where().and("1 = 0");
  if (!moved.isEmpty) {
    const own = "SELECT 1 FROM movements m WHERE m.payment = o.payment";
    about.and(
      `(EXISTS (${own} AND ${moved}) OR (${timed} AND NOT EXISTS (${own})))`,
      ...moved.parameters,
      ...timed.parameters,
    );
  }
  const where = new Where()
    .and("f.is_main = 1")
    .and("f.kind = ?", finding)
    .and("f.test = ?", flagOf(test))
    .and(
      "f.id IN (?)",
      filter.ids?.map((id) => toColumn(id)),
    )
    .and("f.at <= ?", timeOf(filter.raisedBy))
    .within(about, (text) => `f.id IN (SELECT o.id FROM payment_findings o WHERE ${text})`);
  return filter.includeAcknowledged ? where : where.and(IS_OPEN);
}

export async function findingCountsOf(context: Context, filter: FindingFilter): Promise<FindingCount[]> {
  const where = await findingWhere(filter, context);
  const rows = await context.sql.all<{ kind: string; reason: string; test: number; count: number }>(
    `SELECT f.kind, f.reason, f.test, COUNT(*) AS count FROM payment_findings f WHERE ${where}
     GROUP BY f.test, f.rank, f.kind, f.reason ORDER BY f.test, f.rank, f.kind, COUNT(*) DESC, f.reason`,
    ...where.parameters,
  );
  return rows.map(({ kind, reason, test, count }) => ({ kind, reason: fromColumn(reason), test: test === 1, count }));
}

export async function* findingsOf(context: Context, filter: FindingFilter, page: Page): AsyncGenerator<Finding, void> {
  const { sql } = context;
  const where = await findingWhere(filter, context);
  const listed = await sql.all<{ id: string }>(
    `SELECT f.id FROM payment_findings f WHERE ${where} ORDER BY f.test, f.rank, f.kind, f.at DESC, f.id ${pageClause(page)}`,
    ...where.parameters,
  );
  const reader = await PaymentReader.open(context, filter);
  for (const ids of growingPages([...new Set(listed.splice(0).map(({ id }) => id))], 1000)) {
    const rows = await sql.all<FindingRow>("SELECT * FROM payment_findings WHERE id IN (?)", ids);
    const { payments, sides } = await reader.payments(rows.map(({ payment }) => payment));
    const closings = await sql.all<{ finding: string; at: number; note: string | null }>(
      "SELECT finding, at, note FROM acknowledgements WHERE finding IN (?) ORDER BY at DESC",
      ids,
    );
    const [byId, sidesById] = [groupBy(rows, ({ id }) => id), new Map(sides.map((side) => [side.id, side]))];
    const closed = new Map(
      closings.map(({ finding, at, note }) => [finding, { at: isoTime(at), note: fromColumn(note) }]),
    );
    for (const id of ids) {
      const own = byId.get(id) ?? [];
      const main = own.find(({ is_main }) => is_main) as FindingRow;
      const side = sidesById.get(main.receipt ?? 0);
      const repeats = own
        .flatMap(({ payment }) => payments.get(payment) ?? [])
        .sort((left, right) => Date.parse(left.started_at) - Date.parse(right.started_at));
      yield {
        id,
        kind: main.kind,
        reason: fromColumn(main.reason),
        detail: fromColumn(main.detail),
        next_step: fromColumn(main.next_step),
        at: isoTime(main.at),
        acknowledged: closed.get(id),
        receipt: side && reader.receiptOf(side),
        payment: payments.get(main.payment),
        count: own.length,
        payments: own.length > 1 ? repeats.slice(-MOST_REPEATS) : undefined,
      };
    }
  }
}
