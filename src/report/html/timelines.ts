import type { OperationTemplate, Receipt, TraceEvent } from "@haia-trace/core";
import { nextStepOf } from "@haia-trace/core";
import { safeLines } from "@haia-trace/kit";
import { type Glossary, wordingOf } from "../../packs/glossary.js";
import { STATE_WORDING } from "../../render/money.js";
import { groupBy } from "../lists.js";
import { Column } from "../receipt-table.js";
import type { Report } from "../report.js";
import { type Keyed, shown } from "./markup.js";

export const MOST_EVENTS = 200;
export const LONGEST_PAYLOAD = 4000;

/** The timelines of these rows, which are in order. */
export function* readTimelines(
  { store, payments: { table } }: Report,
  rows: readonly number[],
): Generator<Keyed, void> {
  const wanted = groupBy(rows, (row) => table.cell(row, Column.run));
  for (const [position, run] of table.runs.entries()) {
    const pending = wanted.get(position)?.reverse();
    if (!pending) continue;
    let row = (table.firstRows[position] as number) - 1;
    for (const entry of store.entries(run)) {
      if (++row !== pending.at(-1)) continue;
      // A build may have replaced the run since it was totalled.
      const isSame = (entry.crc | 0) === table.cell(row, Column.crc);
      const receipt = isSame ? store.attempt(() => entry.reader.receipt(entry)) : undefined;
      if (receipt) yield [row, timelineOf(receipt, entry.reader.set.template, run.manifest.glossary)];
      pending.pop();
      if (pending.length === 0) break;
    }
  }
}

function timelineOf(receipt: Receipt, template: OperationTemplate, glossary: Glossary): object {
  const { money, stages, missing, violations = [], events } = receipt;
  const tags = tagsByEvent(receipt);
  const kept =
    events.length > MOST_EVENTS ? [...events.slice(0, MOST_EVENTS / 2), ...events.slice(-MOST_EVENTS / 2)] : events;
  return {
    says: money && `${STATE_WORDING[money.state].label}${money.verified ? ", verified" : ""}`,
    next: shown(money && nextStepOf(receipt, template)),
    stages: stages.map(({ id, state, required }) => ({
      id: shown(id),
      state: state === "confirmed" ? state : required ? "missing" : "optional",
    })),
    problems: [
      ...missing.map(
        ({ stage, why, expected_events }) => `No ${stage}: ${why ?? `expected ${expected_events.join(" or ")}`}`,
      ),
      ...violations.map(({ check, why, figures }) =>
        [`Violates ${check}: ${why}`, ...figures.map(({ label, value }) => `${label}: ${value}`)].join(" · "),
      ),
    ].map(shown),
    events: kept.map((event) => eventOf(event, tags.get(event.event_id) ?? [], glossary)),
    eventsLeftOut: events.length - kept.length,
  };
}

interface Tag {
  event: string;
  tone: "good" | "bad" | "plain";
  text: string;
}

/** What each event is evidence of. */
function tagsByEvent({ stages, exceptions, violations = [], money }: Receipt): Map<string, Tag[]> {
  const tag = (events: readonly string[], tone: Tag["tone"], text: string): Tag[] =>
    events.map((event) => ({ event, tone, text }));
  const tags = [
    ...stages.flatMap(({ id, events }) => tag(events, "good", `confirms ${id}`)),
    ...exceptions.flatMap(({ event_id, resolved_by }) =>
      resolved_by ? tag([event_id], "plain", "fault, later resolved") : tag([event_id], "bad", "fault"),
    ),
    ...violations.flatMap(({ check, events }) => tag(events, "bad", `violates ${check}`)),
    ...tag(money?.events ?? [], "plain", "decides the money state"),
  ];
  return groupBy(tags, ({ event }) => event);
}

function eventOf(event: TraceEvent, tags: readonly Tag[], glossary: Glossary): object {
  const payload = JSON.stringify(event.payload, null, 2);
  return {
    at: event.occurred_at,
    type: shown(event.event_type),
    meaning: shown(wordingOf(glossary, event.event_type)?.meaning),
    origin: shown([event.role, event.adapter, `event ${event.event_id}`].filter(Boolean).join(" · ")),
    tags: tags.map(({ tone, text }) => [tone, shown(text)]),
    payload: safeLines(
      payload.length > LONGEST_PAYLOAD ? `${payload.slice(0, LONGEST_PAYLOAD)}\n… cut short` : payload,
    ),
  };
}
