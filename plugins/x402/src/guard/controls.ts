import type { BookView, BookWriter } from "@haia-trace/book";
import type { Budget } from "./budget.js";
import { GuardError } from "./error.js";

// What a guard and the `guard` commands tell each other through the book.

export interface Stop {
  at: string;
  reason?: string;
}

/** A budget, with the UTC day on which a guard last used it. */
export interface KnownBudget extends Budget {
  usedOn: string;
}

const STOP = "guard.stop";
const BUDGETS = "guard.budgets";
const FORGOTTEN_AFTER_MS = 35 * 86_400_000;

export function stopIn(view: BookView): Promise<Stop | undefined> {
  return view.recall<Stop>(STOP);
}

/** A second stop keeps the first one's time. */
export async function stop(writer: BookWriter, reason?: string): Promise<Stop> {
  const earlier = await stopIn(writer);
  const stopped = { at: earlier?.at ?? new Date().toISOString(), reason: reason ?? earlier?.reason };
  await writer.remember(STOP, stopped);
  return stopped;
}

/** Gives the stop that it ended, if there was one. */
export async function resume(writer: BookWriter): Promise<Stop | undefined> {
  const stopped = await stopIn(writer);
  await writer.remember(STOP, undefined);
  return stopped;
}

export function stoppedError({ at, reason }: Stop): GuardError {
  const why = reason ? ` (${reason})` : "";
  return new GuardError(
    "stopped",
    `Payments were stopped at ${at}${why}. \`haia-trace guard resume\` allows them again.`,
  );
}

export async function budgetsIn(view: BookView): Promise<KnownBudget[]> {
  return (await view.recall<KnownBudget[]>(BUDGETS)) ?? [];
}

/** Tells `guard status` of a guard's budgets. They replace those that differ only in their limit. */
export async function announceBudgets(writer: BookWriter, budgets: readonly Budget[]): Promise<void> {
  if (budgets.length === 0) return;
  const known = await budgetsIn(writer);
  const isReplaced = (old: Budget): boolean =>
    budgets.some(({ asset, per, by }) => asset === old.asset && per === old.per && by === old.by);
  const kept = known.filter((old) => !isReplaced(old) && Date.parse(old.usedOn) > Date.now() - FORGOTTEN_AFTER_MS);
  const usedOn = new Date().toISOString().slice(0, 10);
  const all = [...kept, ...budgets.map((budget) => ({ ...budget, usedOn }))];
  const textOf = (list: KnownBudget[]): string => String(list.map((budget) => JSON.stringify(budget)).sort());
  if (textOf(all) !== textOf(known)) await writer.remember(BUDGETS, all);
}
