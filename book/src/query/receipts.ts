import { movementsOf } from "@haia-trace/core";
import type { AssembledReceipt, Page, ReceiptFilter, ReceiptSummary } from "../contract.js";
import { templateNameOf } from "../judge/decide.js";
import { assemble } from "../judge/operation.js";
import { isoTime, type Side } from "../judge/side.js";
import { fromColumn, toColumn } from "../keys.js";
import { nameColumn, namePrefix, Operations, type StoredOperation } from "../store/operations.js";
import {
  type Context,
  flagOf,
  growingPages,
  listOf,
  movementWhere,
  pageClause,
  paymentWhere,
  runIdsOf,
  templateIdsOf,
  timeWhere,
  Where,
} from "./filter.js";
import { PaymentReader } from "./payments.js";

/** On `receipts r`. */
export async function receiptWhere(filter: ReceiptFilter, context: Context): Promise<Where> {
  const { run, template, money, verified, status, ownOnly, ...ofPayment } = filter;
  const { since, until, ...untimed } = ofPayment;
  const moved = movementWhere(ofPayment, context);
  const where = new Where()
    .and("r.template IS NOT NULL")
    .and("r.id IN (SELECT receipt FROM run_receipts WHERE run IN (?))", await runIdsOf(filter, context))
    .and("r.template IN (?)", templateIdsOf(filter, context))
    .and("r.state IN (?)", listOf(money))
    .and("r.verified = ?", flagOf(verified))
    .and("r.is_full = ?", status && Number(status === "full"))
    .and(
      "r.operation IN (SELECT id FROM parts WHERE name IN (?))",
      ownOnly ? listOf(filter.operation)?.map(nameColumn) : undefined,
    )
    .within(await paymentWhere(ofPayment, context, "r.payment"), String);
  if (moved.isEmpty) return where;
  // A receipt with no money has only its own time to go by.
  const timed = movementWhere(untimed, context).isEmpty ? timeWhere("started_at", filter) : new Where().and("1 = 0");
  return where.and(
    `r.payment IN (SELECT m.payment FROM movements m WHERE ${moved} UNION ALL SELECT payment FROM receipts WHERE state IS NULL AND ${timed})`,
    ...moved.parameters,
    ...timed.parameters,
  );
}

/** In the order of their operations' first events. */
export async function receiptIds({ sql }: Context, where: Where, page: Page = {}): Promise<number[]> {
  const order = ["r.started_at", "r.seq", "r.operation", "r.id"].map(
    (column) => `${column} ${page.newestFirst ? "DESC" : "ASC"}`,
  );
  const rows = await sql.all<{ id: number }>(
    `SELECT r.id FROM receipts r WHERE ${where} ORDER BY ${order} ${pageClause(page)}`,
    ...where.parameters,
  );
  return rows.map(({ id }) => id);
}

async function* sidePages(reader: PaymentReader, ids: readonly number[]): AsyncGenerator<Side[], void> {
  for (const page of growingPages(ids, 1000)) {
    const sides = new Map((await reader.sidesWhere("id", page)).map((side) => [side.id, side]));
    yield page.map((id) => sides.get(id) as Side);
  }
}

export function summaryOf(side: Side, reader: PaymentReader, { rules }: Context): ReceiptSummary {
  const { money, notes, tags } = side;
  const started_at = isoTime(side.startedAt);
  if (money && rules.template(side.template as number).template.money?.movements) {
    money.movements = movementsOf({ money, events: [{ occurred_at: started_at }] });
  }
  const { run, runs } = reader.runsOf(side);
  return {
    run,
    runs,
    operation: side.name,
    completeness: side.isFull ? "full" : "partial",
    template: templateNameOf(side, rules),
    started_at,
    ended_at: isoTime(side.endedAt),
    missing: notes?.missing,
    faults: notes?.faults,
    violations: notes?.violations,
    money,
    test: rules.glossary.unitOf(money?.asset, money?.network).test,
    tags,
  };
}

export async function* summariesOf(
  context: Context,
  filter: ReceiptFilter,
  page: Page,
): AsyncGenerator<ReceiptSummary, void> {
  const reader = await PaymentReader.open(context, filter);
  for await (const sides of sidePages(reader, await receiptIds(context, await receiptWhere(filter, context), page))) {
    for (const side of sides) yield summaryOf(side, reader, context);
  }
}

export async function* receiptsOf(
  context: Context,
  filter: ReceiptFilter,
  page: Page,
): AsyncGenerator<AssembledReceipt, void> {
  yield* assembleAll(context, await receiptIds(context, await receiptWhere(filter, context), page), filter);
}

export async function* assembleAll(
  context: Context,
  ids: readonly number[],
  filter?: ReceiptFilter,
): AsyncGenerator<AssembledReceipt, void> {
  const [reader, operations] = [await PaymentReader.open(context, filter), await Operations.open(context.sql)];
  for await (const sides of sidePages(reader, ids)) {
    const byId = new Map<number, StoredOperation>();
    for await (const operation of operations.read(await operations.around(sides.map(({ operation }) => operation))))
      byId.set(operation.id, operation);
    for (const side of sides) {
      const operation = byId.get(side.operation) as StoredOperation;
      const { name, template } = context.rules.template(side.template as number);
      const receipt = assemble(operation, side.template as number, context.rules);
      // The events' own text is copied in, so their numbers keep every digit.
      const json = (): string =>
        `${JSON.stringify({ ...receipt, events: undefined }).slice(0, -1)},"events":[${receipt.events.map((event) => operation.texts.get(event))}]}`;
      yield { summary: summaryOf(side, reader, context), receipt, template, templateName: name, json };
    }
  }
}

export async function operationIdsOf({ sql }: Context, prefix: string, most: number): Promise<string[]> {
  const namesWhere = async (condition: string, ...names: string[]): Promise<string[]> => {
    const parts = `SELECT id FROM parts WHERE ${condition} ORDER BY name LIMIT ${100 * Math.ceil(most)}`;
    const rows = await sql.all<{ name: string }>(
      `SELECT DISTINCT name FROM receipts WHERE operation IN (${parts}) AND template IS NOT NULL`,
      ...names,
    );
    return rows
      .map(({ name }) => fromColumn(name))
      .filter((name) => name.startsWith(prefix))
      .sort()
      .slice(0, most);
  };
  const exact = await namesWhere("name = ?", nameColumn(prefix));
  const start = toColumn(namePrefix(prefix));
  return exact.length > 0 ? exact : namesWhere("name >= ? AND name < ?", start, `${start}\u{10ffff}`);
}
