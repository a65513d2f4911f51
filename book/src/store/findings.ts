import type { MoneyState } from "@haia-trace/core";
import type { Finding } from "../contract.js";
import { type Decision, decidePayment } from "../judge/decide.js";
import { digestId, mayBeCharged, type Raised, repeatFinding } from "../judge/findings.js";
import type { Rules } from "../judge/rules.js";
import type { Side } from "../judge/side.js";
import { entryOf, groupBy, pagesOf, toColumn } from "../keys.js";
import type { Sql, SqlValue } from "../sql/database.js";
import { FINDING_KINDS } from "../wording.js";
import type { SideTable } from "./sides.js";

interface Attempt {
  payment: number;
  repeat_key: number;
  started_at: number;
  state: MoneyState;
  served_at: number | null;
}

interface Span {
  first: number;
  last: number;
}

const COLUMNS = "payment id kind is_main is_repeat rank at test receipt reason detail next_step".split(" ");
/** Stands for no limit, in arithmetic that stays exact. */
const FOR_EVER_MS = 1e15;
/** The payment of a finding that is about the book itself. */
const NO_PAYMENT = 0;

/** The `payment_findings` table, which has a row for each payment that a finding is about. */
export class FindingTable {
  readonly #sql: Sql;
  readonly #rules: Rules;
  readonly #sides: SideTable;
  /** By template and then by repeat key, when the sides that changed started. */
  readonly #stirred = new Map<number, Map<number, Span>>();

  constructor(sql: Sql, rules: Rules, sides: SideTable) {
    this.#sql = sql;
    this.#rules = rules;
    this.#sides = sides;
  }

  async remove(payments: readonly number[], only = ""): Promise<void> {
    if (payments.length === 0) return;
    const about = `SELECT id FROM payment_findings WHERE payment IN (?) ${only}`;
    await this.#sql.run(`DELETE FROM payment_findings WHERE id IN (${about})`, payments);
  }

  insert(findings: readonly Raised[], isRepeat = false): Promise<void> {
    const rows = findings.flatMap(({ id, kind, at, side, payments, reason, detail, nextStep }) =>
      payments.map(({ lead, money }, place): SqlValue[] => {
        const isMain = place === payments.length - 1;
        const { test } = this.#rules.glossary.unitOf(money?.asset, money?.network);
        const texts = [reason, detail, nextStep].map((text) => (isMain ? toColumn(text) : ""));
        return [
          lead.payment,
          id,
          kind,
          Number(isMain),
          Number(isRepeat),
          rankOf(kind),
          at,
          Number(test),
          side.id,
          ...texts,
        ];
      }),
    );
    return this.#sql.insert("payment_findings", COLUMNS, rows, "ON CONFLICT DO NOTHING");
  }

  /** Notes that a side came, went or changed, so that the payments like it are compared again. */
  stir({ template, repeatKey, startedAt }: Side): void {
    if (repeatKey === undefined || template === null) return;
    const spans = entryOf(this.#stirred, template, () => new Map<number, Span>());
    const span = entryOf(spans, repeatKey, () => ({ first: startedAt, last: startedAt }));
    span.first = Math.min(span.first, startedAt);
    span.last = Math.max(span.last, startedAt);
  }

  async findRepeats(): Promise<void> {
    for (const [template, spans] of this.#stirred) {
      const rule = this.#rules.template(template).template.money?.repeats;
      const window = rule?.within_seconds === undefined ? FOR_EVER_MS : Math.ceil(rule.within_seconds * 1000);
      for (const page of pagesOf([...spans], 2000))
        await this.#compare(new Map(page), window, rule?.served !== undefined);
    }
    this.#stirred.clear();
  }

  /** Each attempt is compared with the one before it alone, so a change reaches no further than the window. */
  async #compare(spans: Map<number, Span>, window: number, seesDelivery: boolean): Promise<void> {
    const attempts = await this.#sql.all<Attempt>(
      `SELECT payment, repeat_key, started_at, state, served_at FROM receipts
       WHERE repeat_key IN (?) AND started_at BETWEEN ? AND ? ORDER BY started_at, seq, name`,
      [...spans.keys()],
      Math.min(...Array.from(spans.values(), ({ first }) => first)) - window,
      Math.max(...Array.from(spans.values(), ({ last }) => last)) + window,
    );
    const reached: number[] = [];
    const pairs: [Attempt, Attempt][] = [];
    for (const [key, alike] of groupBy(attempts, ({ repeat_key }) => repeat_key)) {
      const { first, last } = spans.get(key) as Span;
      let earlier: Attempt | undefined;
      for (const later of alike.length > 1 ? alike : []) {
        const isReached = later.started_at >= first && later.started_at <= last + window;
        if (isReached) reached.push(later.payment);
        if (!mayBeCharged(later.state)) continue;
        const isOpen =
          earlier &&
          later.started_at - earlier.started_at <= window &&
          (earlier.served_at ?? Infinity) > later.started_at;
        if (earlier && isReached && isOpen && earlier.payment !== later.payment) pairs.push([earlier, later]);
        earlier = later;
      }
    }
    await this.remove(reached, "AND is_repeat = 1 AND is_main = 1");
    for (const page of pagesOf(pairs, 2000)) {
      const sides = await this.#sides.where(
        "payment IN (?)",
        page.flat().map(({ payment }) => payment),
      );
      const byPayment = groupBy(sides, ({ payment }) => payment);
      const findings = page.flatMap(([earlier, later]) => {
        const payments = [earlier, later].map(
          ({ payment }): Decision => decidePayment(byPayment.get(payment) ?? [], this.#rules),
        );
        const isMeant = payments[1]?.sides.some(({ notes }) => notes?.isMeant);
        if (isMeant || !payments.every(({ money }) => mayBeCharged(money?.state))) return [];
        const subject = payments[1]?.money?.resource ?? "the same terms";
        return repeatFinding(payments, seesDelivery && earlier.served_at === null, subject, this.#rules);
      });
      await this.insert(findings, true);
    }
  }
}

function rankOf(kind: string): number {
  return FINDING_KINDS.includes(kind) ? FINDING_KINDS.indexOf(kind) : FINDING_KINDS.length;
}

/** A trouble that ends and comes back is a new finding, so an old acknowledgement does not hide it. */
export async function setTrouble(
  sql: Sql,
  kind: string,
  subject: string,
  trouble?: Pick<Finding, "reason" | "detail" | "next_step">,
): Promise<void> {
  const stem = digestId("f", kind, subject).slice(0, 12);
  const [open] = await sql.all<{ id: string; at: number }>(
    "DELETE FROM payment_findings WHERE payment = ? AND id LIKE ? RETURNING id, at",
    NO_PAYMENT,
    `${stem}%`,
  );
  if (!trouble) return;
  const { id, at } = open ?? { id: stem + crypto.randomUUID().slice(-6), at: Date.now() };
  const texts = [trouble.reason, trouble.detail, trouble.next_step].map(toColumn);
  await sql.insert("payment_findings", COLUMNS, [[NO_PAYMENT, id, kind, 1, 0, rankOf(kind), at, 0, null, ...texts]]);
}
