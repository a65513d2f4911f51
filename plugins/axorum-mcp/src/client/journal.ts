import type { TraceEvent } from "@haia-trace/core";
import { compareText, isRecord } from "@haia-trace/core/adapter";
import type { Terms } from "../intent/terms.js";
import type { Submission } from "./results.js";

export const EVENT_TYPES = {
  submitted: "axorum.intent.submitted",
  posted: "axorum.intent.posted",
  breached: "axorum.intent.posted_forbidden",
  refused: "axorum.intent.refused",
  rejected: "axorum.intent.rejected",
  not_sent: "axorum.intent.not_sent",
  unknown: "axorum.intent.unanswered",
  found: "axorum.transaction.found",
  signed: "axorum.receipt.received",
} as const;

export interface RecentIntent extends Omit<Terms, "effect_hash"> {
  transaction: string;
  submitted_at: string;
  outcome: Submission["outcome"];
  verdict?: string;
  code?: string;
}

/** What is known of one transaction id, over all its attempts. */
export interface IdHistory {
  submittedAt: string;
  /** Those of the attempt that counts: one that was judged or still may be, else the latest. */
  terms: Terms;
  /** Each attempt, and whether it may have reached the commit point. */
  attempts: Map<unknown, boolean>;
  judged?: { posted: boolean; verdict?: string };
  failure?: { outcome: "rejected" | "not_sent"; code: string };
}

/** An attempt may have posted, and nothing since has said whether it did. */
export function isOpen({ judged, attempts }: IdHistory): boolean {
  return !judged && [...attempts.values()].includes(true);
}

/** One agent's submissions, folded from events. Seeing an event twice changes nothing. */
export class Journal {
  readonly #agent: string;
  readonly #histories = new Map<string, IdHistory>();

  constructor(agent: string) {
    this.#agent = agent;
  }

  get(transaction: string): IdHistory | undefined {
    return this.#histories.get(transaction);
  }

  observe(event: Pick<TraceEvent, "event_type" | "context_id" | "occurred_at" | "payload">): void {
    const { event_type, context_id, occurred_at, payload } = event;
    if (!context_id || payload.agent !== this.#agent || !isRecord(payload.intent)) return;
    const terms = payload.intent as unknown as Terms;
    const history: IdHistory = this.get(context_id) ?? { submittedAt: occurred_at, terms, attempts: new Map() };
    this.#histories.set(context_id, history);

    if (event_type === EVENT_TYPES.submitted) {
      if (history.attempts.has(payload.attempt)) return;
      if (!history.judged && !isOpen(history)) history.terms = terms;
      history.attempts.set(payload.attempt, true);
    } else if (event_type === EVENT_TYPES.rejected || event_type === EVENT_TYPES.not_sent) {
      history.attempts.set(payload.attempt, false);
      const outcome = event_type === EVENT_TYPES.rejected ? "rejected" : "not_sent";
      history.failure = { outcome, code: String(payload.code) };
    } else if (typeof payload.posted === "boolean") {
      history.terms = terms;
      history.judged = { posted: payload.posted, verdict: (payload.verdict as string) ?? history.judged?.verdict };
    }
  }

  /** The latest intents, newest first, after any whose outcome is unknown: those are listed however old. */
  recent(limit: number): RecentIntent[] {
    const newestFirst = [...this.#histories]
      .reverse()
      .sort(([, left], [, right]) => compareText(right.submittedAt, left.submittedAt));
    const open = newestFirst.filter(([, history]) => isOpen(history)).slice(0, limit);
    const ended = newestFirst.filter(([, history]) => !isOpen(history)).slice(0, limit);
    return [...open, ...ended].map(([transaction, history]) => {
      const { effect_hash: _effect, ...terms } = history.terms;
      return { transaction, submitted_at: history.submittedAt, ...terms, ...standingOf(history) };
    });
  }
}

function standingOf(history: IdHistory): Pick<RecentIntent, "outcome" | "verdict" | "code"> {
  const { judged, failure } = history;
  if (judged) return { outcome: judged.posted ? "posted" : "refused", verdict: judged.verdict };
  return failure && !isOpen(history) ? failure : { outcome: "unknown" };
}
