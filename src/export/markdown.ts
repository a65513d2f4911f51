import type { Money, Receipt } from "@haia-trace/core";
import { type ExactDocument, parseDocument, parseExactJson } from "@haia-trace/core/internal";
import { counted, safeText } from "@haia-trace/kit";
import { digestOf } from "../bundle/canonical.js";
import { originCaveats } from "../bundle/origin.js";
import { formatAmount, STATE_WORDING } from "../render/money.js";
import {
  basisText,
  type Fact,
  FINDING_MARKS,
  type Finding,
  factsWithValues,
  findingsOf,
  moneyFacts,
  type ReceiptContext,
} from "../render/receipt.js";
import type { ExportSource } from "./source.js";

/** Lists rather than tables: they also read well as plain text, and renderers disagree about a `|` in a cell. */
export function* receiptsMarkdown(source: ExportSource): Generator<string, void> {
  const caveats = originCaveats(source.origin()).map((caveat) => `> **Caution:** ${caveat}`);
  let separator = "";
  for (const { json, template } of source.read((entry) => ({
    json: entry.reader.text(entry),
    template: entry.reader.set.template,
  }))) {
    const { run, glossary } = source.run.manifest;
    yield `${separator}${receiptBlocks(json, { template, glossary, run }, caveats).join("\n\n")}\n`;
    separator = "\n---\n\n";
  }
}

function receiptBlocks(json: string, context: ReceiptContext, caveats: readonly string[]): string[] {
  const receipt = parseExactJson(json) as Receipt;
  const exact = parseDocument(json);
  const { operation, completeness, money, events } = receipt;
  const { stages, faults, violations } = findingsOf(receipt, context);
  const facts = factsWithValues([
    ...(money ? moneyFacts(money) : []),
    ["Amount in units", money?.amount],
    ["Asset", money?.asset],
    ["Started", events[0]?.occurred_at],
    ["Template", `${operation.template} v${operation.version}`],
    ["Run", context.run],
    ["Receipt SHA-256", digestOf(exact)],
  ]);
  return [
    `## Receipt ${quoted(operation.operation_id ?? "")}`,
    `${money ? moneyText(money, context) : ""}The receipt is **${completeness.toUpperCase()}**.`,
    ...caveats,
    facts.map(factItem).join("\n"),
    ...section("Stages", stages),
    ...section("Faults", faults),
    ...section("Violations", violations),
    `### Evidence: ${counted(events.length, "event")}`,
    eventsBlock(exact),
  ];
}

function moneyText(money: Money, { glossary }: ReceiptContext): string {
  const state = STATE_WORDING[money.state].label.toUpperCase();
  return `${quoted(formatAmount(money, glossary.assets))} **${state}**${basisText(money)}. `;
}

function section(heading: string, findings: readonly Finding[]): string[] {
  return findings.length > 0 ? [`### ${heading}`, findings.flatMap(findingItem).join("\n")] : [];
}

function findingItem({ kind, label, when, wording, quote, remark = "", figures = [] }: Finding): string[] {
  const text = [wording && escaped(wording), quote && quoted(quote)].filter(Boolean).join(": ");
  return [
    `- ${FINDING_MARKS[kind].mark} **${escaped(label.trim())}**${when && ` (${when})`}: ${text}${remark}`,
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

/** Another party's text, as a code span: the one place where a URL, an @name or a tag is not acted on. */
function quoted(text: string): string {
  const safe = safeText(text, Infinity);
  const longestRun = (safe.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  const padding = /^[` ]|[` ]$|^$/.test(safe) ? " " : "";
  return fence + padding + safe + padding + fence;
}

/** A template's or a pack's wording, as plain prose. An underscore inside a word is not markup. */
function escaped(text: string): string {
  return safeText(text, Infinity).replace(/[\\`*[\]<>&~|#$]|\b_|_\b/g, "\\$&");
}
