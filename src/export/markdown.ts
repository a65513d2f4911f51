import type { AssembledReceipt, Glossary } from "@haia-trace/book";
import { amountText, STATE_WORDING } from "@haia-trace/book/wording";
import type { Money, Receipt } from "@haia-trace/core";
import { type ExactDocument, parseDocument } from "@haia-trace/core/internal";
import { counted, safeText } from "@haia-trace/kit";
import { digestOf } from "../bundle/canonical.js";
import { linesLeftOut, originCaveats } from "../bundle/origin.js";
import {
  basisText,
  type Fact,
  factsWithValues,
  moneyFacts,
  STEP_MARKS,
  type Step,
  stepsOf,
} from "../receipts/describe.js";
import { escaped, quoted } from "./markup.js";
import type { ExportSource } from "./source.js";

export async function* receiptsMarkdown(source: ExportSource): AsyncGenerator<string, void> {
  const cautions = cautionLines(source);
  let separator = "";
  for await (const receipt of source.receipts()) {
    yield separator + receiptMarkdown(receipt, source.glossary, cautions);
    separator = "\n---\n\n";
  }
}

/** An export travels without the warnings that came with it. These name no local path. */
export function cautionLines({ caveats }: ExportSource): string[] {
  return originCaveats({ lines_left_out: linesLeftOut(caveats) }).map((caveat) => `> **Caution:** ${caveat}`);
}

/** Lists rather than tables: they also read well as plain text, and renderers disagree about a `|` in a cell. */
export function receiptMarkdown(assembled: AssembledReceipt, glossary: Glossary, cautions: string[] = []): string {
  const { receipt, template, summary } = assembled;
  const exact = parseDocument(assembled.json());
  const { operation, completeness, money, events } = receipt;
  const { stages, faults, violations } = stepsOf(receipt, { template, glossary });
  const facts = factsWithValues([
    ...(money ? moneyFacts(money, glossary) : []),
    ["Amount in units", money?.amount],
    ["Asset", money?.asset],
    ["Started", events[0]?.occurred_at],
    ["Template", `${operation.template} v${operation.version}`],
    ["Run", summary.run],
    ["Receipt SHA-256", digestOf(exact)],
  ]);
  const blocks = [
    `## Receipt ${quoted(operation.operation_id ?? "")}`,
    `${money ? moneyText(money, glossary) : ""}The receipt is **${completeness.toUpperCase()}**.`,
    ...cautions,
    facts.map(factItem).join("\n"),
    ...(money ? movementsSection(money, glossary) : []),
    ...section("Stages", stages),
    ...section("Faults", faults),
    ...section("Violations", violations),
    `### Evidence: ${counted(events.length, "event")}`,
    eventsBlock(exact),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function moneyText(money: Money, glossary: Glossary): string {
  const amount = amountText(money.amount, glossary.unitOf(money.asset, money.network));
  return `${quoted(amount)} **${STATE_WORDING[money.state].label.toUpperCase()}**${basisText(money)}. `;
}

/** A single movement is already said above. */
function movementsSection({ movements = [], asset, network }: Money, glossary: Glossary): string[] {
  if (movements.length < 2) return [];
  const items = movements.map(({ at, amount, state, payee, reference }) => {
    const sum = `${quoted(amountText(amount, glossary.unitOf(asset, network)))} ${STATE_WORDING[state].label}`;
    return `- ${at}: ${sum}${payee ? `, for ${quoted(payee)}` : ""}${reference ? `, reference ${quoted(reference)}` : ""}`;
  });
  return ["### Movements", items.join("\n")];
}

function section(heading: string, steps: readonly Step[]): string[] {
  return steps.length > 0 ? [`### ${heading}`, steps.flatMap(stepItem).join("\n")] : [];
}

function stepItem({ kind, label, when, wording, quote, remark = "", figures = [] }: Step): string[] {
  const text = [wording && escaped(wording), quote && quoted(quote)].filter(Boolean).join(": ");
  return [
    `- ${STEP_MARKS[kind]} **${escaped(label.trim())}**${when && ` (${when})`}: ${text}${remark}`,
    ...figures.map((figure) => `  ${factItem(figure)}`),
  ];
}

function factItem([label, value]: Fact): string {
  return `- ${escaped(label)}: ${quoted(value)}`;
}

/** Every line starts with a brace, so none can close the fence. */
function eventsBlock({ value, print }: ExactDocument): string {
  return ["```json", ...(value as Receipt).events.map((event) => safeText(print(event), Infinity)), "```"].join("\n");
}
