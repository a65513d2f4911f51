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
import { nextStepOf } from "@haia-trace/core";
import { payloadReader } from "@haia-trace/core/internal";
import { alignColumns, counted, paint, type Style, safeText } from "@haia-trace/kit";
import { findAsset, type Glossary, wordingOf } from "../packs/glossary.js";
import { witnessesIn } from "../templates/witnesses.js";
import { amountText, completenessText, formatAmount, STATE_WORDING, stateText } from "./money.js";

export interface ReceiptContext {
  template: OperationTemplate;
  glossary: Glossary;
  run?: string;
  /** Someone else made the receipt. It comes with no advice, since a forged one would call a retry safe. */
  isForeign?: boolean;
}

/** A stage, a fault or a broken check, in the words that every format uses. None of its text is escaped yet. */
export interface Finding {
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

export const FINDING_MARKS: Record<Finding["kind"], { mark: string; style: Style }> = {
  confirmed: { mark: "✔", style: "green" },
  missing: { mark: "✘", style: "red" },
  optional: { mark: "–", style: "dim" },
  fault: { mark: "!", style: "red" },
  resolved: { mark: "↺", style: "dim" },
  violation: { mark: "≠", style: "red" },
};

const MOST_FAULTS_SHOWN = 10;

/** A receipt for a terminal: the money, then the verdict, then each stage, fault and broken check. */
export function renderReceipt(receipt: Receipt, context: ReceiptContext): string[] {
  const { stages, faults, violations } = findingsOf(receipt, context);
  const hidden = faults.length - MOST_FAULTS_SHOWN;
  const rows = [
    ...[...stages, ...faults.slice(0, MOST_FAULTS_SHOWN)].flatMap(findingRows),
    ...(hidden > 0 ? [[" ", "", "", `and ${counted(hidden, "more fault")}`]] : []),
    ...violations.flatMap(findingRows),
  ];
  const { template, version, operation_id, title } = receipt.operation;
  const startedAt = receipt.events[0]?.occurred_at;
  const origin = [`${template} v${version}`, context.run && `run ${context.run}`, startedAt && `started ${startedAt}`];
  return [
    ...(receipt.money ? moneyLines(receipt, receipt.money, context) : []),
    `${paint("bold", completenessText(receipt.completeness, true))}  ${safeText(title ?? operation_id ?? "")}`,
    ...alignColumns(rows, "  "),
    paint("dim", `  ${safeText(origin.filter(Boolean).join(" · "), 300)}`),
  ];
}

function moneyLines(receipt: Receipt, money: Money, { template, glossary, isForeign }: ReceiptContext): string[] {
  const amount = paint("bold", amountText(money, glossary.assets));
  const state = paint("bold", stateText(money.state, true));
  const advice = factsWithValues([
    ["Retry", STATE_WORDING[money.state].retry],
    ["Next", nextStepOf(receipt, template)],
  ]);
  const rows = [...moneyFacts(money), ...(isForeign ? [] : advice)].map(([label, value]) => [
    paint("dim", label),
    safeText(value, 400),
  ]);
  return [`${amount}  ${state}${basisText(money)}`, ...alignColumns(rows, "  ")];
}

function findingRows({ kind, label, when, wording, quote, remark = "", figures = [] }: Finding): string[][] {
  const { mark, style } = FINDING_MARKS[kind];
  const name = safeText(label, 40);
  const text = safeText([wording, quote].filter(Boolean).join(": "), 400) + remark;
  const needsAttention = style === "red";
  return [
    [
      paint(style, mark),
      kind === "optional" ? paint("dim", name) : name,
      when,
      needsAttention ? text : paint("dim", text),
    ],
    ...figures.map(([figure, value]) => [" ", "", "", `  ${safeText(figure)}: ${safeText(value)}`]),
  ];
}

/** What follows the money's state, to say whose word it rests on. */
export function basisText({ state, verified }: Money): string {
  if (verified) return " (verified)";
  return state === "unknown" ? "" : " (reported, not verified)";
}

export function moneyFacts(money: Money): Fact[] {
  return factsWithValues([
    ["To", money.payee],
    ["For", money.resource],
    ["From", money.payer],
    ["Network", money.network],
    ["Reference", money.reference],
    ["Purchase", money.purchase_id === money.payment_id ? undefined : money.purchase_id],
  ]);
}

export function factsWithValues(facts: readonly [string, string | undefined][]): Fact[] {
  return facts.filter((fact): fact is Fact => Boolean(fact[1]));
}

interface Timeline {
  events: ReadonlyMap<string, TraceEvent>;
  timeOf(eventId: string | undefined): string;
}

/** Faults that stand come before those that were resolved. */
export function findingsOf(
  receipt: Receipt,
  context: ReceiptContext,
): Record<"stages" | "faults" | "violations", Finding[]> {
  const events = new Map(receipt.events.map((event) => [event.event_id, event]));
  const startedAt = receipt.events[0]?.occurred_at ?? "";
  const timeline: Timeline = {
    events,
    timeOf: (id) => elapsed(startedAt, events.get(id ?? "")?.occurred_at ?? startedAt),
  };
  return {
    stages: receipt.stages.map((stage) => stageFinding(stage, receipt, timeline)),
    faults: [...receipt.exceptions]
      .sort((left, right) => Number(!!left.resolved_by) - Number(!!right.resolved_by))
      .map((fault) => faultFinding(fault, context.glossary, timeline)),
    violations: (receipt.violations ?? []).map((violation) => violationFinding(violation, receipt.money, context)),
  };
}

function stageFinding(stage: ReceiptStage, { missing }: Receipt, { events, timeOf }: Timeline): Finding {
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

function faultFinding(fault: ReceiptException, glossary: Glossary, { events, timeOf }: Timeline): Finding {
  const known = wordingOf(glossary, fault.event_type);
  const reasons = (known?.reason ?? [])
    .map((path) => payloadReader(path)(events.get(fault.event_id)?.payload))
    .filter((value) => value !== undefined && value !== "" && typeof value !== "object");
  const kind = fault.resolved_by ? "resolved" : "fault";
  return {
    kind,
    label: kind,
    when: timeOf(fault.event_id),
    wording: known && `${known.meaning.replace(/\.$/, "")} (${fault.event_type})`,
    quote: known ? [...new Set(reasons)].join(", ") : fault.event_type,
    remark: fault.resolved_by && `; resolved at ${timeOf(fault.resolved_by)}`,
  };
}

function violationFinding(violation: Violation, money: Money | undefined, context: ReceiptContext): Finding {
  return {
    kind: "violation",
    label: "violation",
    when: "",
    wording: `${violation.why} (${violation.check})`,
    figures: violation.figures.map((figure) => [figure.label, figureText(figure, money, context)]),
  };
}

/** A figure is known to be an amount only if the template reads the money's amount from the same field. */
function figureText(
  { value, field }: Figure,
  money: Money | undefined,
  { template, glossary }: ReceiptContext,
): string {
  const isAmount =
    field !== undefined && [...witnessesIn(template.money?.amount)].some((source) => source.field === field);
  if (!isAmount || !/^-?[\d.]+$/.test(value) || !findAsset(glossary.assets, money?.asset, money?.network)) return value;
  return `${value} (${formatAmount({ ...money, amount: value }, glossary.assets)})`;
}

function elapsed(from: string, to: string): string {
  const ms = Date.parse(to) - Date.parse(from);
  if (ms < 1000) return `+${ms} ms`;
  if (ms < 120_000) return `+${(ms / 1000).toFixed(1)} s`;
  if (ms < 7_200_000) return `+${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `+${Math.round(ms / 3_600_000)} h` : `+${Math.round(ms / 86_400_000)} days`;
}
