import type { Completeness, Money, MoneyState } from "@haia-trace/core";
import { formatDecimal, parseDecimal } from "@haia-trace/core/internal";
import { paint, type Style, safeText } from "@haia-trace/kit";
import { type Asset, findAsset } from "../packs/glossary.js";

export type Sum = Pick<Money, "amount" | "asset" | "network">;

export const STATE_WORDING: Record<MoneyState, { label: string; style: Style; retry: string }> = {
  paid: { label: "paid", style: "green", retry: "Not safe: the money moved, so a retry pays again." },
  not_paid: { label: "not paid", style: "cyan", retry: "Safe: the money did not move and no longer can." },
  unknown: {
    label: "unknown",
    style: "yellow",
    retry: "Not safe: the money may have moved, or still may, so a retry may pay twice.",
  },
  promised: {
    label: "promised",
    style: "blue",
    retry: "Not safe: the payment was accepted and will be settled later.",
  },
  held: { label: "held", style: "magenta", retry: "Not safe: the money is locked in escrow." },
  refunded: { label: "refunded", style: "cyan", retry: "The money moved and came back, so a retry is a new payment." },
};

/** `0.01 USDC` where a pack knows the asset, and raw units where none does: decimals are never guessed. */
export function formatAmount({ amount, asset, network }: Sum, assets: readonly Asset[]): string {
  const exact = parseDecimal(amount);
  if (!exact) return "amount unknown";
  const known = findAsset(assets, asset, network);
  if (known) return `${formatDecimal(exact, known.decimals)} ${known.symbol}`;
  return asset === undefined ? `${amount} units` : `${amount} units of ${asset}`;
}

export function amountText(sum: Sum, assets: readonly Asset[]): string {
  return safeText(formatAmount(sum, assets));
}

export function stateText(state: MoneyState, upperCase = false): string {
  const { label, style } = STATE_WORDING[state];
  return paint(style, upperCase ? label.toUpperCase() : label);
}

export function completenessText(completeness: Completeness, upperCase = false): string {
  return paint(completeness === "full" ? "green" : "yellow", upperCase ? completeness.toUpperCase() : completeness);
}
