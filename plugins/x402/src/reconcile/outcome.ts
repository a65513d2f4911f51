import type { ReceiptSummary } from "@haia-trace/book";
import type { Money } from "@haia-trace/core";
import { REASONS } from "../chain/answers.js";

export const STATES = ["paid", "not_paid", "unknown", "unchecked"] as const;
export type State = (typeof STATES)[number];

/** What came of asking about one payment. */
export interface Outcome {
  run: string;
  operation: string;
  /** The receipt's state, where the chain had something to say. */
  state: State;
  verified: boolean;
  reason: string;
  transaction?: string;
  /** An event was added to the book. */
  isNew?: boolean;
  /** Why it is unchecked, where the user can mend that: an endpoint failed, or none serves its network. */
  lacks?: "answer" | "endpoint";
  wasAsked?: boolean;
}

type Named = Pick<ReceiptSummary, "run" | "operation">;

export function outcomeOf(
  { run, operation }: Named,
  state: State,
  reason: string,
  more: Partial<Outcome> = {},
): Outcome {
  return { run, operation, state, verified: false, reason, ...more };
}

export function stateOf(money: Pick<Money, "state"> | undefined): State {
  if (money?.state === "paid" || money?.state === "refunded") return "paid";
  return money?.state === "not_paid" ? "not_paid" : "unknown";
}

/** For a payment that an earlier reconcile decided. */
export function decidedOutcome(summary: ReceiptSummary): Outcome {
  const { money, faults = [] } = summary;
  const state = stateOf(money);
  const ending = (["chain.authorization.canceled", "chain.transaction.failed"] as const).find((type) =>
    faults.includes(type),
  );
  const reason = REASONS[state === "paid" ? "chain.transfer.confirmed" : (ending ?? "chain.authorization.expired")];
  return outcomeOf(summary, state, reason, {
    verified: true,
    transaction: state === "paid" ? money?.reference : undefined,
  });
}
