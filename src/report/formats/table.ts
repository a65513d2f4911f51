import { alignColumns, counted, paint, safeText, withCommas } from "@haia-trace/kit";
import { stateText } from "../../render/money.js";
import { separated } from "../../render/stored.js";
import { FINDING_WORDING, type FindingKind, type Findings } from "../findings.js";
import { minuteText } from "../period.js";
import { emptyText, mainGroups, periodText, type Report, scopeText } from "../report.js";
import { countText, sumOf, sumText, type Total } from "../totals.js";

const MOST_TOTALS = 40;
const MOST_GROUPS = 20;
const MOST_DAY_ROWS = 62;
const MOST_FINDINGS_OF_A_KIND = 3;
const FOR_ALL = "--json and --format csv list them all";

/** The report for a terminal, within a few screens at any size. */
export function reportLines(report: Report): string[] {
  if (report.ids.length === 0) return [emptyText(report)];
  const heading = [paint("bold", safeText(scopeText(report))), paint("dim", periodText(report) ?? "")];
  const sections = [heading, totalLines(report), groupLines(report), attentionLines(report.findings)];
  return separated(sections.filter((lines) => lines.length > 0));
}

function totalLines({ totals }: Report): string[] {
  const shown = totals.slice(0, MOST_TOTALS);
  return section(
    "Totals",
    shown.map((total) => [...moneyCells(total), countText(total)]),
    totals.length,
  );
}

function groupLines(report: Report): string[] {
  const { by } = report.options;
  const rows = mainGroups(report, by === "day" ? MOST_DAY_ROWS : MOST_GROUPS).map((group) => {
    const key = group.key === undefined ? paint("dim", `(no ${by})`) : safeText(group.key, 100);
    const cells = [...moneyCells(group), counted(group.count, "payment")];
    return by === "day" ? [key, ...cells] : [...cells, key];
  });
  return section(`By ${by}`, rows, report.groups.length);
}

function section(title: string, rows: string[][], count: number): string[] {
  if (count === 0) return [];
  const more =
    count > rows.length ? [paint("dim", `  and ${counted(count - rows.length, "more row")}: ${FOR_ALL}`)] : [];
  return [paint("bold", title), ...alignColumns(rows, "  "), ...more];
}

function moneyCells(total: Total): string[] {
  const { asset, network, template, hasNamesake } = total.unit;
  const place = [network, template, hasNamesake && asset].filter(Boolean).join(" ");
  return [stateText(total.state), safeText(sumText(sumOf(total))), safeText(place, 80)];
}

function attentionLines(findings: Findings): string[] {
  if (findings.kinds.length === 0) return [paint("green", "Nothing in these receipts needs attention.")];
  return [
    paint("bold", "Needs attention"),
    ...findings.kinds.flatMap((kind) => findingLines(findings, kind)),
    "  See one in full: haia-trace receipt show OPERATION",
  ];
}

function findingLines(findings: Findings, kind: FindingKind): string[] {
  const { title, meaning } = FINDING_WORDING[kind];
  const stake = findings.stakeText(kind, sumText);
  const shown = [...findings.of(kind, MOST_FINDINGS_OF_A_KIND)];
  const rows = shown.map(({ payment, sighting }) => [
    minuteText(payment.startedAt),
    payment.state ? safeText(sumText(payment)) : "-",
    safeText(sighting.operation),
  ]);
  const more = findings.count(kind) - shown.length;
  return [
    `  ${paint("yellow", `${title}: ${withCommas(findings.count(kind))}${stake && ` (${safeText(stake)})`}`)}  ${paint("dim", meaning)}`,
    ...alignColumns(rows, "    ").flatMap((row, index) => [
      row,
      paint("dim", `      ${safeText(shown[index]?.detail ?? "", 300)}`),
    ]),
    ...(more > 0 ? [paint("dim", `    and ${withCommas(more)} more: ${FOR_ALL}`)] : []),
  ];
}
