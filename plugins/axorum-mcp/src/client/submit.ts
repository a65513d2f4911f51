import { isRecord } from "@haia-trace/core/adapter";
import { LedgerError } from "../errors.js";
import { checkIntent } from "../intent/check.js";
import { type Terms, termsOf } from "../intent/terms.js";
import { type WireContent, wireContent } from "../intent/wire.js";
import { type Attempt, beginAttempt, type PermitLink } from "./attempt.js";
import { type IdHistory, isOpen } from "./attempt-log.js";
import type { Settings } from "./config.js";
import type { IntentRecords } from "./records.js";
import type { Request } from "./request.js";
import type { FailedSubmission, JudgedSubmission, Judgement, Submission, SubmissionFacts } from "./results.js";
import { type Ending, type Failure, type Pin, sendPinned } from "./send.js";

export interface SubmitOptions {
  /** Says that the caller has stopped listening. The attempt goes on, and the same intent sent again reuses its id. */
  signal?: AbortSignal;
  /** When the intent was asked for, in epoch milliseconds, if that was before this call. */
  askedAt?: number;
  /** Set by `axorumPermit`. */
  permit?: PermitLink;
}

export interface SubmitContext extends SubmitOptions {
  settings: Settings;
  records: IntentRecords;
  /** The attempts whose callers are still waiting. */
  awaited: Set<string>;
  pin: Pin;
  request: Request;
  onStart?: (transaction: string) => void;
}

/** Throws only for an invalid intent, before anything is sent. Every other ending is a result that has the id. */
export async function submit(given: unknown, context: SubmitContext): Promise<Submission> {
  const { settings, records, awaited, signal, permit, askedAt = Date.now() } = context;
  const intent = checkIntent(given);
  const content = wireContent(intent);
  const terms: Terms = { ...(await termsOf(intent, content)), ...(permit && { permit: true }) };

  const id = crypto.randomUUID();
  awaited.add(id);
  const attempt = await beginAttempt(
    { intent, terms, askedAt, awaited, id, agent: settings.agentUri },
    records,
    permit,
  );
  let discarding: Promise<void> | undefined;
  const discard = (): void => {
    awaited.delete(id);
    discarding = attempt.record("discarded", {});
  };
  if (signal?.aborted) discard();
  else signal?.addEventListener("abort", discard);
  try {
    context.onStart?.(attempt.transaction);
    const ending = await send(attempt, content, context);
    return await ("judgement" in ending
      ? judged(attempt, ending.judgement, settings)
      : failed(attempt, ending, context));
  } finally {
    signal?.removeEventListener("abort", discard);
    awaited.delete(id);
    await discarding;
  }
}

async function send(attempt: Attempt, content: WireContent, context: SubmitContext): Promise<Ending> {
  const { transaction, source, obstacle, earlier, terms } = attempt;
  if (obstacle) return { outcome: "not_sent", error: obstacle };
  // An older ledger answers a known id with its stored verdict, whatever is sent, which would pass for this intent's.
  if (earlier && earlier.effect_hash !== terms.effect_hash) {
    return otherContent("not_sent", "this id was already used for an intent with other content");
  }
  const draft = { agent: context.settings.agentUri, transaction, ...content };
  const ending = await sendPinned(draft, context.pin, context.request);
  if ("judgement" in ending && source === "given" && !earlier && isForOtherJustification(ending.judgement, terms)) {
    return otherContent("rejected", "the ledger holds this id with another justification");
  }
  return ending;
}

function otherContent(outcome: Failure["outcome"], message: string): Failure {
  return { outcome, error: new LedgerError("transaction_reused", message) };
}

function isForOtherJustification({ justification_hash: hash }: Judgement, terms: Terms): boolean {
  return typeof hash === "string" && /^[0-9a-f]{64}$/.test(hash) && hash !== terms.justification_hash;
}

async function judged(attempt: Attempt, judgement: Judgement, settings: Settings): Promise<JudgedSubmission> {
  const { posted, verdict, policy, replayed, reason, receipt } = judgement;
  const outcome = posted ? "posted" : "refused";
  await attempt.record(verdict === "ForbiddenRecorded" ? "breached" : outcome, {
    posted,
    verdict,
    policy,
    replayed,
    reason: typeof reason === "string" ? reason : undefined,
  });
  // It has an event of its own, so that one too large to store cannot take the verdict with it.
  if (isRecord(receipt)) await attempt.record("signed", { receipt, verified: false });
  const { amount, currency, debit, credit } = attempt.terms;
  return {
    ...(posted && currency && { amount, currency }),
    ...(posted && debit && { debit }),
    ...(posted && credit && { credit }),
    ...judgement,
    ...(isRecord(receipt) && { receipt_verified: false }),
    outcome,
    ...factsOf(attempt, settings),
  };
}

async function failed(
  attempt: Attempt,
  { outcome, error }: Failure,
  context: SubmitContext,
): Promise<FailedSubmission> {
  const { code, message, status, extras } = error;
  await attempt.record(outcome, { code, message, status });
  // This attempt's failure says nothing of any other under the same id, and another process may have just taken it up.
  if (!context.permit) await context.records.load(attempt.transaction);
  const history = context.records.log.get(attempt.transaction) as IdHistory;
  const isUnknown = isOpen(history);
  const knownPosted = code === "transaction_reused" ? undefined : history.judged?.posted;
  return {
    ...extras,
    outcome: isUnknown ? "unknown" : outcome,
    posted: knownPosted ?? (attempt.source === "minted" && !isUnknown ? false : null),
    code,
    message,
    ...(status !== undefined && { status }),
    ...factsOf(attempt, context.settings),
  };
}

function factsOf({ transaction, source, isRecorded }: Attempt, { isSandbox }: Settings): SubmissionFacts {
  return { transaction, sandbox: isSandbox, recorded: isRecorded, reused_id: source === "reused" };
}
