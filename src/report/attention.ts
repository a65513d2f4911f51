import type { BookView, Finding, FindingCount, FindingFilter } from "@haia-trace/book";
import { amountText, findingWording } from "@haia-trace/book/wording";
import { alignColumns, paint, safeText, withCommas } from "@haia-trace/kit";
import { minuteText } from "../filters/wording.js";
import type { Report } from "./report.js";
import { moreRowsLines, sumText } from "./wording.js";

const MOST_REASONS = 6;
const MOST_EXAMPLES = 3;
const MOST_STAKES = 3;

/** The open findings for a terminal: for each kind, the money at stake, the reasons and the newest few. */
export async function attentionLines({ view, filter, findingCounts, caveats }: Report): Promise<string[]> {
  if (findingCounts.length === 0) {
    if (caveats.unreadable.length > 0) return [paint("yellow", "No finding is open, but not every run could be read.")];
    return [paint("green", "Nothing in these receipts needs attention.")];
  }
  const lines = [paint("bold", "Needs attention")];
  for (const test of [false, true]) {
    const counts = findingCounts.filter((count) => count.test === test);
    for (const kind of new Set(counts.map((count) => count.kind))) {
      const reasons = counts.filter((count) => count.kind === kind);
      lines.push(...(await kindLines(view, { ...filter, finding: kind, test }, reasons)));
    }
  }
  return [...lines, "  See one in full: haia-trace receipt show OPERATION", "  Close one: haia-trace finding ack ID"];
}

async function kindLines(
  view: BookView,
  filter: FindingFilter & { finding: string },
  reasons: FindingCount[],
): Promise<string[]> {
  const { title, meaning } = findingWording(filter.finding);
  const count = reasons.reduce((sum, reason) => sum + reason.count, 0);
  const heading = `${safeText(title)}${filter.test ? ", in test money" : ""}: ${withCommas(count)}`;
  const examples: Finding[] = [];
  for await (const finding of view.findings(filter, { limit: MOST_EXAMPLES })) examples.push(finding);
  return [
    `  ${paint("yellow", heading + (await stakeText(view, filter)))}  ${paint("dim", safeText(meaning))}`,
    ...reasonLines(reasons),
    ...examples.flatMap(exampleLines),
    ...moreRowsLines(count - examples.length, "finding"),
  ];
}

/** The money that the findings are about, unless it takes too many sums to say in a line. */
async function stakeText(view: BookView, filter: FindingFilter): Promise<string> {
  const totals = await view.totals(filter);
  if (totals.length === 0 || totals.length > MOST_STAKES) return "";
  const [first] = totals;
  const isMixed = (fact: "direction" | "state"): boolean => totals.some((total) => total[fact] !== first?.[fact]);
  const sums = totals.map((total) =>
    [sumText(total), isMixed("state") && total.state.replace("_", " "), isMixed("direction") && total.direction]
      .filter(Boolean)
      .join(" "),
  );
  return ` (${sums.join(" and ")})`;
}

function reasonLines(reasons: FindingCount[]): string[] {
  const rows = [...reasons]
    .sort((left, right) => right.count - left.count)
    .slice(0, MOST_REASONS)
    .map(({ count, reason }) => [`${withCommas(count)} ×`, safeText(reason)]);
  return [...alignColumns(rows, "    "), ...moreRowsLines(reasons.length - rows.length, "reason")];
}

function exampleLines({ id, at, payment, receipt, detail, next_step }: Finding): string[] {
  const facts = [
    minuteText(payment?.started_at ?? at),
    payment && amountText(payment.amount, payment),
    payment?.host,
    receipt?.operation,
  ];
  return [
    `    ${safeText(facts.filter(Boolean).join("  "), 400)}`,
    paint("dim", `      ${safeText(id)}: ${safeText(detail, 300)}`),
    ...(next_step ? [`      Next: ${safeText(next_step, 600)}`] : []),
  ];
}
