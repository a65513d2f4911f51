import type { IntentEnvelope, Value, Amount as WireAmount } from "@axorum/client";
import { type Amount, type Binding, type Intent, USAGE_MOVES } from "./contract.js";

/** An envelope without identity, id and pin. Newer ledgers read the two keys that the published type lacks. */
export type WireContent = Omit<IntentEnvelope, "agent" | "attestation" | "transaction" | "policy"> &
  Pick<Intent, "fulfills" | "rail">;

/** Keys come out in one order, so that the same intent is always the same bytes. */
export function wireContent(intent: Intent): WireContent {
  const bindings = Object.entries(intent.bindings ?? {})
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .map(([name, binding]) => [name, wireValue(binding)]);
  const content: WireContent = {
    action: { action: intent.action, bindings: Object.fromEntries(bindings) },
    entries: intent.entries.map(({ account, side, amount }) => ({ account, side, amount: wireAmount(amount) })),
    evidence: intent.evidence ?? [],
    justification: intent.justification,
  };
  for (const key of USAGE_MOVES) {
    const move = intent[key];
    if (move) content[key] = { usage: move.usage, amount: wireAmount(move.amount) };
  }
  if (intent.fulfills?.length) content.fulfills = intent.fulfills;
  if (intent.rail) content.rail = intent.rail;
  return content;
}

function wireAmount({ minor, currency }: Amount): WireAmount {
  return { minor: BigInt(minor), currency };
}

function wireValue(binding: Binding): Value {
  if (binding.Amount) return { Amount: wireAmount(binding.Amount) };
  if (binding.Int !== undefined) return { Int: BigInt(binding.Int) };
  if (binding.Tick !== undefined) return { Tick: BigInt(binding.Tick) };
  return binding as Value;
}
