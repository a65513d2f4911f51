import type { Book, BookView, BookWriter } from "@haia-trace/book";
import type { Charge } from "./budget.js";
import { type Caller, isAlive } from "./callers.js";

/** A purchase and its price, set aside from the first check until the signed payment is in the book. */
export interface Hold {
  caller: Caller;
  purchase: string;
  charge: Charge;
}

const HOLDS = "guard.holds";
const local = new WeakMap<Book, Map<string, Hold>>();

/** This process's holds, by caller. They cost no commit, and spare it signatures that it would have to drop. */
export function localHolds(book: Book): Map<string, Hold> {
  if (!local.has(book)) local.set(book, new Map());
  return local.get(book) as Map<string, Hold>;
}

/** The holds of calls that are asking for a permit. A posted permit cannot be dropped, so every process sees these. */
export async function sharedHolds(view: BookView): Promise<Hold[]> {
  return ((await view.recall<Hold[]>(HOLDS)) ?? []).filter(({ caller }) => isAlive(caller));
}

/** Sets a caller's shared hold, or with none releases it. */
export async function shareHold(writer: BookWriter, callerId: string, hold?: Hold): Promise<void> {
  const others = (await sharedHolds(writer)).filter(({ caller }) => caller.id !== callerId);
  await writer.remember(HOLDS, hold ? [...others, hold] : others);
}
