import type { Binding } from "../intent/contract.js";
import type { Terms } from "../intent/terms.js";

// The ledger's answers are passed on whole, with every integer as text. These types name the parts that we rely on.

export interface Obligation {
  id: string;
  action?: { action: string; bindings: Record<string, Binding> };
  deadline?: string | null;
  [field: string]: unknown;
}

export interface Obligations {
  pending: Obligation[];
  [field: string]: unknown;
}

export interface Balance {
  account: string;
  balance: string;
  [field: string]: unknown;
}

export interface Usage extends Record<"consumed" | "metered" | "billed" | "unmetered" | "unbilled", string> {
  usage: string;
  currency: string;
  reconciled: boolean;
  /** The ledger's own narration. */
  text: string;
  [field: string]: unknown;
}

/** The contract promises nothing of a record but `posted`. */
export interface TransactionRecord {
  posted: boolean;
  [field: string]: unknown;
}

export interface Judgement extends TransactionRecord {
  transaction: string;
  verdict: string;
}

export interface SubmissionFacts {
  transaction: string;
  sandbox: boolean;
  /** Whether every event of this attempt was stored. */
  recorded: boolean;
  /** No id was given, and that of an identical intent whose answer was lost was used. */
  reused_id: boolean;
  [field: string]: unknown;
}

/** The ledger judged the intent and keeps the verdict under its id. */
export interface JudgedSubmission extends SubmissionFacts {
  outcome: "posted" | "refused";
  posted: boolean;
  verdict: string;
  /** What posted, in minor units, if the entries are in one currency. */
  amount?: string;
  currency?: string;
}

export interface FailedSubmission extends SubmissionFacts {
  /**
   * `rejected`: the ledger turned this attempt away. `not_sent`: it never left. `unknown`: it, or an earlier attempt
   * under the id, may have posted.
   */
  outcome: "rejected" | "not_sent" | "unknown";
  /** Whether anything has posted under the id, by any attempt. Null if that is not known. */
  posted: boolean | null;
  code: string;
  message: string;
  status?: number;
}

export type Submission = JudgedSubmission | FailedSubmission;

export interface RecentIntent extends Omit<Terms, "effect_hash"> {
  transaction: string;
  submitted_at: string;
  outcome: Submission["outcome"];
  verdict?: string;
  code?: string;
}

export const PERMITTING_VERDICTS: readonly string[] = ["Permitted", "ObligatedPending", "ObligatedFulfilled"];

export function isJudged(submission: Submission): submission is JudgedSubmission {
  return submission.outcome === "posted" || submission.outcome === "refused";
}

/** The ledger read the intent and said no to its content, so sending it again unchanged is of no use. */
export function isContentRejection({ outcome, status, code }: FailedSubmission): boolean {
  return outcome === "rejected" && status === 422 && code !== "invalid_agent_uri";
}
