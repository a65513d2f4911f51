import type { Glossary, ReceiptSummary } from "@haia-trace/book";
import { amountText, STATE_WORDING } from "@haia-trace/book/wording";
import { type Completeness, type Money, type MoneyState, nextStepOf, type Receipt } from "@haia-trace/core";
import { alignColumns, counted, paint, type Style, safeText } from "@haia-trace/kit";
import {
  basisText,
  factsWithValues,
  moneyFacts,
  type ReceiptContext,
  STEP_MARKS,
  type Step,
  stepsOf,
} from "./describe.js";

export interface ShownReceipt extends ReceiptContext {
  run?: string;
  /** Someone else made the receipt. It comes with no advice, since a forged one would call a retry safe. */
  isForeign?: boolean;
}

const STATE_STYLES: Record<MoneyState, Style> = {
  paid: "green",
  not_paid: "cyan",
  unknown: "yellow",
  promised: "blue",
  held: "magenta",
  refunded: "cyan",
};
const STEP_STYLES: Record<Step["kind"], Style> = {
  confirmed: "green",
  missing: "red",
  optional: "dim",
  fault: "red",
  resolved: "dim",
  violation: "red",
};
const MOST_FAULTS_SHOWN = 10;
const MOST_MOVEMENTS_SHOWN = 20;

export function stateText(state: MoneyState, upperCase = false): string {
  const { label } = STATE_WORDING[state];
  return paint(STATE_STYLES[state], upperCase ? label.toUpperCase() : label);
}

export function completenessText(completeness: Completeness, upperCase = false): string {
  return paint(completeness === "full" ? "green" : "yellow", upperCase ? completeness.toUpperCase() : completeness);
}

function sumText({ amount, asset, network }: Pick<Money, "amount" | "asset" | "network">, glossary: Glossary): string {
  return safeText(amountText(amount, glossary.unitOf(asset, network)));
}

/** Blocks of lines, with an empty line between them. */
export function separated(blocks: readonly string[][]): string[] {
  return blocks.flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

/** A receipt as the cells of one table row: verdict, amount, money state, template, operation. */
export function summaryCells(
  { completeness, money, template, operation }: ReceiptSummary,
  glossary: Glossary,
): string[] {
  return [
    completenessText(completeness),
    money ? sumText(money, glossary) : "-",
    money ? `${stateText(money.state)}${money.verified ? ", verified" : ""}` : "-",
    safeText(template, 40),
    safeText(operation, 100),
  ];
}

/** The money, then the verdict, then each stage, fault and broken check. */
export function renderReceipt(receipt: Receipt, context: ShownReceipt): string[] {
  const { stages, faults, violations } = stepsOf(receipt, context);
  const hidden = faults.length - MOST_FAULTS_SHOWN;
  const rows = [
    ...[...stages, ...faults.slice(0, MOST_FAULTS_SHOWN)].flatMap(stepRows),
    ...(hidden > 0 ? [[" ", "", "", `and ${counted(hidden, "more fault")}`]] : []),
    ...violations.flatMap(stepRows),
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

function moneyLines(receipt: Receipt, money: Money, { template, glossary, isForeign }: ShownReceipt): string[] {
  const advice = factsWithValues([
    ["Retry", STATE_WORDING[money.state].retry],
    ["Next", nextStepOf(receipt, template)],
  ]);
  const rows = [...moneyFacts(money, glossary), ...(isForeign ? [] : advice)].map(([label, value]) => [
    paint("dim", label),
    safeText(value, 400),
  ]);
  const heading = `${paint("bold", sumText(money, glossary))}  ${paint("bold", stateText(money.state, true))}${basisText(money)}`;
  return [heading, ...alignColumns(rows, "  "), ...movementLines(money, glossary)];
}

/** Nothing for a plain payment, whose heading says it all. */
function movementLines(money: Money, glossary: Glossary): string[] {
  const { movements = [] } = money;
  if (movements.length <= 1 && movements.every(({ state, amount }) => state === money.state && amount === money.amount))
    return [];
  const rows = movements.slice(-MOST_MOVEMENTS_SHOWN).map(({ at, state, amount, payer, payee }) => {
    const party = state === "refunded" ? payer : payee;
    const toward = state === "refunded" ? "back to" : state === "held" ? "for" : "to";
    return [
      at.slice(0, 16).replace("T", " "),
      stateText(state),
      sumText({ ...money, amount }, glossary),
      party ? `${toward} ${safeText(party)}` : "",
    ];
  });
  const earlier = movements.length - rows.length;
  return [
    paint("dim", `  Movements${earlier > 0 ? ` (after ${counted(earlier, "earlier one")})` : ""}`),
    ...alignColumns(rows, "    "),
  ];
}

function stepRows({ kind, label, when, wording, quote, remark = "", figures = [] }: Step): string[][] {
  const style = STEP_STYLES[kind];
  const name = safeText(label, 40);
  const text = safeText([wording, quote].filter(Boolean).join(": "), 400) + remark;
  return [
    [
      paint(style, STEP_MARKS[kind]),
      kind === "optional" ? paint("dim", name) : name,
      when,
      style === "red" ? text : paint("dim", text),
    ],
    ...figures.map(([figure, value]) => [" ", "", "", `  ${safeText(figure)}: ${safeText(value)}`]),
  ];
}
