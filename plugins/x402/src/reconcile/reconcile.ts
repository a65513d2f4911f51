import type { Book, Filter } from "@haia-trace/book";
import { chunksOf } from "../chain/group.js";
import { askChains } from "./ask.js";
import { type ChainOptions, type Chains, connect } from "./connect.js";
import { keyOf, type OperationName, X402_TEMPLATES } from "./operations.js";
import { decidedOutcome, type Outcome } from "./outcome.js";

/** Few enough that their events take little memory, and enough to share ranges of logs. */
const OPERATIONS_AT_ONCE = 500;

/**
 * Asks the chains about these operations, and records the answers in the book. A payment that is already verified is
 * not asked about, and an id with no signed x402 payment has no outcome. An endpoint's fault is an `unchecked` outcome.
 */
export async function reconcilePayments(book: Book, operations: string[], options: ChainOptions): Promise<Outcome[]> {
  await book.refresh();
  const names = operations.map((operation) => ({ operation }));
  const outcomes: Outcome[] = [];
  for await (const some of askInLots(book, await connect(options), names)) outcomes.push(...some);
  return outcomes;
}

/** Asks about every open payment that passes the filter. With `listsDecided`, the others are given as they stand. */
export async function* reconcileOpen(
  book: Book,
  chains: Chains,
  filter: Filter = {},
  listsDecided = false,
): AsyncGenerator<Outcome[], void> {
  const open = new Map<string, OperationName>();
  const decided = new Map<string, Outcome>();
  await book.read(async (view) => {
    const verified = listsDecided ? undefined : false;
    for await (const summary of view.summaries({ ...filter, verified, template: X402_TEMPLATES })) {
      const { run, operation, money } = summary;
      const wasNeverSigned = money?.state === "not_paid" && money.payment_id === undefined;
      if (money?.verified) decided.set(keyOf(summary), decidedOutcome(summary));
      else if (!wasNeverSigned) open.set(keyOf(summary), { run, operation });
    }
  });
  yield [...decided].flatMap(([key, outcome]) => (open.has(key) ? [] : outcome));
  yield* askInLots(book, chains, [...open.values()]);
}

async function* askInLots(book: Book, chains: Chains, names: OperationName[]): AsyncGenerator<Outcome[], void> {
  for (const lot of chunksOf(names, OPERATIONS_AT_ONCE)) yield* askChains(book, chains, lot);
}
