import { isRecord } from "@haia-trace/core/adapter";
import { type FailedSubmission, isJudged, type JudgedSubmission, type Submission } from "../client/results.js";

const POSTED = new Map([
  ["Permitted", "Posted. The policy permits this action."],
  ["ObligatedPending", "Posted, and it opened an obligation that this agent's party must now meet."],
  ["ObligatedFulfilled", "Posted, and it met an obligation."],
  [
    "ForbiddenRecorded",
    "Forbidden, and POSTED ANYWAY: the money moved. This policy records a breach instead of blocking it.",
  ],
]);

const HELD_BACK = ["similar_intent", "book_unreadable"];
const REUSED =
  "An identical intent was on record with no answer given, so its id was reused and this is the same payment. " +
  'For a second payment, submit it with --new or "new": true.';

export function withSandboxNotice(isSandbox: boolean, text: string): string {
  return isSandbox ? `[Sandbox: no real money] ${text}` : text;
}

/** What happened to a submission, in a few sentences. The ledger's own words in it are not escaped. */
export function describeSubmission(submission: Submission): string {
  const text = isJudged(submission) ? describeVerdict(submission) : describeFailure(submission);
  return withSandboxNotice(submission.sandbox, submission.reused_id ? `${text} ${REUSED}` : text);
}

function describeVerdict({ posted, verdict, replayed, reason, amount, currency }: JudgedSubmission): string {
  const headline = posted
    ? (POSTED.get(verdict) ?? `Posted, under a verdict that this version does not know (${verdict}).`)
    : "Refused: nothing posted. The policy in force forbids this action, and the ledger has recorded the refusal.";
  const why = isRecord(reason) ? reason.message : reason;
  return [
    headline,
    ...(posted && typeof amount === "string" && currency ? [describeAmount(amount, currency)] : []),
    ...(typeof why === "string" ? [`The ledger's reason: ${sentence(why)}`] : []),
    ...(replayed === true ? ["This is the stored verdict of an earlier attempt; nothing new was posted."] : []),
  ].join(" ");
}

function describeFailure({ outcome, posted, code, message }: FailedSubmission): string {
  const cause = `${sentence(message)} (${code})`;
  const earlier = posted ? " An earlier attempt under this id POSTED: do not pay again." : "";
  if (outcome === "unknown") {
    if (posted !== null)
      return `No answer to this attempt.${earlier || " An earlier one was refused."} Cause: ${cause}`;
    return `Outcome unknown: an attempt under this id may have posted, or still may. The latest attempt: ${cause}`;
  }
  const headline = outcome === "rejected" ? "Rejected" : "Not sent";
  if (HELD_BACK.includes(code)) return `Held back, in case it is already paid. ${cause}`;
  if (posted === false) return `${headline}: nothing posted. Cause: ${cause}`;
  const caveat = earlier || " If this id was sent before, that attempt may have.";
  return `${headline}: this attempt posted nothing.${caveat} Cause: ${cause}`;
}

export function describeAmount(minor: string | undefined, currency: string): string {
  return `Amount: ${minor} minor units of ${currency}.`;
}

export function sentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}
