import type { Total } from "@haia-trace/book";
import { amountText } from "@haia-trace/book/wording";
import { counted, paint, safeText } from "@haia-trace/kit";
import { knownAmount } from "../export/totals.js";

export function sumText(total: Total): string {
  return safeText(amountText(knownAmount(total), total));
}

export function moreRowsLines(hidden: number, noun = "row"): string[] {
  if (hidden <= 0) return [];
  return [paint("dim", `    and ${counted(hidden, `more ${noun}`)}: --json and --format csv list them all`)];
}
