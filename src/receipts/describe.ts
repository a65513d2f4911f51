import type { Glossary } from "@haia-trace/book";
import { witnessesIn } from "@haia-trace/book/packs";
import { amountText } from "@haia-trace/book/wording";
import type {
  Figure,
  Money,
  OperationTemplate,
  Receipt,
  ReceiptException,
  ReceiptStage,
  TraceEvent,
  Violation,
} from "@haia-trace/core";

export interface ReceiptContext {
  template: OperationTemplate;
  glossary: Glossary;
}

/** A stage, a fault or a broken check, in the words that every format uses. None of its text is escaped yet. */
export interface Step {
  kind: "confirmed" | "missing" | "optional" | "fault" | "resolved" | "violation";
  label: string;
  /** How long after the first event it happened, or that it did not. */
  when: string;
  /** What the template or the pack says of it. */
  wording?: string;
  /** What the events say. */
  quote?: string;
  /** Follows the other two, with its own punctuation. */
  remark?: string;
  figures?: Fact[];
}

export type Fact = [label: string, value: string];

export const STEP_MARKS: Record<Step["kind"], string> = {
  confirmed: "✔",
  missing: "✘",
  optional: "–",
  fault: "!",
  resolved: "↺",
  violation: "≠",
};

interface Timeline {
  events: ReadonlyMap<string, TraceEvent>;
  timeOf(eventId: string | undefined): string;
}

/** Faults that stand come before those that were resolved. */
export function stepsOf(receipt: Receipt, context: ReceiptContext): Record<"stages" | "faults" | "violations", Step[]> {
  const events = new Map(receipt.events.map((event) => [event.event_id, event]));
  const startedAt = receipt.events[0]?.occurred_at ?? "";
  const timeline: Timeline = {
    events,
    timeOf: (id) => elapsed(startedAt, events.get(id ?? "")?.occurred_at ?? startedAt),
  };
  return {
    stages: receipt.stages.map((stage) => stageStep(stage, receipt, timeline)),
    faults: [...receipt.exceptions]
      .sort((left, right) => Number(!!left.resolved_by) - Number(!!right.resolved_by))
      .map((fault) => faultStep(fault, context.glossary, timeline)),
    violations: (receipt.violations ?? []).map((violation) => violationStep(violation, receipt.money, context)),
  };
}

/** What follows the money's state, to say whose word it rests on. */
export function basisText({ state, verified }: Pick<Money, "state" | "verified">): string {
  if (verified) return " (verified)";
  return state === "unknown" ? "" : " (reported, not verified)";
}

export function moneyFacts(money: Omit<Money, "events">, glossary: Glossary): Fact[] {
  return factsWithValues([
    ["To", money.payee],
    ["For", money.resource],
    ["From", money.payer],
    ["Network", money.network && glossary.networkName(money.network)],
    ["Reference", money.reference],
    ["Purchase", money.purchase_id === money.payment_id ? undefined : money.purchase_id],
  ]);
}

export function factsWithValues(facts: readonly [string, string | undefined][]): Fact[] {
  return facts.filter((fact): fact is Fact => Boolean(fact[1]));
}

function stageStep(stage: ReceiptStage, { missing }: Receipt, { events, timeOf }: Timeline): Step {
  const label = stage.id;
  if (stage.state === "confirmed") {
    const quote = events.get(stage.events[0] ?? "")?.event_type;
    const remark = stage.events.length > 1 ? ` and ${stage.events.length - 1} more` : "";
    return { kind: "confirmed", label, when: timeOf(stage.events[0]), quote, remark };
  }
  const gap = missing.find((entry) => entry.stage === stage.id);
  if (!gap) return { kind: "optional", label, when: "", wording: "optional, not seen" };
  const wording = gap.why ?? `expected ${[...new Set(gap.expected_events)].join(" or ")}`;
  return { kind: "missing", label, when: "missing", wording };
}

function faultStep(fault: ReceiptException, glossary: Glossary, { events, timeOf }: Timeline): Step {
  const meaning = glossary.meaningOf(fault.event_type);
  const event = events.get(fault.event_id);
  const kind = fault.resolved_by ? "resolved" : "fault";
  return {
    kind,
    label: kind,
    when: timeOf(fault.event_id),
    wording: meaning && `${meaning.replace(/\.$/, "")} (${fault.event_type})`,
    quote: meaning && event ? glossary.reasonsOf(event).join(", ") : fault.event_type,
    remark: fault.resolved_by && `; resolved at ${timeOf(fault.resolved_by)}`,
  };
}

function violationStep(violation: Violation, money: Money | undefined, context: ReceiptContext): Step {
  // A check that raises no finding says only that the operation is not over yet.
  const isOpen = context.template.checks?.some(({ id, finding }) => id === violation.check && finding === "none");
  return {
    kind: "violation",
    label: isOpen ? "still open" : "violation",
    when: "",
    wording: `${violation.why} (${violation.check})`,
    figures: violation.figures.map((figure) => [figure.label, figureText(figure, money, context)]),
  };
}

/** A figure is known to be an amount only if the template reads an amount of money from the same field. */
function figureText(
  { value, field }: Figure,
  money: Money | undefined,
  { template, glossary }: ReceiptContext,
): string {
  const sources = [...witnessesIn([template.money?.amount, template.money?.movements])];
  const isAmount = field !== undefined && /^-?[\d.]+$/.test(value) && sources.some((source) => source.field === field);
  const unit = glossary.unitOf(money?.asset, money?.network);
  return isAmount && unit.symbol !== undefined ? amountText(value, unit) : value;
}

function elapsed(from: string, to: string): string {
  const ms = Date.parse(to) - Date.parse(from);
  if (ms < 1000) return `+${ms} ms`;
  if (ms < 120_000) return `+${(ms / 1000).toFixed(1)} s`;
  if (ms < 7_200_000) return `+${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `+${Math.round(ms / 3_600_000)} h` : `+${Math.round(ms / 86_400_000)} days`;
}
