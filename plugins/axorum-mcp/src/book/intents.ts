import type { AssembledReceipt, BookView, Filter } from "@haia-trace/book";
import type { TraceEvent } from "@haia-trace/core";
import { isRecord } from "@haia-trace/core/adapter";
import { EVENT_TYPES, INTENT_TEMPLATE } from "../client/event-types.js";
import type { RecentIntent } from "../client/results.js";
import { sha256, type Terms } from "../intent/terms.js";

export interface IntentQuery {
  /** Every agent's, if not given. */
  agent?: string;
  since?: number;
  /** Only the intents that gave exactly this justification. */
  justification?: string;
  /** Each counts the unknown intents and the others apart. */
  limit: number;
  offset?: number;
}

export interface ListedIntent extends RecentIntent {
  agent: string;
  test: boolean;
  evidence?: string[];
}

export interface IntentPage {
  intents: ListedIntent[];
  /** Present if there are more. */
  next_offset?: number;
}

/** Those with an unknown outcome, then the others, each newest first. */
export async function listIntents(view: BookView, query: IntentQuery): Promise<IntentPage> {
  const { agent, since, justification, limit, offset = 0 } = query;
  const hash = justification === undefined ? undefined : await sha256(justification);
  const page: IntentPage = { intents: [] };
  for (const money of ["unknown", ["paid", "not_paid"]] satisfies Filter["money"][]) {
    let seen = 0;
    for await (const receipt of view.receipts({ template: INTENT_TEMPLATE, money, since }, { newestFirst: true })) {
      const intent = intentOf(receipt);
      if (!intent || (agent && intent.agent !== agent) || (hash && intent.justification_hash !== hash)) continue;
      if (++seen > offset + limit) {
        page.next_offset = offset + limit;
        break;
      }
      if (seen > offset) page.intents.push(intent);
    }
  }
  return page;
}

export async function findIntent(view: BookView, transaction: string): Promise<ListedIntent | undefined> {
  const filter = { template: INTENT_TEMPLATE, operation: transaction, ownOnly: true };
  for await (const receipt of view.receipts(filter)) return intentOf(receipt);
  return undefined;
}

/** The receipt says what became of the money. Its events only add the ledger's words for that. */
function intentOf({ summary, receipt: { money, events } }: AssembledReceipt): ListedIntent | undefined {
  const last = (test: (event: TraceEvent) => boolean): TraceEvent | undefined => events.findLast(test);
  const judged = last(({ payload }) => typeof payload.posted === "boolean");
  const failure = last(({ payload }) => typeof payload.code === "string");
  const { agent, intent } = (judged ?? events[0])?.payload ?? {};
  if (!money || typeof agent !== "string" || !isRecord(intent)) return undefined;

  const { justification_hash, permit } = intent as unknown as Terms;
  const verdict = last(({ payload }) => typeof payload.verdict === "string")?.payload.verdict as string | undefined;
  const evidence = last(({ payload }) => Array.isArray(payload.evidence))?.payload.evidence as string[] | undefined;
  const unposted = judged ? "refused" : failure?.event_type === EVENT_TYPES.rejected ? "rejected" : "not_sent";
  return {
    transaction: summary.operation,
    submitted_at: summary.started_at,
    action: money.resource ?? "",
    amount: money.amount,
    currency: money.asset,
    debit: money.payee,
    credit: money.payer,
    justification_hash,
    evidence,
    permit,
    outcome: money.state === "paid" ? "posted" : money.state === "not_paid" ? unposted : "unknown",
    ...(judged ? { verdict } : { code: failure?.payload.code as string | undefined }),
    agent,
    test: summary.test,
  };
}
