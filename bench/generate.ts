import { createCipheriv } from "node:crypto";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { TraceEvent } from "haia-trace";

/**
 * `friendly` is an agent's run as it is recorded: payments of four events, several in flight, one in ten gone wrong.
 * `shuffled` is the same events in no order.
 */
export type Shape = "friendly" | "shuffled" | "one huge operation" | "one-event operations";

const PAYMENTS_IN_FLIGHT = 32;
const EVENTS_A_PAYMENT = 4;
const NETWORK = "eip155:8453";
const USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const PRICES = ["500", "2500", "10000", "75000", "1200000"];
const SELLERS = 24;
const START = Date.UTC(2026, 10, 2, 8);

/** Writes a buyer's x402 run of exactly `events` lines. The same arguments give the same bytes. */
export function writeRun(path: string, events: number, shape: Shape = "friendly", seed = 1): void {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, "w");
  let text = "";
  for (const event of generateEvents(events, shape, seed)) {
    text += `${JSON.stringify(event)}\n`;
    if (text.length < 1024 * 1024) continue;
    writeFileSync(file, text);
    text = "";
  }
  writeFileSync(file, text);
  closeSync(file);
}

export function* generateEvents(events: number, shape: Shape = "friendly", seed = 1): Generator<TraceEvent, void> {
  const noise = noiseFor(seed);
  const order = Uint32Array.from({ length: events }, (_, seq) => seq);
  if (shape === "shuffled") {
    for (let at = events - 1; at > 0; at--) {
      const other = noise("shuffle", at).readUInt32LE() % (at + 1);
      [order[at], order[other]] = [order[other] as number, order[at] as number];
    }
  }
  for (const seq of order) yield eventAt(seq, events, shape, noise, START + seed);
}

type Noise = (purpose: string, index: number) => Buffer;

/** Sixteen bytes that depend on the arguments alone, so that any event can be made without those before it. */
function noiseFor(seed: number): Noise {
  const cipher = createCipheriv("aes-128-ecb", Buffer.from(String(seed).padStart(16)), null);
  return (purpose, index) =>
    cipher.update(purpose.slice(0, 6) + String(index).padStart(16 - Math.min(purpose.length, 6)));
}

function eventAt(seq: number, events: number, shape: Shape, noise: Noise, start: number): TraceEvent {
  const waveStart = seq - (seq % (PAYMENTS_IN_FLIGHT * EVENTS_A_PAYMENT));
  const waveWidth = Math.min(PAYMENTS_IN_FLIGHT, Math.ceil((events - waveStart) / EVENTS_A_PAYMENT));
  const payment = waveStart / EVENTS_A_PAYMENT + ((seq - waveStart) % waveWidth);
  const step = Math.floor((seq - waveStart) / waveWidth);
  const operation = { "one huge operation": 0, "one-event operations": seq, friendly: payment, shuffled: payment }[
    shape
  ];
  const [event_type, payload] = stepOf(step, noise("pay", payment));
  return {
    event_id: uuid(noise("event", seq)),
    event_type,
    occurred_at: new Date(start + seq * 11).toISOString(),
    context_id: uuid(noise("op", operation)),
    seq,
    adapter: "bench",
    role: "client",
    payload,
  };
}

function stepOf(step: number, dice: Buffer): [string, Record<string, unknown>] {
  const seller = dice.readUInt8(0) % SELLERS;
  const resource = { url: `https://api${seller}.example.com/v1/item-${dice.readUInt8(1) % 6}`, description: "Data" };
  const requirements = {
    scheme: "exact",
    network: NETWORK,
    asset: USDC,
    amount: PRICES[dice.readUInt8(2) % PRICES.length],
    pay_to: `0x${String(seller + 10).repeat(20)}`,
    max_timeout_seconds: 60,
  };
  if (step === 0) return ["x402.payment.required", { x402_version: 2, resource, accepts: [requirements] }];
  const terms = { x402_version: 2, resource, requirements };
  if (step < 3) return [step === 1 ? "x402.payment.creating" : "x402.payment.submitted", terms];
  if (dice.readUInt16LE(3) % 10 === 0) {
    const settle = { success: false, transaction: "", network: NETWORK, error_reason: "insufficient_funds" };
    return ["x402.settle.failed", { ...terms, settle }];
  }
  const transaction = `0x${dice.toString("hex").repeat(2)}`;
  const settle = { success: true, transaction, network: NETWORK, payer: `0x${"a7".repeat(20)}` };
  return ["x402.payment.responded", { ...terms, settle }];
}

function uuid(bytes: Buffer): string {
  const hex = bytes.toString("hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}
