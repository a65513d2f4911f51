import type { Direction, Glossary, Grouping, Total } from "@haia-trace/book";
import { groupBy } from "@haia-trace/book/keys";
import { alignColumns, counted, paint, safeText, withCommas } from "@haia-trace/kit";
import { conditionTexts, periodText } from "../filters/wording.js";
import { stateText } from "../receipts/terminal.js";
import { attentionLines } from "./attention.js";
import { type Report, scopeText } from "./report.js";
import { moreRowsLines, sumText } from "./wording.js";

const MOST_TOTALS = 40;
const MOST_GROUPS = 20;
const MOST_DATE_ROWS = 62;
const MOST_HOSTS = 3;
const MOST_CHALLENGES = 10;

const DIRECTION_TITLES: Record<Direction, string> = {
  out: "money out",
  in: "money in",
  internal: "between your own sides",
  relayed: "relayed for others",
};

/** The report for a terminal, within a few screens at any size. */
export async function reportLines(report: Report): Promise<string[]> {
  const { extent, findingCounts, challenges } = report;
  if (extent.receipts + findingCounts.length + challenges.length === 0) return [emptyText(report)];
  const sections = [
    headingLines(report),
    totalLines(report),
    groupLines(report),
    challengeLines(report),
    await attentionLines(report),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

function emptyText({ filter, caveats }: Report): string {
  if (conditionTexts(filter).length > 0) return "No payments pass these filters.";
  if (filter.since !== undefined || filter.until !== undefined) return "No payments in this period.";
  return caveats.unreadable.length > 0 ? "No readable receipts." : "No receipts yet.";
}

function headingLines({ extent, filter }: Report): string[] {
  const [since, until] = [filter.since ?? extent.first, filter.until ?? extent.last];
  const period = since === undefined || until === undefined ? [] : [periodText(since, until)];
  const conditions = safeText([...period, ...conditionTexts(filter)].join(" · "), 400);
  return [paint("bold", safeText(scopeText(extent, filter))), ...(conditions ? [paint("dim", conditions)] : [])];
}

function totalLines({ totals, glossary }: Report): string[] {
  const lines = blockLines(totals, (alike) => ({
    shown: alike.slice(0, MOST_TOTALS),
    cells: (total) => [...moneyCells(total, totals, glossary), countText(total)],
  }));
  return titled("Totals", lines);
}

function groupLines({ groups, totals, by, glossary }: Report): string[] {
  const isByDate = by === "hour" || by === "day" || by === "month";
  const lines = blockLines(groups, (alike) => ({
    shown: isByDate ? latestGroups(alike) : largestGroups(alike),
    cells(group) {
      const cells = [...moneyCells(group, totals, glossary), counted(group.count, "payment")];
      return isByDate ? [keyText(group, by), ...cells] : [...cells, keyText(group, by)];
    },
  }));
  return titled(`By ${safeText(by.replace("tag:", "tag "))}`, lines);
}

interface Block {
  shown: Total[];
  cells(total: Total): string[];
}

/** A block for each direction, real money first. Each has its own room, so test money never pushes real money out. */
function blockLines(totals: readonly Total[], choose: (alike: Total[]) => Block): string[] {
  return [...groupBy(totals, blockTitle)].flatMap(([title, alike]) => {
    const { shown, cells } = choose(alike);
    return [`  ${title}`, ...alignColumns(shown.map(cells), "    "), ...moreRowsLines(alike.length - shown.length)];
  });
}

function blockTitle({ direction, test }: Total): string {
  const way = direction === null ? "direction not stated" : DIRECTION_TITLES[direction];
  const title = test ? `test money: ${way.replace("money ", "")}` : way;
  return title.charAt(0).toUpperCase() + title.slice(1);
}

function latestGroups(groups: readonly Total[]): Total[] {
  return [...groupBy(groups, ({ key }) => key ?? "")]
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([, alike]) => alike)
    .slice(-MOST_DATE_ROWS);
}

/** The largest of each unit and state. */
function largestGroups(groups: readonly Total[]): Total[] {
  const kinds = [
    ...groupBy(groups, (group) => [group.asset, group.network, group.template, group.state].join()).values(),
  ];
  const share = groups.length <= MOST_GROUPS ? MOST_GROUPS : Math.max(1, Math.floor(MOST_GROUPS / kinds.length));
  return kinds.flatMap((alike) => alike.slice(0, share)).slice(0, MOST_GROUPS);
}

function keyText({ key, hosts = [] }: Total, by: Grouping): string {
  const name =
    key === null || key === undefined ? paint("dim", `(no ${safeText(by.replace("tag:", ""))})`) : safeText(key, 100);
  const more = hosts.length > MOST_HOSTS ? ` and ${withCommas(hosts.length - MOST_HOSTS)} more` : "";
  return hosts.length === 0 ? name : `${name}  ${safeText(hosts.slice(0, MOST_HOSTS).join(", "))}${more}`;
}

function moneyCells(total: Total, totals: readonly Total[], glossary: Glossary): string[] {
  const { asset, network, template, symbol } = total;
  const hasNamesake =
    symbol !== undefined &&
    totals.some((other) => other.symbol === symbol && other.network === network && other.asset !== asset);
  const place = [network && glossary.networkName(network), template, hasNamesake && asset].filter(Boolean).join(" ");
  return [stateText(total.state), sumText(total), safeText(place, 80)];
}

/** `12 payments, 3 verified`. */
function countText({ state, count, verified, without_amount }: Total): string {
  const notes = [
    counted(count, "payment"),
    state !== "unknown" && `${withCommas(verified)} verified`,
    without_amount > 0 && without_amount < count && `${withCommas(without_amount)} of unknown amount`,
  ];
  return notes.filter(Boolean).join(", ");
}

function challengeLines({ challenges }: Report): string[] {
  const rows = challenges
    .slice(0, MOST_CHALLENGES)
    .map(({ resource, challenges: asked, unpaid }) => [
      `${withCommas(unpaid)} of ${withCommas(asked)}`,
      resource === null ? paint("dim", "(no resource)") : safeText(resource),
    ]);
  return titled("Challenges that nobody paid", [
    ...alignColumns(rows, "    "),
    ...moreRowsLines(challenges.length - rows.length),
  ]);
}

function titled(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [paint("bold", title), ...lines] : [];
}
