import { createRecorder, type EventWriter, type Recorder, TraceError, type TraceEvent } from "@haia-trace/core";
import { createReporter, offerEvent } from "@haia-trace/core/adapter";
import type { Terms } from "../intent/terms.js";
import type { Settings } from "./config.js";
import { EVENT_TYPES, Journal } from "./journal.js";
import { toPlain } from "./redact.js";

export interface TrailOptions {
  /** Where events go. Without one, nothing is recorded. */
  writer?: EventWriter;
  /** Events that other processes recorded. It may give them all each time, or only those that are new. */
  history?: () => Iterable<TraceEvent>;
  /** Told of a fault in `writer` or `history`. Neither can fail a submission. */
  onError?: (error: Error) => void;
}

/** Records a client's events, and remembers them along with those of earlier processes. */
export class Trail {
  readonly journal: Journal;
  readonly #options: TrailOptions;
  readonly #origin: Record<string, string>;
  readonly #recorder: Recorder = createRecorder({ adapter: "trace-axorum" });
  readonly #report: (error: unknown) => void;

  constructor({ agentUri, baseUrl, isSandbox }: Settings, options: TrailOptions) {
    this.journal = new Journal(agentUri);
    this.#options = options;
    this.#origin = { network: isSandbox ? "axorum-sandbox" : "axorum", ledger: baseUrl, agent: agentUri };
    this.#report = createReporter(options.onError);
  }

  catchUp(): void {
    try {
      for (const event of this.#options.history?.() ?? []) this.journal.observe(event);
    } catch (error) {
      this.#report(error);
    }
  }

  /** Says whether the writer took the event. */
  record(kind: keyof typeof EVENT_TYPES, transaction: string, intent: Terms, fields: object): boolean {
    const payload = toPlain({ transaction, ...this.#origin, intent, ...fields }) as Record<string, unknown>;
    const event = this.#recorder.event({
      event_type: EVENT_TYPES[kind],
      context_id: transaction,
      role: "agent",
      payload,
    });
    this.journal.observe(event);
    const { writer } = this.#options;
    if (!writer) return false;
    const isTaken = offerEvent(writer, event, this.#report);
    if (kind === "submitted") this.#safeguard(transaction, isTaken).catch(this.#report);
    return isTaken;
  }

  /**
   * A retry is safe only while someone has the id. It is synced beside the request and not ahead of it, because a slow
   * disk must not hold a submission up.
   */
  async #safeguard(transaction: string, isTaken: boolean): Promise<void> {
    if (isTaken) return this.#options.writer?.flush?.();
    const message = `${transaction} could not be recorded. Keep this id: only a retry under it cannot pay twice`;
    this.#report(new TraceError("write_failed", message));
  }
}
