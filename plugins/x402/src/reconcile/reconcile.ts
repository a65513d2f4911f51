import type { Book, Filter } from "@haia-trace/book";
import { chunksOf } from "../chain/group.js";
import { askChains } from "./ask.js";
import { type ChainOptions, type Chains, connect } from "./connect.js";
import { type Selection, X402_TEMPLATES } from "./operations.js";
import { decidedOutcome, type Outcome } from "./outcome.js";

/** Few enough that their events take little memory, and enough to share ranges of logs. */
const OPERATIONS_AT_ONCE = 500;

/**
 * Asks the chains about these operations, and records the answers in the book. A payment that is already verified is
 * not asked about, and an id with no signed x402 payment has no outcome. An endpoint's fault is an `unchecked` outcome.
 */
export async function reconcilePayments(book: Book, operations: string[], options: ChainOptions): Promise<Outcome[]> {
  await book.refresh();
  const outcomes: Outcome[] = [];
  for await (const some of askInLots(book, await connect(options), { operations })) outcomes.push(...some);
  return outcomes;
}

/** Asks about every open payment that passes the filter. */
export async function* reconcileOpen(book: Book, chains: Chains, filter: Filter = {}): AsyncGenerator<Outcome[], void> {
  const operations = new Set<string>();
  await book.read(async (view) => {
    for await (const { operation, money } of view.summaries({ ...filter, verified: false, template: X402_TEMPLATES })) {
      const wasNeverSigned = money?.state === "not_paid" && money.payment_id === undefined;
      if (!wasNeverSigned) operations.add(operation);
    }
  });
  yield* askInLots(book, chains, { operations: [...operations], run: filter.run, verified: false });
}

/** The payments of a run that an earlier reconcile decided. */
export async function* decidedIn(book: Book, run: string): AsyncGenerator<Outcome, void> {
  let last: string | undefined;
  for await (const summary of book.summaries({ run, verified: true, template: X402_TEMPLATES })) {
    // The sides of one operation come together.
    if (summary.operation !== last) yield decidedOutcome(summary);
    last = summary.operation;
  }
}

async function* askInLots(book: Book, chains: Chains, selection: Selection): AsyncGenerator<Outcome[], void> {
  for (const operations of chunksOf(selection.operations, OPERATIONS_AT_ONCE)) {
    yield* askChains(book, chains, { ...selection, operations });
  }
}
