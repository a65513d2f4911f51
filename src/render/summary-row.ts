import { safeText } from "@haia-trace/kit";
import type { Asset } from "../packs/glossary.js";
import type { Summary } from "../store/summary.js";
import { amountText, completenessText, stateText } from "./money.js";

/** A receipt as the cells of one table row: verdict, amount, money state, template, operation. */
export function summaryCells(
  { completeness, money, template, operation }: Summary,
  assets: readonly Asset[],
): string[] {
  return [
    completenessText(completeness),
    money ? amountText(money, assets) : "-",
    money ? `${stateText(money.state)}${money.verified ? ", verified" : ""}` : "-",
    safeText(template, 40),
    safeText(operation, 100),
  ];
}

/** What keeps a receipt from being full, in a few words. */
export function shortfallText({ missing, faults, violations }: Summary): string {
  const parts = [
    violations && `violates ${violations.join(", ")}`,
    missing && `no ${missing.join(", ")}`,
    faults?.join(", "),
  ];
  return safeText(parts.filter(Boolean).join("; "), 120);
}
