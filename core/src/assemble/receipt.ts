import type { TraceEvent } from "../event/contract.js";
import type { MoneyFact, MoneyState, SideDirection } from "../template/contract.js";

export type Completeness = "full" | "partial";

export interface ReceiptStage {
  id: string;
  required: boolean;
  state: "confirmed" | "not_confirmed";
  events: string[];
}

export interface MissingStage {
  stage: string;
  expected_events: string[];
  why?: string;
}

export interface ReceiptException {
  event_type: string;
  event_id: string;
  /** The event that ended the fault. A resolved exception does not count against the receipt. */
  resolved_by?: string;
}

export interface Figure {
  label: string;
  value: string;
  /** The payload path that the value was read from. */
  field?: string;
}

export interface Violation {
  check: string;
  why: string;
  events: string[];
  figures: Figure[];
}

/** An amount in one state, between two parties, on one date. */
export interface Movement {
  state: MoneyState;
  verified: boolean;
  /** Absent if the events do not give it. */
  amount?: string;
  at: string;
  payer?: string;
  payee?: string;
  reference?: string;
}

export interface Money extends Partial<Record<MoneyFact, string>> {
  state: MoneyState;
  /** The state rests on a witness that is independent of the other party. */
  verified: boolean;
  direction?: SideDirection;
  /** Present where the template declares them. */
  movements?: Movement[];
  /** The events that decided the state. */
  events: string[];
}

/** A receipt without its evidence. */
export interface Verdict {
  operation: { template: string; version: number; title?: string; operation_id?: string };
  completeness: Completeness;
  stages: ReceiptStage[];
  missing: MissingStage[];
  exceptions: ReceiptException[];
  violations?: Violation[];
  money?: Money;
}

export interface Receipt extends Verdict {
  events: TraceEvent[];
}

export interface ReceiptOptions {
  title?: string;
  operation_id?: string;
}

export interface RunReceipts {
  receipts: Receipt[];
  /** Events with no `context_id`. */
  unassigned: TraceEvent[];
}
