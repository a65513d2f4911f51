import { join } from "node:path";
import { MONEY_STATES } from "haia-trace";
import { cli, cliJson } from "../support/cli.js";
import { event, ndjson } from "../support/events.js";
import { tempDir } from "../support/folders.js";

export const SIDES = ["buyer", "seller", "bank"];
const FACTS = [
  "amount",
  "asset",
  "network",
  "payer",
  "payee",
  "reference",
  "resource",
  "payment_id",
  "purchase_id",
  "part_of",
];

/** A template of no protocol, whose money is whatever the `shop.seen` event says. JSON is YAML too. */
function template(side: string) {
  const seen = { event: "shop.seen", role: side };
  const states = MONEY_STATES.flatMap((state) => [
    { state, verified: true, when: [{ ...seen, where: { state, verified: true } }] },
    { state, when: [{ ...seen, where: { state } }] },
  ]);
  return {
    template: side,
    version: 1,
    applies_to: [{ event: "shop.*", role: side }],
    stages: [
      { id: "payment", required: true, match: [seen] },
      { id: "delivery", required: true, match: [{ event: "shop.delivered", role: side }] },
    ],
    exceptions: [{ ...seen, where: { is_refuted: true } }],
    checks: [{ id: "cap", at_most: { value: { ...seen, field: "fee" }, limit: "1" }, explanation: "the fee is high" }],
    money: { ...Object.fromEntries(FACTS.map((fact) => [fact, [{ ...seen, field: fact }]])), states },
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

/** A project whose runs have each been built. */
export async function project(runs: Record<string, unknown[][]>, files: Record<string, string> = {}) {
  const events = Object.entries(runs).map(([run, parts]) => [`.trace/events/${run}.ndjson`, ndjson(parts.flat())]);
  const cwd = tempDir({ ...TEMPLATES, ...Object.fromEntries(events), ...files });
  const run = (...args: string[]) => cli(args, { cwd });
  const built = await run("build", "--all");
  if (built.status !== 0) throw new Error(built.stderr);
  return {
    cwd,
    run,
    report: (...args: string[]) => cliJson(["report", ...args], { cwd }),
    async page(...args: string[]) {
      await run("report", "--out", "page.html", ...args);
      return join(cwd, "page.html");
    },
  };
}

/** Totals or groups as `state amount ×count`. */
export function brief(totals: { state: string; amount: string; count: number }[]) {
  return totals.map(({ state, amount, count }) => `${state} ${amount} ×${count}`);
}

export const UNKNOWN = { state: "unknown", delivered: false };
export const NOT_PAID = { state: "not_paid", delivered: false };
export const VERIFIED = { verified: true };
