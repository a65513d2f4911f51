import { compareText } from "@haia-trace/core/adapter";
import { alignColumns, ExitCode, safeText, shellWord } from "@haia-trace/kit";
import { isContentRejection, isJudged, PERMITTING_VERDICTS, type Submission } from "../client/results.js";
import type { Intent } from "../intent/contract.js";
import { toPlain } from "../redact.js";
import { describeSubmission } from "../wording/submission.js";
import type { IntentSource } from "./intent-source.js";

export interface Invocation {
  argv: readonly string[];
  file: string | undefined;
  source: IntentSource;
}

/** Zero only for an intent that is permitted and posted, so that `intent submit && pay` is safe. */
export function exitCodeOf(submission: Submission): number {
  if (!isJudged(submission)) {
    if (submission.outcome === "unknown") return ExitCode.outcomeUnknown;
    return isContentRejection(submission) ? ExitCode.refused : ExitCode.failed;
  }
  if (!submission.posted) return ExitCode.refused;
  return PERMITTING_VERDICTS.includes(submission.verdict) ? ExitCode.answered : ExitCode.forbiddenButPosted;
}

/** The command that sends the same intent under the same id. */
export function retryCommand({ argv, file, source }: Invocation, transaction: string): string {
  const id = source.intent.transaction === undefined ? ["--transaction", transaction] : [];
  const rest = source.isPiped ? argv.map((word) => (word === file ? "-" : word)) : argv;
  const command = ["haia-trace", "intent", "submit", ...id, ...rest].map(shellWord).join(" ");
  return source.isPiped ? `printf %s ${shellWord(JSON.stringify(source.intent))} | ${command}` : command;
}

export function retryLines(invocation: Invocation, transaction: string): string[] {
  return [
    "Do not submit it under a new id. Read it back with `haia-trace axorum transaction`, or retry under the same id:",
    `  ${retryCommand(invocation, transaction)}`,
  ];
}

export function submissionLines(submission: Submission, run: string | undefined): string[] {
  const facts = {
    Transaction: submission.transaction,
    Verdict: submission.verdict,
    Policy: submission.policy ?? submission.active,
    Primary: submission.primary_client_addr,
    "Signed receipt": submission.receipt_verified === false && "received, not verified",
    Receipt: submission.recorded && run && `haia-trace build ${shellWord(run)}`,
  };
  const rows = Object.entries(facts).flatMap(([label, value]) =>
    typeof value === "string" ? [[label, safeText(value, 1000)]] : [],
  );
  return [safeText(describeSubmission(submission), 3000), ...alignColumns(rows, "  ")];
}

export function dryRunLines(intent: Intent): string[] {
  const { entries, ...rest } = toPlain(intent) as Intent;
  const legs = entries.map(({ side, account, amount }) => [
    side,
    `${account}  ${amount.minor} minor units of ${amount.currency}`,
  ]);
  const fields = Object.entries(rest)
    .sort(([left], [right]) => compareText(left, right))
    .map(([key, value]) => [key, safeText(typeof value === "string" ? value : JSON.stringify(value), 2000)]);
  return ["Dry run: the intent is well formed. Nothing was sent, judged or recorded."].concat(
    alignColumns([...fields, ...legs], "  "),
  );
}
