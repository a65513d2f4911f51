import { stringifyJson } from "@axorum/client";
import { type Entry, type Intent, totalsOf } from "./contract.js";
import type { WireContent } from "./wire.js";

/** What a receipt says of an intent. Bindings and the justification appear only as hashes. */
export interface Terms {
  action: string;
  /** The total debited, in minor units. Absent if the entries are in several currencies. */
  amount?: string;
  currency?: string;
  /** Each is absent if that side has several accounts. */
  debit?: string;
  credit?: string;
  justification_hash: string;
  /** Covers what the intent does and leaves out its reasons, which a model rewords when it retries. */
  effect_hash: string;
  /** It approves a payment that is made elsewhere. */
  permit?: true;
}

export async function termsOf(intent: Intent, content: WireContent): Promise<Terms> {
  const { justification, evidence: _evidence, ...effect } = content;
  const [justification_hash, effect_hash] = await Promise.all([sha256(justification), sha256(stringifyJson(effect))]);
  return {
    action: intent.action,
    ...moneyOf(intent.entries),
    debit: onlyAccount(intent.entries, "Debit"),
    credit: onlyAccount(intent.entries, "Credit"),
    justification_hash,
    effect_hash,
  };
}

/** Equal for two intents that give the same justification and evidence. */
export function groundsOf({ justification_hash }: Terms, evidence: unknown): string {
  return JSON.stringify([justification_hash, evidence ?? []]);
}

function moneyOf(entries: readonly Entry[]): Pick<Terms, "amount" | "currency"> {
  const [first, ...others] = totalsOf(entries, "Debit");
  if (!first) return { amount: "0" };
  return others.length > 0 ? {} : { amount: String(first[1]), currency: first[0] };
}

function onlyAccount(entries: readonly Entry[], side: Entry["side"]): string | undefined {
  const [first, ...others] = new Set(entries.filter((entry) => entry.side === side).map(({ account }) => account));
  return others.length > 0 ? undefined : first;
}

export async function sha256(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
