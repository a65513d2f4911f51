import type { TraceEvent } from "@haia-trace/core";
import { messageOf } from "@haia-trace/core/adapter";
import { LedgerError } from "../errors.js";
import { type Intent, USAGE_MOVES } from "../intent/contract.js";
import type { Terms } from "../intent/terms.js";
import { isOpen } from "./attempt-log.js";
import { type Asking, chooseId, type IdChoice } from "./choose-id.js";
import type { EventKind } from "./event-types.js";
import type { IntentRecords } from "./records.js";

/** Marks an intent as a permit, whose events belong in the payer's book instead of the client's own. */
export interface PermitLink {
  isFirstAsk: boolean;
  record(event: TraceEvent): Promise<void>;
}

/** One try at sending an intent, from the moment that its id is on disk. */
export interface Attempt extends IdChoice {
  id: string;
  terms: Terms;
  /** The terms of an earlier attempt under the id that posted, was refused, or still may be judged. */
  earlier: Terms | undefined;
  /** Whether every event so far was stored. */
  isRecorded: boolean;
  record(kind: EventKind, fields: object): Promise<void>;
}

const RECHECK_MS = 50;

export async function beginAttempt(
  asking: Asking & { agent: string; id: string },
  records: IntentRecords,
  permit?: PermitLink,
): Promise<Attempt> {
  const { intent, terms, agent, id } = asking;
  const store = async (event: TraceEvent): Promise<boolean> => {
    if (!permit) return records.store(event);
    return permit.record(event).then(
      () => true,
      (error: unknown) => {
        // An unrecorded permit could never be reported as unused.
        if (attempt) attempt.obstacle ??= new LedgerError("not_recorded", messageOf(error));
        return false;
      },
    );
  };

  let attempt: Attempt | undefined;
  const begin = (isInformed: boolean): TraceEvent | undefined => {
    const choice = chooseId(asking, records.log, isInformed);
    if (!choice) return undefined;
    const history = records.log.get(choice.transaction);
    if (permit?.isFirstAsk && !history) choice.source = "minted";
    attempt = {
      ...choice,
      id,
      terms,
      earlier: history && (history.judged || isOpen(history)) ? history.terms : undefined,
      isRecorded: true,
      async record(kind, fields): Promise<void> {
        const event = records.stamp(kind, choice.transaction, terms, { attempt: id, ...fields });
        if (!(await store(event))) this.isRecorded = false;
      },
    };
    return records.stamp("submitted", choice.transaction, terms, {
      attempt: id,
      minted: choice.source === "minted",
      reused_id: choice.source === "reused" || undefined,
      new: intent.new || undefined,
      withheld: choice.obstacle && true,
      tags: { agent },
      ...movesOf(intent),
    });
  };

  for (;;) {
    const isRecorded = await (permit ? store(begin(true) as TraceEvent) : records.storeFirst(asking, begin));
    if (attempt) return Object.assign(attempt, { isRecorded });
    await new Promise((resume) => setTimeout(resume, RECHECK_MS));
  }
}

function movesOf(intent: Intent): object {
  const keys = ["entries", "evidence", "fulfills", "rail", ...USAGE_MOVES] as const;
  return Object.fromEntries(keys.map((key) => [key, intent[key]]));
}
