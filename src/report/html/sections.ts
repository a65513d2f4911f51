import type { MoneyState } from "@haia-trace/core";
import { formatDecimal } from "@haia-trace/core/internal";
import { counted, withCommas } from "@haia-trace/kit";
import { STATE_WORDING } from "../../render/money.js";
import { FINDING_KINDS, FINDING_WORDING, type Finding, type FindingKind } from "../findings.js";
import { groupBy } from "../lists.js";
import { minuteText } from "../period.js";
import { mainGroups, type Report } from "../report.js";
import { countText, STATE_ORDER, sumOf, type Total } from "../totals.js";
import { type Unit, unitText } from "../units.js";
import { accountingText, html, type Markup } from "./markup.js";

const MOST_CAVEATS = 20;
const MOST_GROUPS = 12;
const MOST_DAY_ROWS = 62;
const MOST_EXAMPLES = 6;

export function caveatSection({ caveats }: Report): Markup | false {
  const more = caveats.length - MOST_CAVEATS;
  const lines = [...caveats.slice(0, MOST_CAVEATS), ...(more > 0 ? [`And ${withCommas(more)} more like these.`] : [])];
  return (
    lines.length > 0 &&
    html`<aside id="caveats"><h2>These figures may be incomplete</h2><ul>${lines.map((line) => html`<li>${line}</li>`)}</ul></aside>`
  );
}

export function totalSection({ totals, findings, ids }: Report, units: readonly Unit[]): Markup {
  const byUnit = groupBy(totals, ({ unit }) => unit);
  const cards = units.map(
    (unit) => html`<article class="card"><h3>${unitText(unit)}</h3>
<dl class="figures">${byUnit.get(unit)?.map(figure)}</dl></article>`,
  );
  const flagged = ids.filter((id) => findings.marksOf(id) > 0).length;
  const kinds = findings.kinds.map(
    (kind) => `${withCommas(findings.count(kind))} ${FINDING_WORDING[kind].title.toLowerCase()}`,
  );
  return html`<section id="totals" aria-label="Totals">${cards}
<article class="card"><h3>Open questions</h3><dl class="figures"><div><dt>needing attention</dt>
<dd class="amount"><a href="#attention">${counted(flagged, "payment")}</a></dd><dd class="note">${kinds.join(", ")}</dd></div></dl></article></section>`;
}

function figure(total: Total): Markup {
  // The card's heading names the asset, and its address would drown the figure.
  const bare = total.unit.known ? total : { ...total, unit: { id: total.unit.id } };
  return html`<div><dt>${stateLabel(total.state)}</dt><dd class="amount">${accountingText(sumOf(bare))}</dd>
<dd class="note">${countText(total)}</dd></div>`;
}

function stateLabel(state: MoneyState): Markup {
  return html`<span class="state ${state}">${STATE_WORDING[state].label}</span>`;
}

export function chartSection(units: readonly Unit[]): Markup {
  return html`<section id="chart" class="card needs-script"><header><h2>Spend over time</h2>
<select id="chart-unit" aria-label="Asset to chart" ${units.length < 2 && "hidden"}>${units.map(unitOption)}</select></header>
<p class="note" id="chart-note"></p><div class="plot"><canvas role="img" aria-labelledby="chart-note"></canvas></div></section>`;
}

function unitOption(unit: Unit): Markup {
  return html`<option value="${unit.id}">${unitText(unit)}</option>`;
}

export function attentionSection(report: Report): Markup {
  const { kinds } = report.findings;
  const body =
    kinds.length > 0
      ? kinds.map((kind) => findingGroup(report, kind))
      : html`<p class="note">Nothing in these receipts: no unknown outcome, missed delivery, violation or repeated charge.</p>`;
  return html`<section id="attention" class="card"><h2>Needs attention</h2>${body}</section>`;
}

