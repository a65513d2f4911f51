// JSON.stringify of verdicts and summaries costs half as much as parsing the run, mostly in looking for characters to
// escape. These give the same text, and look only when there may be some.
import type { Money, OperationTemplate, Verdict } from "@haia-trace/core";
import type { Summary } from "./summary.js";

/** Gives what goes between a string's quotes. */
export type Escape = (text: string) => string;

export const escapeAll: Escape = (text) => JSON.stringify(text).slice(1, -1);
/** For text that was parsed from JSON with no backslash in it. */
export const escapeNothing: Escape = (text) => text;

/** Whether any text that a template puts into a verdict, and that is passed to an `Escape`, needs escaping. */
export function needsEscaping({ template, stages, money }: OperationTemplate): boolean {
  const words = [template, stages.map(({ id }) => id), { ...money, next_steps: undefined }];
  return JSON.stringify(words).includes("\\");
}

/** A receipt up to its first event, and its summary. */
export function receiptJson(verdict: Verdict, summary: Summary, escaped: Escape): { opening: string; summary: string } {
  const { operation, completeness, missing, exceptions, violations, money } = verdict;
  const [template, id] = [escaped(operation.template), escaped(summary.operation)];
  let opening = `{"operation":{"template":"${template}","version":${operation.version},"operation_id":"${id}"},"completeness":"${completeness}","stages":[`;
  let separator = "";
  for (const stage of verdict.stages) {
    opening += `${separator}{"id":"${escaped(stage.id)}","required":${stage.required},"state":"${stage.state}","events":${idsJson(stage.events, escaped)}}`;
    separator = ",";
  }
  opening += `],"missing":${listJson(missing)},"exceptions":${listJson(exceptions)}`;
  if (violations) opening += `,"violations":${listJson(violations)}`;

  let row = `{"operation":"${id}","completeness":"${completeness}","template":"${template}","started_at":"${summary.started_at}","ended_at":"${summary.ended_at}"`;
  if (summary.missing) row += `,"missing":${idsJson(summary.missing, escaped)}`;
  if (summary.faults) row += `,"faults":${idsJson(summary.faults, escaped)}`;
  if (summary.violations) row += `,"violations":${listJson(summary.violations)}`;
  if (money) {
    const facts = moneyFactsJson(money, escaped);
    opening += `${facts},"events":${idsJson(money.events, escaped)}}`;
    row += `${facts}}`;
  }
  return { opening: `${opening},"events":[`, summary: `${row}}` };
}

function moneyFactsJson(money: Money, escaped: Escape): string {
  let json = `,"money":{"state":"${money.state}","verified":${money.verified}`;
  for (const key in money) {
    const fact = money[key as keyof Money];
    if (typeof fact === "string" && key !== "state") json += `,"${key}":"${escaped(fact)}"`;
  }
  return money.movements ? `${json},"movements":${JSON.stringify(money.movements)}` : json;
}

function idsJson(ids: readonly string[], escaped: Escape): string {
  if (ids.length === 1) return `["${escaped(ids[0] as string)}"]`;
  return ids.length === 2 ? `["${escaped(ids[0] as string)}","${escaped(ids[1] as string)}"]` : listJson(ids);
}

function listJson(list: readonly unknown[]): string {
  return list.length > 0 ? JSON.stringify(list) : "[]";
}
