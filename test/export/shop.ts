import { event, ndjson } from "../support/events.js";
import { filesIn } from "../support/folders.js";
import { project } from "../support/projects.js";

export const HUGE = "123456789012345678901234567890";

export const SHOP = `template: shop
version: 1
applies_to: [{ event: "shop.*" }]
stages:
  - { id: order, required: true, match: [{ event: shop.ordered }] }
  - { id: gift, required: false, match: [{ event: shop.wrapped }] }
  - { id: charge, required: true, match: [{ event: shop.charged }], missing_explanation: "no *charge* was seen" }
exceptions:
  - { event: shop.failed, resolved_by: [{ event: shop.charged }] }
checks:
  - id: within-order
    at_most:
      value: { event: shop.charged, field: amount }
      limit: { event: shop.ordered, field: amount }
    explanation: the charge is above the order
money:
  amount: [{ event: shop.ordered, field: amount }]
  asset: [{ constant: GOLD }]
  payee: [{ event: shop.ordered, field: payee }]
  states: [{ state: paid, when: [{ event: shop.charged }] }]
  next_steps: { unknown: Ring the shop. }
`;

export const AUDIT = `template: audit
version: 1
applies_to: [{ event: shop.ordered }]
stages: [{ id: seen, required: true, match: [{ event: shop.ordered }] }]
`;

/** An order and the events after it. Amounts are written as bare JSON numbers, however long. */
export function order(context_id: string, { amount = "25", payee = "baker", after = ["charged"], charged = "" } = {}) {
  const events = [
    event("shop.ordered", { amount: `#${amount}#`, payee }, { context_id }),
    ...after.map((type) => event(`shop.${type}`, { amount: `#${charged || amount}#` }, { context_id })),
  ];
  return ndjson(events).replace(/"amount":"#([^#]*)#"/g, '"amount":$1');
}

/** A project with one run, `day`. */
export function shopWith(run: string, files = {}) {
  return project({ day: run }, { ".trace/templates/shop.yaml": SHOP, ...files });
}

/** Every file but the book's own, which any command may bring up to date. */
export function filesBesideBook(dir: string) {
  return Object.entries(filesIn(dir)).filter(([name]) => !name.startsWith(".trace/book/"));
}