function findingGroup({ findings, payments }: Report, kind: FindingKind): Markup {
  const { title, meaning, tone } = FINDING_WORDING[kind];
  const most = Math.max(2, Math.floor(MOST_EXAMPLES / findings.kinds.length));
  const example = ({ payment, sighting, detail }: Finding): Markup =>
    html`<li><button type="button" class="example" data-payment="${payments.idOf(sighting.row)}">
<span class="amount">${payment.state && accountingText(payment)}</span>
<span class="clip">${payment.resource ?? payment.payee ?? sighting.operation}</span>
<time>${minuteText(payment.startedAt)}</time><span class="note clip">${detail}</span></button></li>`;
  return html`<div class="finding ${tone}" id="${kind}"><header><h3><span class="count">${withCommas(findings.count(kind))}</span> ${title}
<span class="note">${findings.stakeText(kind, accountingText)}</span></h3>
<button type="button" class="link needs-script" data-finding="${FINDING_KINDS.indexOf(kind)}">List all</button></header>
<p class="note">${meaning}</p><ul>${[...findings.of(kind, most)].map(example)}</ul></div>`;
}

export function groupSection(report: Report): Markup {
  const { by } = report.options;
  const groups = mainGroups(report, by === "day" ? MOST_DAY_ROWS : MOST_GROUPS);
  const wholeOf = new Map(report.totals.map((total) => [`${total.unit.id} ${total.state}`, total]));
  const size = (total?: Total): number => (total ? Number(formatDecimal(total.amount)) : 0);
  const row = (
    group: Total,
  ): Markup => html`<tr><th scope="row"><span class="clip" title="${group.key}">${group.key ?? `(no ${by})`}</span>
<progress class="${group.state}" aria-hidden="true" value="${size(group)}" max="${size(wholeOf.get(`${group.unit.id} ${group.state}`))}"></progress></th>
<td><span class="amount">${accountingText(sumOf(group))}</span>
<span class="note">${stateLabel(group.state)} · ${counted(group.count, "payment")}</span></td></tr>`;
  const byUnit = [...groupBy(groups, ({ unit }) => unit)];
  const tables = byUnit.map(
    ([unit, rows]) =>
      html`<table>${byUnit.length > 1 && html`<caption>${unitText(unit)}</caption>`}${rows.map(row)}</table>`,
  );
  const which = by === "day" ? "the latest" : "the largest of each asset and state";
  const cut =
    groups.length < report.groups.length && `${groups.length} of ${withCommas(report.groups.length)} rows: ${which}. `;
  return html`<section id="groups" class="card"><h2>By ${by}</h2>
<p class="note">${cut}A bar is a share of the total for its asset and state.</p>${tables}</section>`;
}

export function paymentSection({ findings, totals }: Report, units: readonly Unit[]): Markup {
  const states = STATE_ORDER.filter((state) => totals.some((total) => total.state === state));
  const stateOptions = states.map((state) => html`<option value="${state}">${STATE_WORDING[state].label}</option>`);
  const findingOptions = findings.kinds.map(
    (kind) => html`<option value="${FINDING_KINDS.indexOf(kind)}">${FINDING_WORDING[kind].title}</option>`,
  );
  return html`<section id="payments" class="card needs-script"><h2>Payments</h2>
<form id="filters" role="search">
<input type="search" name="text" aria-label="Search" placeholder="Search by payee, resource, reference or id" autocomplete="off">
<select name="state" aria-label="Money state"><option value="">Any state</option>${stateOptions}</select>
<select name="finding" aria-label="Finding" ${findingOptions.length === 0 && "hidden"}><option value="">All payments</option><option value="any">Needing attention</option>${findingOptions}</select>
<select name="unit" aria-label="Asset" ${units.length < 2 && "hidden"}><option value="">Any asset</option>${units.map(unitOption)}</select>
</form>
<table><thead><tr><th>Started (UTC)</th><th>For</th><th class="amount">Amount</th><th>Money</th><th>Receipts</th></tr></thead><tbody></tbody></table>
<nav aria-label="Pages"><p class="note" id="matches" role="status">Loading…</p>
<button type="button" id="newer" disabled>Newer</button><button type="button" id="older" disabled>Older</button></nav></section>
<dialog id="payment" aria-label="Payment"><form method="dialog"><button>Close</button></form><div></div></dialog>`;
}
