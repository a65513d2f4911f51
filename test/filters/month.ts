import { MONEY_STATES } from "haia-trace";
import { event, TERMS } from "../support/events.js";
import { project } from "../support/projects.js";

export const USDC = { asset: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", network: "eip155:8453" };
export const TEST_USDC = { asset: TERMS.asset, network: TERMS.network };
export const WALLET = `0x${"9".repeat(40)}`;
export const GPU = { payee: `0x${"aB".repeat(20)}`, resource: "https://gpu.example.com/render" };
export const DATA = { payee: `0x${"2".repeat(40)}`, resource: "https://data.example.org/prices" };

const FACTS = ["amount", "asset", "network", "payer", "payee", "reference", "resource", "payment_id", "purchase_id"];

/** A template of no protocol, whose money is whatever its events say. JSON is YAML too. */
function template(role: string) {
  const seen = { event: "trade.seen", role };
  const moved = (state: string) => ({
    event: `trade.${state}`,
    role,
    field: "amount",
    payee: "payee",
    payer: "payer",
    state,
  });
  return {
    template: role,
    version: 1,
    applies_to: [{ event: "trade.*", role }],
    stages: [{ id: "payment", required: true, match: [seen] }],
    exceptions: [{ event: "trade.lost", role, finding: "paid_not_delivered", next_step: "Claim {reference}." }],
    money: {
      ...Object.fromEntries(FACTS.map((fact) => [fact, [{ ...seen, field: fact }]])),
      direction: ["out", "in", "relayed"].map((is) => ({ is, when: [{ ...seen, where: { direction: is } }] })),
      movements: [moved("held"), { ...moved("paid"), from: "held" }, { ...moved("refunded"), from: "held" }],
      states: MONEY_STATES.flatMap((state) => [
        { state, verified: true, when: [{ ...seen, where: { state, verified: true } }] },
        { state, when: [{ ...seen, where: { state } }] },
      ]),
    },
  };
}

export const TEMPLATES = Object.fromEntries(
  ["trader", "witness"].map((role) => [`.trace/templates/${role}.yaml`, JSON.stringify(template(role))]),
);

/** By default, 1 USDC paid from `WALLET` to `GPU` on 1 December. `later` lists more events as `[type, payload, time]`. */
export function trade(
  id: string,
  { at = "2026-12-01T09:00:00Z", role = "trader", lost = false, later = [], ...facts } = {},
) {
  const envelope = { role, context_id: id, occurred_at: at };
  const terms = { state: "paid", direction: "out", amount: "1000000", ...USDC, payer: WALLET, ...GPU };
  return [
    event("trade.seen", { ...terms, reference: `ref-${id}`, payment_id: id, ...facts }, envelope),
    ...(lost ? [event("trade.lost", {}, envelope)] : []),
    ...later.map(([type, payload, time = at]) => event(`trade.${type}`, payload, { ...envelope, occurred_at: time })),
  ];
}

/** A project with a run for each list of trades. Nothing is built: every command takes the runs in itself. */
export function month(runs: Record<string, unknown[][]>, files: Record<string, string> = {}) {
  const events = Object.fromEntries(Object.entries(runs).map(([run, trades]) => [run, trades.flat()]));
  return project(events, { ...TEMPLATES, ...files });
}

/** Totals or groups as `state amount ×count`. */
export function brief(totals: { state: string; amount: string; count: number }[]) {
  return totals.map(({ state, amount, count }) => `${state} ${amount} ×${count}`);
}
