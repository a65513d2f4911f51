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
import { payloadReader } from "@haia-trace/core/internal";
import { alignColumns, counted, paint, safeText } from "@haia-trace/kit";
import { findAsset, type Glossary, wordingOf } from "../packs/glossary.js";
import { witnessesIn } from "../templates/witnesses.js";
import { amountText, completenessText, STATE_WORDING, stateText } from "./money.js";

export interface ReceiptContext {
  template: OperationTemplate;
  glossary: Glossary;
  run?: string;
}

const MOST_FAULTS_SHOWN = 10;

/** A receipt for a terminal: the money, then the verdict, then each stage, fault and broken check. */
export function renderReceipt(receipt: Receipt, context: ReceiptContext): string[] {
  const events = new Map(receipt.events.map((event) => [event.event_id, event]));
  const startedAt = receipt.events[0]?.occurred_at ?? "";
  const timeOf = (id: string | undefined): string => elapsed(startedAt, events.get(id ?? "")?.occurred_at ?? startedAt);
  const faults = [...receipt.exceptions].sort(
    (left, right) => Number(!!left.resolved_by) - Number(!!right.resolved_by),
  );
  const hidden = faults.length - MOST_FAULTS_SHOWN;

  const rows = [
    ...receipt.stages.map((stage) => stageRow(stage, receipt, events, timeOf)),
    ...faults.slice(0, MOST_FAULTS_SHOWN).map((fault) => faultRow(fault, events, context.glossary, timeOf)),
    ...(hidden > 0 ? [[" ", "", "", `and ${counted(hidden, "more fault")}`]] : []),
    ...(receipt.violations ?? []).flatMap((violation) => violationRows(violation, receipt.money, context)),
  ];
  const { template, version, operation_id, title } = receipt.operation;
  const origin = [`${template} v${version}`, context.run && `run ${context.run}`, startedAt && `started ${startedAt}`];
  return [
    ...(receipt.money ? moneyLines(receipt.money, context) : []),
    `${paint("bold", completenessText(receipt.completeness, true))}  ${safeText(title ?? operation_id ?? "")}`,
    ...alignColumns(rows, "  "),
    paint("dim", `  ${safeText(origin.filter(Boolean).join(" · "), 300)}`),
  ];
}

function moneyLines(money: Money, { template, glossary }: ReceiptContext): string[] {
  const basis = money.verified ? "verified" : "reported, not verified";
  const amount = paint("bold", amountText(money, glossary.assets));
  const state = paint("bold", stateText(money.state, true));
  const facts: [string, string | undefined][] = [
    ["To", money.payee],
    ["For", money.resource],
    ["From", money.payer],
    ["Network", money.network],
    ["Reference", money.reference],
    ["Purchase", money.purchase_id],
    ["Retry", STATE_WORDING[money.state].retry],
    ["Next", template.money?.next_steps?.[money.state]],
  ];
  return [
    `${amount}  ${state}${money.state === "unknown" && !money.verified ? "" : ` (${basis})`}`,
    ...alignColumns(
      facts.flatMap(([label, value]) => (value ? [[paint("dim", label), safeText(value, 400)]] : [])),
      "  ",
    ),
  ];
}

type Events = ReadonlyMap<string, TraceEvent>;
type TimeOf = (eventId: string | undefined) => string;

function stageRow(stage: ReceiptStage, { missing }: Receipt, events: Events, timeOf: TimeOf): string[] {
  const id = safeText(stage.id, 40);
  if (stage.state === "confirmed") {
    const witness = safeText(events.get(stage.events[0] ?? "")?.event_type ?? "");
    const more = stage.events.length > 1 ? ` and ${stage.events.length - 1} more` : "";
    return [paint("green", "✔"), id, timeOf(stage.events[0]), paint("dim", witness + more)];
  }
  const gap = missing.find((entry) => entry.stage === stage.id);
  if (!gap) return [paint("dim", "–"), paint("dim", id), "", paint("dim", "optional, not seen")];
  const why = gap.why ?? `expected ${[...new Set(gap.expected_events)].join(" or ")}`;
  return [paint("red", "✘"), id, "missing", safeText(why, 400)];
}

function faultRow(fault: ReceiptException, events: Events, glossary: Glossary, timeOf: TimeOf): string[] {
  const wording = wordingOf(glossary, fault.event_type);
  const reasons = (wording?.reason ?? [])
    .map((path) => payloadReader(path)(events.get(fault.event_id)?.payload))
    .filter((value) => value !== undefined && value !== "" && typeof value !== "object");
  const what = wording ? `${wording.meaning.replace(/\.$/, "")} (${fault.event_type})` : fault.event_type;
  const text = safeText(reasons.length > 0 ? `${what}: ${[...new Set(reasons)].join(", ")}` : what, 400);
  if (!fault.resolved_by) return [paint("red", "!"), "fault", timeOf(fault.event_id), text];
  return [
    paint("dim", "↺"),
    "resolved",
    timeOf(fault.event_id),
    paint("dim", `${text}; resolved at ${timeOf(fault.resolved_by)}`),
  ];
}

function violationRows(violation: Violation, money: Money | undefined, context: ReceiptContext): string[][] {
  return [
    [paint("red", "≠"), "violation", "", safeText(`${violation.why} (${violation.check})`, 400)],
    ...violation.figures.map((figure) => [
      " ",
      "",
      "",
      `  ${safeText(figure.label)}: ${figureText(figure, money, context)}`,
    ]),
  ];
}

/** A figure is known to be an amount only if the template reads the money's amount from the same field. */
function figureText(
  { value, field }: Figure,
  money: Money | undefined,
  { template, glossary }: ReceiptContext,
): string {
  const isAmount =
    field !== undefined && [...witnessesIn(template.money?.amount)].some((source) => source.field === field);
  if (!isAmount || !/^-?[\d.]+$/.test(value) || !findAsset(glossary.assets, money?.asset, money?.network)) {
    return safeText(value);
  }
  return `${safeText(value)} (${amountText({ ...money, amount: value }, glossary.assets)})`;
}

function elapsed(from: string, to: string): string {
  const ms = Date.parse(to) - Date.parse(from);
  if (ms < 1000) return `+${ms} ms`;
  if (ms < 120_000) return `+${(ms / 1000).toFixed(1)} s`;
  if (ms < 7_200_000) return `+${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `+${Math.round(ms / 3_600_000)} h` : `+${Math.round(ms / 86_400_000)} days`;
}
