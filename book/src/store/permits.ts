import { shellWord } from "@haia-trace/core/text";
import { type Decision, decidePayment } from "../judge/decide.js";
import { digestId, mayBeCharged, paymentIdOf, type Raised } from "../judge/findings.js";
import type { Rules } from "../judge/rules.js";
import type { Side } from "../judge/side.js";
import { groupBy, identityKey, pagesOf, toColumn } from "../keys.js";
import type { Sql } from "../sql/database.js";
import { recall, remember } from "../sql/schema.js";
import type { FindingTable } from "./findings.js";
import type { SideTable } from "./sides.js";

/** For each wallet, when it first paid under a permit. */
const WALLETS = "book.permit-wallets";

/**
 * The findings about permits that no one operation shows. A permit is a receipt that is `part_of` a payment, from a
 * template that can raise `permit_unused`.
 */
export class PermitFindings {
  readonly #sql: Sql;
  readonly #rules: Rules;
  readonly #sides: SideTable;
  readonly #findings: FindingTable;

  constructor(sql: Sql, rules: Rules, sides: SideTable, findings: FindingTable) {
    this.#sql = sql;
    this.#rules = rules;
    this.#sides = sides;
    this.#findings = findings;
  }

  /** For payments that have just been stored. */
  async judge(payments: readonly Decision[]): Promise<void> {
    const wallets = new Map(await recall<[string, number][]>(this.#sql, WALLETS));
    const begun = new Map<string, Decision>();
    for (const payment of payments) {
      const wallet = this.#permitOf(payment) && this.#walletOf(payment);
      if (!wallet || payment.startedAt >= (wallets.get(wallet) ?? Infinity)) continue;
      wallets.set(wallet, payment.startedAt);
      begun.set(wallet, payment);
    }
    await this.#raise(payments, wallets);
    if (begun.size === 0) return;
    await remember(this.#sql, WALLETS, [...wallets]);
    // Runs arrive in any order, so later payments may be in the book already.
    for (const first of begun.values()) {
      for (const page of pagesOf(await this.#paymentsSince(first), 2000)) {
        const groups = groupBy(await this.#sides.where("payment IN (?)", page), ({ payment }) => payment);
        await this.#raise(
          Array.from(groups.values(), (sides) => decidePayment(sides, this.#rules)),
          wallets,
        );
      }
    }
  }

  #raise(payments: readonly Decision[], wallets: ReadonlyMap<string, number>): Promise<void> {
    return this.#findings.insert(payments.flatMap((payment) => this.#findingOf(payment, wallets) ?? []));
  }

  #findingOf(payment: Decision, wallets: ReadonlyMap<string, number>): Raised | undefined {
    const { money, lead, startedAt } = payment;
    const raised = (kind: string, side: Side, reason: string, nextStep: string): Raised => {
      const id = digestId("f", kind, paymentIdOf(payment, this.#rules));
      return { id, kind, reason, detail: reason, at: startedAt, nextStep, side, payments: [payment] };
    };
    const permit = this.#permitOf(payment);
    if (permit) {
      if (money?.state !== "not_paid") return undefined;
      const step = `Reverse the entries of ${permit.name} on the ledger. A new payment gets a permit of its own.`;
      return raised("permit_unused", permit, "the payment that was signed under it did not move", step);
    }
    if (wallets.size === 0 || !mayBeCharged(money?.state)) return undefined;
    if (startedAt < (wallets.get(this.#walletOf(payment) ?? "") ?? Infinity)) return undefined;
    const step = `Find what paid from this wallet with no permit: \`haia-trace receipt show ${shellWord(lead.name)}\``;
    return raised("no_permit", lead, "its wallet pays under permits, and it has none", step);
  }

  #permitOf({ sides, lead }: Decision): Side | undefined {
    return sides.find((side) => {
      if (side === lead || !side.money?.part_of || side.template === null) return false;
      const { exceptions = [] } = this.#rules.template(side.template).template;
      return exceptions.some((rule) => typeof rule !== "string" && rule.finding === "permit_unused");
    });
  }

  /** One key may hold test money and real money, and use permits for only one of them. */
  #walletOf({ money, direction }: Decision): string | undefined {
    if (!money?.payer || (direction !== "out" && direction !== "internal")) return undefined;
    return `${identityKey(money.payer)} ${this.#rules.glossary.unitOf(money.asset, money.network).test ? "test" : "real"}`;
  }

  async #paymentsSince({ money, startedAt }: Decision): Promise<number[]> {
    const rows = await this.#sql.all<{ payment: number }>(
      "SELECT DISTINCT m.payment FROM movements m JOIN terms t ON t.id = m.terms WHERE m.at >= ? AND t.payer_key = ?",
      startedAt,
      toColumn(identityKey(money?.payer ?? "")),
    );
    return rows.map(({ payment }) => payment);
  }
}
