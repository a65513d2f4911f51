import { type Completeness, MONEY_STATES } from "@haia-trace/core";
import { compareText, formatDecimal } from "@haia-trace/core/internal";
import { alignColumns, counted, paint, safeText, withCommas } from "@haia-trace/kit";
import type { BuiltRun } from "../build/build-run.js";
import { describeLine, type LineNotes } from "../build/line-notes.js";
import { MOST_EXAMPLES, type MoneyTotal, Tally, type TypeCounts } from "../build/tally.js";
import type { Asset } from "../packs/glossary.js";
import { amountText, stateText } from "./money.js";
import { separated } from "./stored.js";
import { shortfallText, summaryCells } from "./summary-row.js";

const MOST_TOTALS = 16;
const MOST_LINES_LISTED = 10;
const MOST_TYPES_LISTED = 5;

/** What a build found, within a screen or two at any size: counts, what needs attention, and the money. */
export function renderBuild(runs: readonly BuiltRun[], status?: Completeness): string[] {
  const tally = new Tally();
  for (const run of runs) tally.merge(run.tally);
  const assets = runs[0]?.manifest.glossary.assets ?? [];
  const sections = [
    countLines(runs, tally),
    attentionLines(runs, tally, assets, status),
    leftOverLines(tally),
    totalLines(tally, assets),
  ];
  return separated(sections.filter((lines) => lines.length > 0));
}

function countLines(runs: readonly BuiltRun[], tally: Tally): string[] {
  const subject = runs.length === 1 ? `run ${safeText(runs[0]?.manifest.run ?? "")}` : counted(runs.length, "run");
  const events = runs.reduce((total, run) => total + run.events, 0);
  const split = ({ full, partial }: { full: number; partial: number }): string[] => [
    paint(full > 0 ? "green" : "dim", `${withCommas(full)} full`),
    paint(partial > 0 ? "yellow" : "dim", `${withCommas(partial)} partial`),
  ];
  const templates = [...tally.templates].sort(([left], [right]) => compareText(left, right));
  return [
    `${paint("bold", `Built ${subject}`)}: ${counted(tally.full + tally.partial, "receipt")} from ${counted(events, "event")}`,
    ...alignColumns(
      templates.map(([template, counts]) => [safeText(template, 40), ...split(counts)]),
      "  ",
    ),
  ];
}

function attentionLines(runs: readonly BuiltRun[], tally: Tally, assets: Asset[], status?: Completeness): string[] {
  const examples = tally.examples
    .flat()
    .filter(({ completeness }) => !status || completeness === status)
    .slice(0, MOST_EXAMPLES);
  if (examples.length === 0) return [];
  const rows = alignColumns(
    examples.map((summary) => summaryCells(summary, assets)),
    "  ",
  );
  const templates = runs.flatMap(({ manifest }) => manifest.sets.map(({ template }) => template));
  const nextSteps = examples.flatMap(({ template, money }) => {
    const steps = templates.find((known) => known.template === template)?.money?.next_steps;
    const step = money && steps?.[money.state];
    return typeof step === "string" ? step : [];
  });
  const more = status === "full" ? 0 : tally.attention - examples.length;
  return [
    paint("bold", "Needs attention"),
    ...examples.flatMap((summary, index) => {
      const shortfall = shortfallText(summary);
      return [rows[index] as string, ...(shortfall ? [paint("dim", `    ${shortfall}`)] : [])];
    }),
    ...(more > 0 ? [`  and ${withCommas(more)} more: haia-trace receipt list --status partial`] : []),
    `  See one in full: haia-trace receipt show OPERATION`,
    ...[...new Set(nextSteps)].map((step) => `  ${safeText(step, 400)}`),
  ];
}

function leftOverLines({ unclaimed, unclaimedTypes, unassignedTypes }: Tally): string[] {
  const lines: string[] = [];
  if (unclaimed > 0) {
    lines.push(
      `${paint("yellow", `No template claims ${counted(unclaimed, "operation")}`)}: ${typeList(unclaimedTypes)}`,
    );
    lines.push("  Name one with --template, or write one with `haia-trace template new`.");
  }
  if (unassignedTypes.size > 0) lines.push(`In no operation (no context_id): ${typeList(unassignedTypes)}`);
  return lines;
}

