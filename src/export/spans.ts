import type { AssembledReceipt } from "@haia-trace/book";
import { shortfallOf } from "@haia-trace/book/wording";
import type { Receipt, ReceiptStage, TraceEvent } from "@haia-trace/core";
import { safeText } from "@haia-trace/kit";
import { type Attributes, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { millisToHrTime } from "@opentelemetry/core";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { digestOf, sha256 } from "../bundle/canonical.js";

export type Emitter = Pick<ReadableSpan, "resource" | "instrumentationScope">;

interface SpanPlan {
  name: string;
  id: string;
  parentId?: string;
  start: number;
  end: number;
  /** Why the span is marked as an error. */
  failure?: string;
  facts: Attributes;
  events: TraceEvent[];
}

/** The OpenTelemetry SDK's own default. */
const MOST_SPAN_EVENTS = 128;
const LONGEST_TEXT = 2000;

/**
 * A root span for a receipt, and a child for each stage. They are made directly rather than through a tracer, whose
 * sampler and limits, set in the environment for some other program, would drop them.
 */
export function spansOf(assembled: AssembledReceipt, emitter: Emitter): ReadableSpan[] {
  const { receipt } = assembled;
  const first = receipt.events[0] as TraceEvent;
  // An operation id is unique only within its run. Span ids follow the digest, so that a backend which drops repeats
  // still takes a receipt that has changed.
  const traceId = sha256(JSON.stringify([first.context_id, first.event_id, first.occurred_at])).slice(0, 32);
  const digest = digestOf(assembled.json());
  const events = new Map(receipt.events.map((event) => [event.event_id, event]));
  const eventsNamed = (ids: readonly string[]): TraceEvent[] => ids.flatMap((id) => events.get(id) ?? []);

  const root = rootPlan(assembled, digest, eventsNamed(receipt.exceptions.map(({ event_id }) => event_id)));
  const plans = [root];
  let reached = root.start;
  for (const stage of receipt.stages) {
    const plan = stagePlan(stage, receipt, eventsNamed(stage.events), reached);
    plans.push({ ...plan, id: sha256(digest + stage.id).slice(0, 16), parentId: root.id });
    reached = Math.max(reached, plan.end);
  }
  return plans.map((plan) => toSpan(plan, traceId, emitter));
}

function rootPlan({ receipt, summary }: AssembledReceipt, digest: string, faults: TraceEvent[]): SpanPlan {
  const { operation, completeness, events } = receipt;
  const [first, last] = [events[0], events.at(-1)] as [TraceEvent, TraceEvent];
  const { events: _deciding, movements: _movements, ...money } = receipt.money ?? {};
  return {
    name: operation.template,
    id: digest.slice(0, 16),
    start: timeOf(first),
    end: timeOf(last),
    failure: completeness === "partial" ? bounded(shortfallOf(summary)) || "no stage was confirmed" : undefined,
    facts: {
      operation: operation.operation_id,
      run: summary.run,
      test: summary.test,
      template: operation.template,
      template_version: operation.version,
      completeness,
      sha256: digest,
      missing: summary.missing,
      faults: summary.faults?.slice(0, MOST_SPAN_EVENTS),
      violations: summary.violations,
      ...Object.fromEntries(Object.entries(money).map(([fact, value]) => [`money.${fact}`, value])),
    },
    events: faults,
  };
}

/** A stage lasts from the moment that the stages before it were reached until its own first witness. */
function stagePlan(
  stage: ReceiptStage,
  { missing }: Receipt,
  events: TraceEvent[],
  reached: number,
): Omit<SpanPlan, "id"> {
  const end = events[0] ? timeOf(events[0]) : reached;
  const gap = missing.find((entry) => entry.stage === stage.id);
  return {
    name: stage.id,
    start: Math.min(reached, end),
    end,
    failure: gap && (gap.why ?? "missing"),
    facts: { "stage.state": stage.state, "stage.required": stage.required },
    events,
  };
}

function toSpan(
  { name, id, parentId, start, end, failure, facts, events }: SpanPlan,
  traceId: string,
  emitter: Emitter,
): ReadableSpan {
  const traceFlags = TraceFlags.SAMPLED;
  return {
    name,
    kind: SpanKind.INTERNAL,
    spanContext: () => ({ traceId, spanId: id, traceFlags }),
    parentSpanContext: parentId ? { traceId, spanId: parentId, traceFlags } : undefined,
    startTime: millisToHrTime(start),
    endTime: millisToHrTime(end),
    duration: millisToHrTime(end - start),
    status: failure ? { code: SpanStatusCode.ERROR, message: failure } : { code: SpanStatusCode.UNSET },
    attributes: attributesOf(facts),
    // Payloads stay at home: a tracing backend has more readers than the trace folder.
    events: events.slice(0, MOST_SPAN_EVENTS).map((event) => ({
      name: bounded(event.event_type),
      time: millisToHrTime(timeOf(event)),
      attributes: attributesOf({ event_id: event.event_id, role: event.role }),
    })),
    droppedEventsCount: Math.max(events.length - MOST_SPAN_EVENTS, 0),
    links: [],
    droppedLinksCount: 0,
    droppedAttributesCount: 0,
    ended: true,
    resource: emitter.resource,
    instrumentationScope: emitter.instrumentationScope,
  };
}

function attributesOf(facts: Attributes): Attributes {
  const attributes: Attributes = {};
  for (const [name, value] of Object.entries(facts)) {
    if (value === undefined) continue;
    const single = typeof value === "string" ? bounded(value) : value;
    attributes[`haia_trace.${name}`] = Array.isArray(value) ? (value as string[]).map(bounded) : single;
  }
  return attributes;
}

function bounded(text: string): string {
  return safeText(text, LONGEST_TEXT);
}

/** OTLP times are unsigned. */
function timeOf({ occurred_at }: TraceEvent): number {
  return Math.max(Date.parse(occurred_at), 0);
}
