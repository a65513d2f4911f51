import type { TraceEvent } from "haia-trace";

const START = Date.UTC(2026, 11, 1, 9);
let made = 0;

/** An event of operation `op`, one second after the one made before it. */
export function event(event_type: string, payload = {}, overrides: Partial<TraceEvent> = {}): TraceEvent {
  const seq = made++;
  const { role, ...rest } = overrides;
  const occurred_at = new Date(START + seq * 1000).toISOString();
  const whole = { event_id: `e${seq}`, event_type, occurred_at, context_id: "op", seq, adapter: "test", role, payload };
  return JSON.parse(JSON.stringify({ ...whole, ...rest }));
}

export function ndjson(events: unknown[]) {
  return events.map((item) => `${JSON.stringify(item)}\n`).join("");
}

export const TERMS = {
  scheme: "exact",
  network: "eip155:84532",
  asset: "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
  amount: "10000",
  pay_to: "0x1111111111111111111111111111111111111111",
};

/** A buyer's x402 payment, with the fields that Haia Trace 0.0.10 records. */
export function buyerPayment(context_id: string, ending: "paid" | "lost" | "failed" = "paid") {
  const side = { context_id, role: "client" };
  const terms = { x402_version: 2, resource: { url: "https://api.example.com/report" }, requirements: TERMS };
  const transaction = `0x${Buffer.from(context_id).toString("hex").padStart(64, "0").slice(-64)}`;
  const settle = { success: true, transaction, network: TERMS.network };
  const events = [event("x402.payment.creating", terms, side), event("x402.payment.submitted", terms, side)];
  if (ending === "paid") events.push(event("x402.payment.responded", { ...terms, settle }, side));
  if (ending === "failed") events.push(event("x402.payment.failed", terms, side));
  return events;
}
