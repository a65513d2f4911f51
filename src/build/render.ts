import type { Glossary, Total } from "@haia-trace/book";
import type { BuildSummary, Built } from "@haia-trace/book/upkeep";
import { amountText, shortfallOf } from "@haia-trace/book/wording";
import type { Completeness } from "@haia-trace/core";
import { alignColumns, counted, paint, safeText, withCommas } from "@haia-trace/kit";
import { separated, stateText, summaryCells } from "../receipts/terminal.js";
import { countOf, type Outcome } from "./outcome.js";

const MOST_TOTALS = 16;
const MOST_TYPES_LISTED = 5;
const MOST_STEPS = 3;

/** What a build found, within a screen or two at any size: counts, what needs attention, and the money. */
export async function renderBuild(
  built: Built,
  outcome: Outcome,
  glossary: Glossary,
  status?: Completeness,
): Promise<string[]> {
  const { runs, summary } = outcome;
  const elsewhere = await built.findingsElsewhere(runs);
  const sections = [
    countLines(outcome),
    attentionLines(await built.examples(runs, status), summary, glossary, status),
    leftOverLines(summary, glossary),
    totalLines(summary, glossary),
    elsewhere > 0
      ? [`${paint("yellow", `Other runs hold ${counted(elsewhere, "open finding")}`)}: see \`haia-trace report\`.`]
      : [],
  ];
  return separated(sections.filter((lines) => lines.length > 0));
}

function countLines({ runs, summary }: Outcome): string[] {
  const subject = runs.length === 1 ? `run ${safeText(runs[0]?.name ?? "")}` : counted(runs.length, "run");
  const receipts = countOf(summary, "full") + countOf(summary, "partial");
  const rows = summary.templates.map(({ template, full, partial }) => [
    safeText(template, 40),
    paint(full > 0 ? "green" : "dim", `${withCommas(full)} full`),
    paint(partial > 0 ? "yellow" : "dim", `${withCommas(partial)} partial`),
  ]);
  return [
    `${paint("bold", `Built ${subject}`)}: ${counted(receipts, "receipt")} from ${counted(summary.events, "event")}`,
    ...alignColumns(rows, "  "),
  ];
}

function attentionLines(
  examples: Awaited<ReturnType<Built["examples"]>>,
  { attention }: BuildSummary,
  glossary: Glossary,
  status?: Completeness,
): string[] {
  if (examples.length === 0) return [];
  const rows = alignColumns(
    examples.map(({ summary }) => summaryCells(summary, glossary)),
    "  ",
  );
  const nextSteps = [...new Set(examples.flatMap(({ nextStep }) => nextStep ?? []))].slice(0, MOST_STEPS);
  const more = status === "full" ? 0 : attention - examples.length;
  return [
    paint("bold", "Needs attention"),
    ...examples.flatMap(({ summary }, index) => {
      const shortfall = safeText(shortfallOf(summary), 120);
      return [rows[index] as string, ...(shortfall ? [paint("dim", `    ${shortfall}`)] : [])];
    }),
    ...(more > 0 ? [`  and ${withCommas(more)} more: haia-trace receipt list --status partial`] : []),
    "  See one in full: haia-trace receipt show OPERATION",
    ...nextSteps.map((step) => `  ${safeText(step, 400)}`),
  ];
}

function leftOverLines({ unclaimed, unassigned }: BuildSummary, glossary: Glossary): string[] {
  const lines: string[] = [];
  if (unclaimed.operations > 0) {
    lines.push(
      `${paint("yellow", `No template claims ${counted(unclaimed.operations, "operation")}`)}: ${typeList(unclaimed.types)}`,
    );
    lines.push("  Name one with --template, or write one with `haia-trace template new`.");
  }
  const stray = unassigned.filter(([type]) => !glossary.isRoutine(type));
  if (stray.length > 0) lines.push(`In no operation (no context_id): ${typeList(stray)}`);
  return lines;
}

function typeList(types: BuildSummary["unassigned"]): string {
  const listed = types
    .slice(0, MOST_TYPES_LISTED)
    .map(([type, count]) => `${withCommas(count)} × ${safeText(type, 60)}`);
  const more = types.length - listed.length;
  return listed.join(", ") + (more > 0 ? `, and ${counted(more, "more type")}` : "");
}

function totalLines({ totals }: BuildSummary, glossary: Glossary): string[] {
  if (totals.length === 0) return [];
  const isOneTemplate = totals.every(({ template }) => template === totals[0]?.template);
  const largest = new Set(
    totals
      .toSorted((left, right) => Number(left.test) - Number(right.test) || right.count - left.count)
      .slice(0, MOST_TOTALS),
  );
  const rows = totals
    .filter((total) => largest.has(total))
    .map((total) => [...(isOneTemplate ? [] : [safeText(total.template, 40)]), ...totalCells(total, glossary)]);
  return [
    paint("bold", "Money") + (isOneTemplate ? "" : " (by template: each side of a payment counts it)"),
    ...alignColumns(rows, "  "),
    ...(totals.length > rows.length ? [`  and ${counted(totals.length - rows.length, "more total")}: see --json`] : []),
  ];
}

function totalCells(total: Total, glossary: Glossary): string[] {
  const { count, verified, without_amount, direction, network, state } = total;
  const amount = without_amount === count ? undefined : total.amount;
  const notes = [
    counted(count, "payment"),
    state !== "unknown" && `${withCommas(verified)} verified`,
    amount !== undefined && without_amount > 0 && `${withCommas(without_amount)} of unknown amount`,
  ];
  const place = [direction, network && `on ${glossary.networkName(network)}`].filter(Boolean).join(" ");
  return [stateText(state), safeText(amountText(amount, total)), safeText(place, 60), notes.filter(Boolean).join(", ")];
}
