import type { Filter, Page, Payment, PaymentReceipt } from "../contract.js";
import { type Decision, decidePayment, templateNameOf } from "../judge/decide.js";
import { paymentIdOf } from "../judge/findings.js";
import { isoTime, movementsOfSide, type Side } from "../judge/side.js";
import { fromColumn, groupBy } from "../keys.js";
import { SideTable } from "../store/sides.js";
import { hostOf } from "../store/terms.js";
import { type Context, growingPages, IS_OPEN, movementWhere, pageClause, runIdsOf, wholeWhere } from "./filter.js";
import { Units } from "./totals.js";

/** Turns rows into what callers see, remembering the little that many rows share. */
export class PaymentReader {
  readonly sides: SideTable;
  readonly #context: Context;
  readonly #units: Units;
  readonly #runs = new Map<number, { name: string; started_at: number; is_file: number }>();
  readonly #askedRuns: readonly number[];

  static async open(context: Context, filter: Filter = {}): Promise<PaymentReader> {
    return new PaymentReader(context, (await runIdsOf(filter, context)) ?? []);
  }

  private constructor(context: Context, askedRuns: readonly number[]) {
    this.#context = context;
    this.#askedRuns = askedRuns;
    this.#units = new Units(context.rules.glossary);
    this.sides = new SideTable(context.sql, context.rules);
  }

  async sidesWhere(condition: string, ids: readonly number[]): Promise<Side[]> {
    const sides = await this.sides.where(`${condition} IN (?)`, ids);
    const unknown = new Set(sides.flatMap(({ runs }) => runs).filter((run) => !this.#runs.has(run)));
    if (unknown.size === 0) return sides;
    const query =
      "SELECT id, name, started_at, CASE WHEN folder IS NULL THEN 0 ELSE 1 END AS is_file FROM runs WHERE id IN (?)";
    for (const run of await this.#context.sql.all<{ id: number; name: string; started_at: number; is_file: number }>(
      query,
      [...unknown],
    )) {
      this.#runs.set(run.id, { ...run, name: fromColumn(run.name) });
    }
    return sides;
  }

  /** Oldest first; and the one to name, which is the run that was asked for, or else the latest that was a file. */
  runsOf({ runs }: Side): { run: string; runs: string[] } {
    const known = runs.map((id) => ({ isAsked: this.#askedRuns.includes(id), ...this.#runs.get(id) }));
    known.sort((left, right) => (left.started_at ?? 0) - (right.started_at ?? 0));
    const named = known.findLast(({ isAsked }) => isAsked) ?? known.findLast(({ is_file }) => is_file) ?? known[0];
    return { run: named?.name ?? "", runs: known.map(({ name = "" }) => name) };
  }

  receiptOf(side: Side): PaymentReceipt {
    const template = templateNameOf(side, this.#context.rules);
    return {
      run: this.runsOf(side).run,
      operation: side.name,
      template,
      completeness: side.isFull ? "full" : "partial",
      state: side.money?.state,
    };
  }

  /** By id. Operations that say nothing of money are not among them. */
  async payments(ids: readonly number[]): Promise<{ payments: Map<number, Payment>; sides: Side[] }> {
    const sides = await this.sidesWhere("payment", ids);
    const rows = await this.#context.sql.all<{ payment: number; id: string; kind: string; reason: string }>(
      `SELECT f.payment, f.id, f.kind, main.reason FROM payment_findings f JOIN payment_findings main ON main.id = f.id AND main.is_main = 1
       WHERE f.payment IN (?) AND ${IS_OPEN} ORDER BY f.rank`,
      ids,
    );
    const findings = groupBy(rows, ({ payment }) => payment);
    const payments = new Map<number, Payment>();
    for (const [id, group] of groupBy(sides, ({ payment }) => payment)) {
      const payment = this.#paymentOf(decidePayment(group, this.#context.rules));
      for (const { id: finding, kind, reason } of findings.get(id) ?? [])
        payment?.findings.push({ id: finding, kind, reason: fromColumn(reason) });
      if (payment) payments.set(id, payment);
    }
    return { payments, sides };
  }

  #paymentOf(decision: Decision): Payment | undefined {
    const { money, startedAt, direction, templates, tags = {}, sides } = decision;
    if (!money) return undefined;
    const { state, verified, amount, payer, payee, resource, reference, payment_id, purchase_id } = money;
    const { asset, network, template, symbol, decimals, test } = this.#units.of(money.asset, money.network, templates);
    // biome-ignore format: a plain list of fields
    return {
      id: paymentIdOf(decision, this.#context.rules), started_at: isoTime(startedAt), direction, state, verified, amount,
      asset, network, template, symbol, decimals, test,
      payer, payee, resource, host: hostOf(resource), reference, payment_id, purchase_id, tags, templates,
      movements: movementsOfSide({ money: money.movements?.length === 0 ? { ...money, movements: undefined } : money, startedAt }),
      receipts: sides.filter((side) => side.template !== null).map((side) => this.receiptOf(side)),
      findings: [],
    };
  }
}

export async function* paymentsOf(context: Context, filter: Filter, page: Page): AsyncGenerator<Payment, void> {
  const [where, earlier] = [await wholeWhere(filter, context), movementWhere(filter, context, "e")];
  const order = page.newestFirst ? "DESC" : "ASC";
  // A payment is listed at the first of its movements that passes.
  const rows = await context.sql.all<{ payment: number }>(
    `SELECT m.payment FROM movements m WHERE ${where} AND (m.position = 0 OR NOT EXISTS
       (SELECT 1 FROM movements e WHERE e.payment = m.payment AND e.position < m.position AND ${earlier}))
     ORDER BY m.at ${order}, m.payment ${order} ${pageClause(page)}`,
    ...where.parameters,
    ...earlier.parameters,
  );
  const reader = await PaymentReader.open(context, filter);
  for (const ids of growingPages(
    rows.splice(0).map(({ payment }) => payment),
    1000,
  )) {
    const { payments } = await reader.payments(ids);
    const several = earlier.isEmpty ? [] : ids.filter((id) => (payments.get(id)?.movements.length ?? 0) > 1);
    const query = `SELECT e.payment, e.position FROM movements e WHERE e.payment IN (?) AND ${earlier} ORDER BY e.position`;
    const passing =
      several.length > 0
        ? await context.sql.all<{ payment: number; position: number }>(query, several, ...earlier.parameters)
        : [];
    for (const [id, own] of groupBy(passing, ({ payment }) => payment)) {
      const payment = payments.get(id) as Payment;
      payment.movements = own.flatMap(({ position }) => payment.movements[position] ?? []);
    }
    for (const id of ids) yield payments.get(id) as Payment;
  }
}
