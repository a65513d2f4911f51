import type { BookView } from "@haia-trace/book";
import { compareDecimals, formatDecimal } from "@haia-trace/core/adapter";
import { alignColumns, paint, safeText, withCommas } from "@haia-trace/kit";
import { type Budget, budgetText, periodAt } from "./budget.js";
import { budgetsIn, type Stop, stopIn } from "./controls.js";
import { sharedHolds } from "./holds.js";
import { marginsIn } from "./margins.js";
import { leftOf, type Use, usesOf } from "./spending.js";

/** Amounts are in whole units. */
interface BudgetStatus extends Budget {
  resets_at: string | null;
  last_used_on: string;
  /** Real money first, then the most used. */
  uses: { test: boolean; key: string | null; used: string; in_doubt: string; left: string }[];
}

export interface GuardStatus {
  stopped: Stop | null;
  budgets: BudgetStatus[];
}

const MOST_USES_SHOWN = 10;

export async function statusOf(view: BookView): Promise<GuardStatus> {
  const now = Date.now();
  const extras = [...(await marginsIn(view)), ...(await sharedHolds(view)).map(({ charge }) => charge)];
  const budgets: BudgetStatus[] = [];
  for (const { usedOn, ...budget } of await budgetsIn(view)) {
    const { end } = periodAt(budget, now);
    const uses = (await usesOf(view, budget, now, extras)).sort(mostPressingFirst);
    budgets.push({
      ...budget,
      resets_at: end === undefined ? null : new Date(end).toISOString(),
      last_used_on: usedOn,
      uses: uses.map(({ test, share, used, inDoubt }) => ({
        ...{ test, key: share, used: formatDecimal(used), in_doubt: formatDecimal(inDoubt) },
        left: formatDecimal(leftOf(budget, used)),
      })),
    });
  }
  return { stopped: (await stopIn(view)) ?? null, budgets };
}

function mostPressingFirst(left: Use, right: Use): number {
  return Number(left.test) - Number(right.test) || compareDecimals(right.used, left.used);
}

export function statusLines({ stopped, budgets }: GuardStatus): string[] {
  const none = ["", "No guard has used this book with a budget."];
  return [
    stopped ? stopLine(stopped) : "Payments are allowed.",
    ...(budgets.length > 0 ? budgets.flatMap(budgetLines) : none),
  ];
}

export function stopLine({ at, reason }: Stop): string {
  const why = reason ? ` (${safeText(reason)})` : "";
  return `${paint("red", "Payments are stopped")} since ${at}${why}. Allow them with \`haia-trace guard resume\`.`;
}

function budgetLines(budget: BudgetStatus): string[] {
  const { uses, resets_at, asset, by, limit } = budget;
  const rows = uses
    .slice(0, MOST_USES_SHOWN)
    .map(({ test, key, used, in_doubt, left }) => [
      ...(by ? [key === null ? "(none)" : safeText(key)] : []),
      `${used} ${test ? "test " : ""}${safeText(asset)} used${in_doubt === "0" ? "" : `, ${in_doubt} of it in doubt`}`,
      paint(left === "0" ? "red" : "green", `${left} left`),
    ]);
  const hidden = uses.length - rows.length;
  return [
    "",
    safeText(budgetText(budget)) + (resets_at ? paint("dim", `, resets at ${resets_at}`) : ""),
    ...alignColumns(rows.length > 0 ? rows : [["nothing used", `${limit} left`]], "  "),
    ...(hidden > 0 ? [`  and ${withCommas(hidden)} more; --json lists them all`] : []),
  ];
}
