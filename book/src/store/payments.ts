import { type Decision, decidePayment } from "../judge/decide.js";
import { findingsOfPayment, findingsOfPurchases } from "../judge/findings.js";
import { linkSides } from "../judge/link.js";
import type { Rules } from "../judge/rules.js";
import type { Side } from "../judge/side.js";
import { distinct } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { FindingTable } from "./findings.js";
import { MovementTable } from "./movements.js";
import { PermitFindings } from "./permits.js";
import { keysOf, type SideKeys, SideTable } from "./sides.js";
import { TallyChanges } from "./tallies.js";

/** Keeps everything that is worked out from sides in step with them: payments, movements, findings and tallies. */
export class Payments {
  readonly sides: SideTable;
  readonly tallies: TallyChanges = new TallyChanges();
  readonly #sql: Sql;
  readonly #rules: Rules;
  readonly #movements: MovementTable;
  readonly #findings: FindingTable;
  readonly #permits: PermitFindings;

  constructor(sql: Sql, rules: Rules) {
    this.#sql = sql;
    this.#rules = rules;
    this.sides = new SideTable(sql, rules);
    this.#movements = new MovementTable(sql, this.sides);
    this.#findings = new FindingTable(sql, rules, this.sides);
    this.#permits = new PermitFindings(sql, rules, this.sides, this.#findings);
  }

  /** Replaces the sides of some operations, and works out again each payment that the old or the new ones touch. */
  async replace(old: readonly Side[], fresh: readonly Side[]): Promise<void> {
    const keys = new Map([...old, ...fresh].map((side) => [side, keysOf(side)]));
    await this.sides.remove(old);
    const neighbours = await this.#neighboursOf(old, fresh, keys);
    const undone = distinct([...old, ...neighbours], ({ payment }) => payment);
    await this.#movements.remove(undone);
    await this.#findings.remove(undone);

    const before = neighbours.map(({ payment, isLoose }) => ({ payment, isLoose }));
    const payments = linkSides([...neighbours, ...fresh], this.#rules.glossary).map((group) => this.#settle(group));
    for (const [at, { id, payment, isLoose }] of neighbours.entries()) {
      if (payment === before[at]?.payment && isLoose === before[at]?.isLoose) continue;
      await this.#sql.run("UPDATE receipts SET payment = ?, is_loose = ? WHERE id = ?", payment, Number(isLoose), id);
    }
    await this.#movements.insert(payments, await this.sides.insert(fresh, keys));
    await this.#findings.insert(payments.flatMap((payment) => findingsOfPayment(payment, this.#rules)));
    await this.#findings.insert(findingsOfPurchases(payments, this.#rules));
    await this.#permits.judge(payments);

    for (const side of keys.keys()) this.#findings.stir(side);
    for (const side of old) this.tallies.of(side.runs).add(side, -1);
    for (const side of fresh) this.tallies.of(side.runs).add(side, 1);
  }

  /** Writes what was gathered over several calls of `replace`. */
  async save(): Promise<void> {
    await this.#findings.findRepeats();
    await this.#movements.saveTotals();
    await this.tallies.save(this.#sql);
  }

  #settle(group: Side[]): Decision {
    const payment = decidePayment(group, this.#rules);
    const { money, lead, templates } = payment;
    const id = group.reduce((lowest, side) => Math.min(lowest, side.id), Infinity);
    const hasNoLink =
      money?.amount !== undefined && !money.payment_id && !money.reference && money.state !== "not_paid";
    for (const side of group) {
      side.payment = id;
      side.isLoose = hasNoLink && side === lead && !templates.includes(" + ");
    }
    return payment;
  }

  /** The stored sides that share a key, an operation or a payment with these, directly or through others. */
  async #neighboursOf(old: readonly Side[], fresh: readonly Side[], keys: Map<Side, SideKeys>): Promise<Side[]> {
    const found = new Map<number, Side>();
    for (let [stored, seeds] = [old, [...old, ...fresh]]; seeds.length > 0; ) {
      const all = seeds.map((side) => keys.get(side) as SideKeys);
      const listOf = (some: SideKeys[], key: keyof SideKeys): number[] => distinct(some, (own) => own[key]);
      const paymentKeys = listOf(all, "payment_key");
      const searches: [string, number[]][] = [
        ["payment IN (?)", distinct(stored, ({ payment }) => payment)],
        ["operation IN (?)", stored === old ? [] : distinct(stored, ({ operation }) => operation)],
        ["payment_key IN (?)", [...paymentKeys, ...listOf(all, "whole_key")]],
        ["whole_key IN (?)", paymentKeys],
        ["purchase_key IN (?)", listOf(all, "purchase_key")],
        // Two ids are never joined, so the many payments of one batch transaction leave each other alone.
        [
          "reference_key IN (?)",
          listOf(
            all.filter(({ payment_key }) => payment_key === null),
            "reference_key",
          ),
        ],
        [
          "reference_key IN (?) AND payment_key IS NULL",
          listOf(
            all.filter(({ payment_key }) => payment_key !== null),
            "reference_key",
          ),
        ],
      ];
      seeds = [];
      for (const [condition, list] of searches) {
        for (const side of list.length > 0 ? await this.sides.where(condition, list) : []) {
          if (found.has(side.id)) continue;
          found.set(side.id, side);
          keys.set(side, keysOf(side));
          seeds.push(side);
        }
      }
      stored = seeds;
    }
    return [...found.values()];
  }
}
