import { MONEY_STATES } from "haia-trace";
import type { Book } from "haia-trace/book";
import { event } from "../support/events.js";
import { listed } from "../support/projects.js";

export const SIDES = ["buyer", "seller", "bank"];
const FACTS = "amount asset network payer payee reference resource payment_id purchase_id part_of".split(" ");

/** A template of no protocol, whose money is whatever the `shop.seen` event says. JSON is YAML too. */
export function template(side: string, money = {}) {
  const seen = { event: "shop.seen", role: side };
  const states = MONEY_STATES.flatMap((state) => [
    { state, verified: true, when: [{ ...seen, where: { state, verified: true } }] },
    { state, when: [{ ...seen, where: { state } }] },
  ]);
  return {
    template: side,
    version: 1,
    applies_to: [{ event: "shop.*", role: side }],
    global_ids: ["global-.*"],
    stages: [
      { id: "payment", required: true, match: [seen] },
      { id: "delivery", required: true, match: [{ event: "shop.delivered", role: side }] },
    ],
    exceptions: [
      { ...seen, where: { is_refuted: true } },
      { ...seen, where: { is_lost: true }, finding: "paid_not_delivered" },
    ],
    checks: [{ id: "cap", at_most: { value: { ...seen, field: "fee" }, limit: "1" }, explanation: "the fee is high" }],
    money: { ...Object.fromEntries(FACTS.map((fact) => [fact, [{ ...seen, field: fact }]])), states, ...money },
  };
}

export const TEMPLATES = Object.fromEntries(
  SIDES.map((side) => [`.trace/templates/${side}.yaml`, JSON.stringify(template(side))]),
);

/** One side's events for an operation: by default, 10 EUR paid and delivered. */
export function seen(
  role: string,
  context_id: string,
  { at, delivered = true, ...facts }: Record<string, unknown> = {},
) {
  const envelope = { role, context_id, ...(at ? { occurred_at: at as string } : {}) };
  const payment = event("shop.seen", { state: "paid", amount: "10", asset: "EUR", ...facts }, envelope);
  return delivered ? [payment, event("shop.delivered", {}, envelope)] : [payment];
}

/** Totals or groups as `state amount ×count`. */
export function brief(totals: { state: string; amount: string; count: number }[]) {
  return totals.map(({ state, amount, count }) => `${state} ${amount} ×${count}`);
}

export async function standing(book: Book) {
  const findings = await listed(book.findings());
  return { totals: brief(await book.totals()), findings: findings.map(({ kind }) => kind), ...(await book.caveats()) };
}

export const UNKNOWN = { state: "unknown", delivered: false };
export const NOT_PAID = { state: "not_paid", delivered: false };
export const VERIFIED = { verified: true };