function typeList(counts: TypeCounts): string {
  const types = [...counts].sort(([, left], [, right]) => right - left);
  const listed = types
    .slice(0, MOST_TYPES_LISTED)
    .map(([type, count]) => `${withCommas(count)} × ${safeText(type, 60)}`);
  const more = types.length - listed.length;
  return listed.join(", ") + (more > 0 ? `, and ${counted(more, "more type")}` : "");
}

function totalLines({ totals }: Tally, assets: Asset[]): string[] {
  if (totals.length === 0) return [];
  const isOneTemplate = totals.every(({ template }) => template === totals[0]?.template);
  const keyOf = ({ template, network, asset, state }: MoneyTotal): string =>
    `${template}\n${network}\n${asset}\n${MONEY_STATES.indexOf(state)}`;
  const shown = [...totals]
    .sort((left, right) => right.count - left.count)
    .slice(0, MOST_TOTALS)
    .sort((left, right) => compareText(keyOf(left), keyOf(right)));
  const rows = shown.map((total) => [
    ...(isOneTemplate ? [] : [safeText(total.template, 40)]),
    ...totalCells(total, assets),
  ]);
  return [
    paint("bold", "Money") + (isOneTemplate ? "" : " (by template: each side of a payment counts it)"),
    ...alignColumns(rows, "  "),
    ...(totals.length > shown.length
      ? [`  and ${counted(totals.length - shown.length, "more total")}: see --json`]
      : []),
  ];
}

function totalCells(total: MoneyTotal, assets: Asset[]): string[] {
  const { count, verified, withoutAmount } = total;
  const amount = withoutAmount === count ? undefined : formatDecimal(total.amount);
  const notes = [
    counted(count, "receipt"),
    total.state !== "unknown" && `${withCommas(verified)} verified`,
    amount !== undefined && withoutAmount > 0 && `${withCommas(withoutAmount)} of unknown amount`,
  ];
  return [
    stateText(total.state),
    amountText({ ...total, amount }, assets),
    safeText(total.network ?? "", 40),
    notes.filter(Boolean).join(", "),
  ];
}

/** What the user must know about the input, whichever way the answer is printed. */
export function buildWarnings(runs: readonly BuiltRun[]): string[] {
  const duplicates = runs.reduce((total, run) => total + run.duplicates, 0);
  const unlisted = [...new Set(runs.flatMap(({ tally }) => [...tally.unlistedTypes.keys()]))];
  const displaced = runs.find((run) => run.displaced);
  const empty = runs.length === 1 && runs[0]?.events === 0 ? runs[0] : undefined;
  return [
    linesWarning(
      "torn",
      runs.map(({ torn }) => torn),
    ),
    linesWarning(
      "bad",
      runs.map(({ skipped }) => skipped),
    ),
    duplicates > 0 && `${counted(duplicates, "duplicate event")} counted once.`,
    unlisted.length > 0 &&
      `no installed pack lists ${safeText(unlisted.join(", "), 300)}, so its templates may not take that into account.`,
    displaced &&
      safeText(
        `the run ${displaced.manifest.run} was last built from ${displaced.displaced}; those receipts are replaced.`,
        600,
      ),
    empty && `${safeText(empty.paths.join(", "), 300)} holds no events.`,
  ].filter((warning) => typeof warning === "string");
}

function linesWarning(kind: string, notes: readonly LineNotes[]): string | undefined {
  const count = notes.reduce((total, note) => total + note.count, 0);
  if (count === 0) return undefined;
  const listed = notes.flatMap(({ first }) => first.slice(0, MOST_LINES_LISTED)).slice(0, MOST_LINES_LISTED);
  const more = count > listed.length ? [`and ${withCommas(count - listed.length)} more: see --json`] : [];
  return [
    `skipped ${counted(count, `${kind} line`)}, which may hide a fault:`,
    ...listed.map(describeLine),
    ...more,
  ].join("\n  ");
}
