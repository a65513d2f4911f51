import type { AssembledReceipt, Glossary } from "@haia-trace/book";
import { groupBy } from "@haia-trace/book/keys";
import { nextStepOf, type Receipt } from "@haia-trace/core";
import { STEP_MARKS, type Step, stepsOf } from "../receipts/describe.js";
import type { Timeline, TimelineEvent, Tone } from "./model/contract.js";
import { guardedStep, stateText } from "./view/words.js";

export const MOST_EVENTS = 200;
export const LONGEST_PAYLOAD = 4000;
const MOST_FAULTS = 50;

const TONES: Record<Step["kind"], Tone> = {
  confirmed: "good",
  missing: "bad",
  optional: "plain",
  fault: "bad",
  resolved: "plain",
  violation: "bad",
};

export function timelineOf({ summary, receipt, template }: AssembledReceipt, glossary: Glossary): Timeline {
  const { money, events, completeness } = receipt;
  const roles = rolesByEvent(receipt);
  const kept =
    events.length > MOST_EVENTS ? [...events.slice(0, MOST_EVENTS / 2), ...events.slice(-MOST_EVENTS / 2)] : events;
  const { stages, faults, violations } = stepsOf(receipt, { template, glossary });
  return {
    operation: summary.operation,
    template: summary.template,
    runs: summary.runs,
    completeness,
    says: money && `${stateText(money.state)}${money.verified ? ", verified" : ""}`,
    nextStep: guardedStep(nextStepOf(receipt, template) ?? "", [summary.operation, money]),
    lines: [...faults.slice(0, MOST_FAULTS), ...violations, ...stages].map((step) => lineOf(step, glossary)),
    events: kept.map((event): TimelineEvent => {
      const payload = JSON.stringify(event.payload, null, 2);
      return {
        at: event.occurred_at,
        type: event.event_type,
        meaning: glossary.meaningOf(event.event_type),
        origin: [event.role, event.adapter, `event ${event.event_id}`].filter(Boolean).join(" · "),
        roles: roles.get(event.event_id)?.map(({ tone, text }) => [tone, text]) ?? [],
        payload: payload.length > LONGEST_PAYLOAD ? `${payload.slice(0, LONGEST_PAYLOAD)}\n… cut short` : payload,
      };
    }),
    eventsLeftOut: events.length - kept.length,
  };
}

function lineOf(
  { kind, label, wording, quote, remark = "", figures = [] }: Step,
  glossary: Glossary,
): Timeline["lines"][number] {
  // A confirmed stage quotes only its event's type, which a pack can put in words.
  const meaning = kind === "confirmed" ? glossary.meaningOf(quote ?? "") : undefined;
  const text = meaning ?? [wording, quote].filter(Boolean).join(": ") + remark;
  return { tone: TONES[kind], mark: STEP_MARKS[kind], label, text, figures };
}

interface Role {
  event: string;
  tone: Tone;
  text: string;
}

function rolesByEvent({ stages, exceptions, violations = [], money }: Receipt): Map<string, Role[]> {
  const role = (events: readonly string[], tone: Tone, text: string): Role[] =>
    events.map((event) => ({ event, tone, text }));
  const roles = [
    ...stages.flatMap(({ id, events }) => role(events, "good", `confirms ${id}`)),
    ...exceptions.flatMap(({ event_id, resolved_by }) =>
      resolved_by ? role([event_id], "plain", "fault, later resolved") : role([event_id], "bad", "fault"),
    ),
    ...violations.flatMap(({ check, events }) => role(events, "bad", `violates ${check}`)),
    ...role(money?.events ?? [], "plain", "decides the money state"),
  ];
  return groupBy(roles, ({ event }) => event);
}
