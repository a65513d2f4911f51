import { isRecord } from "@haia-trace/core/adapter";
import { isId } from "../ids.js";
import { PERMITTING_VERDICTS } from "./results.js";

// @axorum/client returns any JSON as if it were the answer, and `200 {}` would read as a refusal.
export type AnswerTest = (answer: unknown) => boolean;

export const isPolicy: AnswerTest = (policy) => policy === null || isId("pol", policy);

export const isObligations: AnswerTest = (answer) =>
  isRecord(answer) && Array.isArray(answer.pending) && answer.pending.every(isRecord);

export function isBalanceOf(account: string): AnswerTest {
  return (answer) => isRecord(answer) && answer.account === account && typeof answer.balance === "bigint";
}

export function isUsageOf(usage: string): AnswerTest {
  const counters = ["consumed", "metered", "billed", "unmetered", "unbilled"];
  return (answer) =>
    isRecord(answer) &&
    answer.usage === usage &&
    typeof answer.text === "string" &&
    counters.every((counter) => typeof answer[counter] === "bigint");
}

export function isRecordOf(transaction: string): AnswerTest {
  // A record is opaque, so its `transaction` is compared only where it is an id.
  return (answer) =>
    isRecord(answer) &&
    isConsistent(answer) &&
    (answer.transaction === transaction || !isId("txn", answer.transaction));
}

export function isJudgementOf(transaction: string): AnswerTest {
  return (answer) =>
    isRecord(answer) &&
    answer.transaction === transaction &&
    typeof answer.verdict === "string" &&
    isConsistent(answer);
}

/** A verdict that we do not know is taken at its word. */
function isConsistent({ verdict, posted }: Record<string, unknown>): boolean {
  if (verdict === "ForbiddenRejected") return posted === false;
  if (verdict === "ForbiddenRecorded" || PERMITTING_VERDICTS.includes(verdict as string)) return posted === true;
  return typeof posted === "boolean";
}
