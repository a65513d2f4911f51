import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { withCommas } from "@haia-trace/kit";
import { STATE_WORDING } from "../../render/money.js";
import { listCaveats } from "../../store/caveats.js";
import { FINDING_KINDS, FINDING_WORDING } from "../findings.js";
import { groupBy } from "../lists.js";
import { emptyText, periodText, type Report, scopeText } from "../report.js";
import type { Total } from "../totals.js";
import type { Unit } from "../units.js";
import { chartData } from "./chart.js";
import { chooseContents } from "./contents.js";
import { dataBlock, dataBlocks, html, Markup } from "./markup.js";
import { tableRows } from "./rows.js";
import {
  attentionSection,
  caveatSection,
  chartSection,
  groupSection,
  paymentSection,
  totalSection,
} from "./sections.js";
import { LONGEST_PAYLOAD, MOST_EVENTS, readTimelines } from "./timelines.js";

const MOST_UNITS = 24;
const STYLES = ["base.css", "summary.css", "payments.css", "media.css"];
const MODULES = ["view.js", "data.js", "chart.js", "detail.js", "table.js", "main.js"];

/** One file that needs nothing else. Its figures are plain HTML, so they show where scripts do not run. */
export function* pagePieces(report: Report): Generator<string, void> {
  const isEmpty = report.ids.length === 0;
  const style = STYLES.map(readAsset).join("");
  const scripts = isEmpty ? [] : [readChartLibrary(), readOwnScript()];
  yield head(report, style, scripts).source;
  if (isEmpty) yield html`<p class="card">${emptyText(report)}</p>`.source;
  else yield* body(report);
  yield `</main>\n${scripts.map((script) => `<script type="module">${script}</script>\n`).join("")}</body></html>\n`;
}

function head(report: Report, style: string, scripts: readonly string[]): Markup {
  const policy = `default-src 'none'; style-src ${allow(style)}; script-src ${scripts.map(allow).join(" ") || "'none'"}`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}; base-uri 'none'; form-action 'none'">
<title>Spend report${report.ids.length > 0 && `, ${periodText(report)}`}</title><style>${new Markup(style)}</style></head>
<body><main><header id="title"><h1>Spend report</h1><p>${periodText(report)}</p><p class="note">${scopeText(report)}</p></header>
${caveatSection(report)}`;
}

function* body(report: Report): Generator<string, void> {
  const allUnits = busiestFirst(report.totals);
  const units = allUnits.slice(0, MOST_UNITS);
  const hasMoney = units.length > 0;
  yield html`${hasMoney && [totalSection(report, units), chartSection(units)]}
<div class="columns">${attentionSection(report)}${hasMoney && groupSection(report)}</div>
${paymentSection(report, units)}\n`.source;

  const { listed, timelines } = chooseContents(report);
  const findings = FINDING_KINDS.map((kind) => FINDING_WORDING[kind]);
  const overview = {
    states: STATE_WORDING,
    findings,
    total: report.ids.length,
    ...chartData(report, units),
  };
  yield dataBlock("overview", JSON.stringify(overview));
  yield* dataBlocks("payments", tableRows(report, listed));
  const damagedBefore = report.store.unreadable.length;
  const timelineCount = yield* dataBlocks("timelines", readTimelines(report, timelines));
  // Totals read only the indexes, so a damaged receipt is first met here.
  const damage = listCaveats(report.store, []).slice(damagedBefore);
  report.caveats.push(...damage);
  const omissions = [
    damage[0],
    share("Totals are shown for", units.length, allUnits.length, "assets: those with the most payments"),
    share("The table lists", listed.length, report.ids.length, "payments: those that need attention, then the newest"),
    share(
      "Timelines are included for",
      timelineCount,
      report.counts.receipts,
      "receipts, chiefly the newest and those that need attention",
    ),
  ];
  yield footer(omissions.filter((omission) => omission !== undefined)).source;
}

function busiestFirst(totals: readonly Total[]): Unit[] {
  return [...groupBy(totals, ({ unit }) => unit)]
    .map(([unit, states]) => ({ unit, count: states.reduce((sum, { count }) => sum + count, 0) }))
    .sort((left, right) => right.count - left.count)
    .map(({ unit }) => unit);
}

function share(lead: string, included: number, all: number, what: string): string | undefined {
  return included < all ? `${lead} ${withCommas(included)} of ${withCommas(all)} ${what}.` : undefined;
}

function footer(omissions: readonly string[]): Markup {
  const remedy =
    "Totals and the chart count every payment. A report on a shorter period or on one run leaves out less.";
  const leftOut =
    omissions.length > 0 ? [...omissions, remedy] : ["Every payment and timeline of this period is included."];
  const cuts = `A timeline shows at most ${MOST_EVENTS} events, and ${withCommas(LONGEST_PAYLOAD)} characters of each.`;
  return html`<footer><div id="left-out"><h2>What this page leaves out</h2><p>${leftOut.map((line) => `${line} `)}${cuts}</p></div>
<div><h2>How to read it</h2><p>A payment counts once, however many sides saw it, and different assets are never added.
“Verified” rests on a witness independent of the other party, such as a chain or a ledger; the rest is as reported.
Made by haia-trace.</p></div>
<noscript><p>The chart, the table of payments and the timelines need a browser that runs scripts.</p></noscript></footer>`;
}

function allow(source: string): string {
  return `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
}

/** A browser hashes an element's text after it has normalised the line ends, which a checkout may have changed. */
function readAsset(name: string): string {
  return readFileSync(new URL(`../../../assets/report/${name}`, import.meta.url), "utf8").replaceAll("\r\n", "\n");
}

/** Joined in this order, the modules need no imports. */
function readOwnScript(): string {
  return MODULES.map(readAsset)
    .join("")
    .replace(/^import [^;]*;/gm, "");
}

/** Chart.js does not export its browser build, which lies beside its entry point. */
function readChartLibrary(): string {
  const folder = dirname(createRequire(import.meta.url).resolve("chart.js"));
  return readFileSync(join(folder, "chart.umd.min.js"), "utf8").replace(/^\/\/# sourceMappingURL=.*$/m, "");
}
