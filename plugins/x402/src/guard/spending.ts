import type { BookView, Filter } from "@haia-trace/book";
import { amountText } from "@haia-trace/book/wording";
import {
  addDecimals,
  compareDecimals,
  type Decimal,
  formatDecimal,
  parseDecimal,
  subtractDecimals,
  ZERO,
} from "@haia-trace/core/adapter";
import { oneSpelling } from "../chain/spelling.js";
import { type Budget, budgetText, type Charge, covers, inWholeUnits, periodAt, shareOf } from "./budget.js";
import { GuardError, type Obstacle } from "./error.js";
import { marginsIn } from "./margins.js";

/** What has been taken of one share of a budget, in whole units. */
export interface Use {
  test: boolean;
  share: string | null;
  used: Decimal;
  /** The part of `used` that may yet come back. */
  inDoubt: Decimal;
}

const MOST_DOUBTS_ASKED = 200;

/** A payment is `internal` when the book also holds its seller, and has left the wallet all the same. */
export const OUTGOING: Filter = { direction: ["out", "internal"] };
export const SPENT: Filter = { ...OUTGOING, money: ["paid", "unknown", "promised", "held"] };

/** The uses in the period that holds `at`. `extras` are charges that the book's totals do not show. */
export async function usesOf(
  view: Pick<BookView, "totals">,
  budget: Budget,
  at: number,
  extras: readonly Charge[],
  only: Filter = {},
): Promise<Use[]> {
  const since = periodAt(budget, at).start;
  const uses = new Map<string, Use>();
  function add(charge: Pick<Charge, "amount" | "unit">, share: string | null, isInDoubt: boolean): void {
    if (!covers(budget, charge.unit)) return;
    const [{ test }, amount] = [charge.unit, inWholeUnits(budget, charge)];
    const key = JSON.stringify([test, share]);
    const { used, inDoubt } = uses.get(key) ?? { used: ZERO, inDoubt: ZERO };
    uses.set(key, {
      test,
      share,
      used: addDecimals(used, amount),
      inDoubt: addDecimals(inDoubt, isInDoubt ? amount : ZERO),
    });
  }
  for (const total of await view.totals({ ...SPENT, ...only, since }, budget.by)) {
    const share = budget.by === "payee" && total.key ? oneSpelling(total.key) : (total.key ?? null);
    add({ amount: total.amount, unit: total }, share, total.state === "unknown");
  }
  for (const extra of extras) if (extra.at >= (since ?? 0)) add(extra, shareOf(budget, extra), true);
  return [...uses.values()];
}

export function leftOf({ limit }: Budget, used: Decimal): Decimal {
  const left = subtractDecimals(parseDecimal(limit) ?? ZERO, used);
  return left.units < 0n ? ZERO : left;
}

/** Once there are budgets, an asset that none covers is refused. */
export function assertCovered(budgets: readonly Budget[], { amount, unit }: Charge): void {
  if (budgets.length === 0 || budgets.some((budget) => covers(budget, unit))) return;
  throw new GuardError(
    "over_budget",
    `No budget covers ${amountText(amount, unit)} on ${unit.network}, so nothing was paid.`,
  );
}

/** The first budget that the charge would pass. */
export async function findOverrun(
  view: Pick<BookView, "totals">,
  budgets: readonly Budget[],
  charge: Charge,
  extras: readonly Charge[],
): Promise<Obstacle | undefined> {
  const { test } = charge.unit;
  for (const budget of budgets.filter((budget) => covers(budget, charge.unit))) {
    const share = shareOf(budget, charge);
    const only = filterForShare(budget, share);
    const uses = await usesOf(view, budget, charge.at, extras, only);
    const { used = ZERO, inDoubt = ZERO } = uses.find((use) => use.test === test && use.share === share) ?? {};
    const needed = addDecimals(used, inWholeUnits(budget, charge));
    if (compareDecimals(needed, parseDecimal(budget.limit) ?? ZERO) <= 0) continue;
    const since = periodAt(budget, charge.at).start;
    const doubts = (later: BookView): Promise<string[]> => doubtsIn(later, { ...only, since, test });
    return { error: overBudget(budget, charge, used, inDoubt), doubts: inDoubt.units > 0n ? doubts : undefined };
  }
  return undefined;
}

/** The oldest, since they are the likeliest to have ended. */
async function doubtsIn(view: BookView, filter: Filter): Promise<string[]> {
  const operations = (await marginsIn(view)).slice(0, MOST_DOUBTS_ASKED).map(({ operation }) => operation);
  for await (const { receipts } of view.payments(
    { ...OUTGOING, ...filter, money: "unknown" },
    { limit: MOST_DOUBTS_ASKED },
  )) {
    operations.push(...receipts.map(({ operation }) => operation));
  }
  return [...new Set(operations)];
}

function filterForShare({ by }: Budget, share: string | null): Filter {
  if (by === undefined || share === null) return {};
  if (by === "payee") return { payee: share };
  return by === "host" ? { resourceHost: share } : { tags: { [by.slice("tag:".length)]: share } };
}

function overBudget(budget: Budget, charge: Charge, used: Decimal, inDoubt: Decimal): GuardError {
  const { end } = periodAt(budget, charge.at);
  const resetsAt = end === undefined ? undefined : new Date(end).toISOString();
  const left = formatDecimal(leftOf(budget, used));
  const price = `${formatDecimal(inWholeUnits(budget, charge))} ${charge.unit.test ? "test " : ""}${budget.asset}`;
  const sentences = [
    `Paying ${price} would pass the budget of ${budgetText(budget)}: ${left} is left.`,
    inDoubt.units > 0n && `It counts ${formatDecimal(inDoubt)} that is still in doubt.`,
    resetsAt ? `It resets at ${resetsAt}.` : "It never resets.",
  ];
  const details = { budget: { limit: budget.limit, left, resetsAt } };
  return new GuardError("over_budget", sentences.filter(Boolean).join(" "), details);
}
