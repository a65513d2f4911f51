import type { TraceEvent } from "@haia-trace/core";
import { compareText, isRecord } from "@haia-trace/core/adapter";
import { groundsOf, type Terms } from "../intent/terms.js";
import { EVENT_TYPES } from "./event-types.js";
import { provesRejection } from "./rejections.js";
import type { RecentIntent } from "./results.js";

/** What was sent and heard under one transaction id. */
export interface IdHistory {
  transaction: string;
  submittedAt: string;
  /** Those of the attempt that counts: one that was judged or still may be, else the latest. */
  terms: Terms;
  grounds?: string;
  /** Each attempt, and whether it may have reached the commit point. */
  attempts: Map<unknown, boolean>;
  /** When each attempt that has not ended began, in epoch milliseconds. */
  inFlight: Map<unknown, number>;
  /** When each attempt or read brought a verdict. */
  verdictTimes: Map<unknown, number>;
  /** The attempts whose caller had stopped listening. */
  discarded: Set<unknown>;
  judged?: { posted: boolean; verdict?: string };
  failure?: { outcome: "rejected" | "not_sent"; code: string };
}

/** An attempt may have posted, and nothing since has said whether it did. */
export function isOpen({ judged, attempts }: IdHistory): boolean {
  return !judged && [...attempts.values()].includes(true);
}

/** When a caller first learnt the verdict, or Infinity. */
export function heardAt({ verdictTimes, discarded }: IdHistory): number {
  return Math.min(...[...verdictTimes].flatMap(([attempt, time]) => (discarded.has(attempt) ? [] : [time])));
}

/** It posted or may have, and at that time no caller knew. */
export function wasUnheardAt(history: IdHistory, time: number): boolean {
  if (!history.judged) return isOpen(history);
  const heard = heardAt(history);
  // A verdict dated in the future comes from a wrong clock, and must not stand in for every later payment.
  return history.judged.posted && (heard === Infinity || (heard > time && heard <= Date.now()));
}

/** One agent's attempts, folded from events, to tell which id is safe to send. Seeing an event twice changes nothing. */
export class AttemptLog {
  readonly #agent: string;
  readonly #histories = new Map<string, IdHistory>();
  readonly #byEffect = new Map<string, Set<IdHistory>>();

  constructor(agent: string) {
    this.#agent = agent;
  }

  get(transaction: string): IdHistory | undefined {
    return this.#histories.get(transaction);
  }

  /** The intents that do the same as these terms, and whose caller could not know at `time` that they had posted. */
  unheardLike({ effect_hash }: Terms, time: number): IdHistory[] {
    return [...(this.#byEffect.get(effect_hash) ?? [])].filter(
      (history) => history.terms.effect_hash === effect_hash && !history.terms.permit && wasUnheardAt(history, time),
    );
  }

  observe({ event_type, context_id, occurred_at, payload }: TraceEvent): void {
    if (!context_id || payload.agent !== this.#agent || !isRecord(payload.intent)) return;
    const terms = payload.intent as unknown as Terms;
    const history = this.get(context_id) ?? newHistory(context_id, occurred_at, terms);
    this.#histories.set(context_id, history);
    this.#byEffect.set(terms.effect_hash, (this.#byEffect.get(terms.effect_hash) ?? new Set()).add(history));
    const { attempt, code, status } = payload;

    if (event_type === EVENT_TYPES.discarded) {
      history.discarded.add(attempt);
    } else if (event_type === EVENT_TYPES.submitted) {
      if (history.attempts.has(attempt)) return;
      if (history.attempts.size === 0 || !(history.judged || isOpen(history))) {
        history.terms = terms;
        history.grounds = groundsOf(terms, payload.evidence);
      }
      history.attempts.set(attempt, payload.withheld !== true);
      history.inFlight.set(attempt, Date.parse(occurred_at));
    } else {
      history.inFlight.delete(attempt);
      if (typeof payload.posted === "boolean") {
        history.terms = terms;
        history.judged = { posted: payload.posted, verdict: (payload.verdict as string) ?? history.judged?.verdict };
        history.verdictTimes.set(attempt, Date.parse(occurred_at));
      } else if (event_type === EVENT_TYPES.not_sent) {
        history.attempts.set(attempt, false);
        history.failure = { outcome: "not_sent", code: String(code) };
      } else if (event_type === EVENT_TYPES.rejected && (status === undefined || provesRejection(status, code))) {
        history.attempts.set(attempt, false);
        history.failure = { outcome: "rejected", code: String(code) };
      }
    }
  }

  /** The latest intents, newest first, after any whose outcome is unknown: those are listed however old. */
  recent(limit: number): RecentIntent[] {
    const newestFirst = [...this.#histories.values()]
      .reverse()
      .sort((left, right) => compareText(right.submittedAt, left.submittedAt));
    const open = newestFirst.filter(isOpen).slice(0, limit);
    const ended = newestFirst.filter((history) => !isOpen(history)).slice(0, limit);
    return [...open, ...ended].map((history) => {
      const { effect_hash: _effect, ...terms } = history.terms;
      return { transaction: history.transaction, submitted_at: history.submittedAt, ...terms, ...endingOf(history) };
    });
  }
}

function newHistory(transaction: string, submittedAt: string, terms: Terms): IdHistory {
  return {
    transaction,
    submittedAt,
    terms,
    attempts: new Map(),
    inFlight: new Map(),
    verdictTimes: new Map(),
    discarded: new Set(),
  };
}

function endingOf(history: IdHistory): Pick<RecentIntent, "outcome" | "verdict" | "code"> {
  const { judged, failure } = history;
  if (judged) return { outcome: judged.posted ? "posted" : "refused", verdict: judged.verdict };
  return failure && !isOpen(history) ? failure : { outcome: "unknown" };
}
