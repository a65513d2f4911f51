import type { ChallengeCount } from "@haia-trace/book";
import { counted, withCommas } from "@haia-trace/core/text";
import type { Address } from "../model/address.js";
import type { Overview, Sum } from "../model/contract.js";
import { chartSection } from "./chart.js";
import { conditionChips } from "./conditions.js";
import { findingSection } from "./findings.js";
import { groupSection } from "./groups.js";
import { downloadButton, moreLink, narrowedHref, sumConditions } from "./links.js";
import { type Content, html, joined, type Markup } from "./markup.js";
import { countText, flowText, stateLabel, sumText, testTag } from "./words.js";

const MOST_WARNINGS = 20;

export function scopeView({ about, payments, days }: Overview): Markup {
  const period = days && `${[...new Set(days)].join(" to ")} UTC`;
  return html`<p>${joined([counted(payments, "payment"), period], " · ")}</p>
${about.scope.length > 0 && html`<p class="note">This report holds only: ${about.scope.join(", ")}</p>`}`;
}

export function overviewView(overview: Overview, address: Address): Markup {
  const units = overview.flows.items.map(({ unit }) => unit);
  return html`${conditionChips(address, units)}${warningSection(overview)}${totalSection(overview, address)}${chartSection(overview, address)}
<div class="columns">${findingSection(overview, address)}${groupSection(overview, address)}</div>${challengeSection(overview, address)}`;
}

function warningSection({ about: { warnings } }: Overview): Content {
  const more = warnings.length - MOST_WARNINGS;
  const lines = [
    ...warnings.slice(0, MOST_WARNINGS),
    ...(more > 0 ? [`And ${withCommas(more)} more like these.`] : []),
  ];
  const items = lines.map((line) => html`<li>${line}</li>`);
  return (
    lines.length > 0 && html`<aside id="caveats"><h2>These figures may be incomplete</h2><ul>${items}</ul></aside>`
  );
}

function totalSection({ flows }: Overview, address: Address): Content {
  const figure = (sum: Sum): Markup =>
    html`<a class="figure" href="${narrowedHref(address, sumConditions(sum))}"><span class="note">${stateLabel(sum.state)}</span>
<b class="amount">${sumText(sum)}</b> <span class="note">${countText(sum)}</span></a>`;
  const cards = flows.items.map(
    (
      flow,
    ) => html`<article class="card ${flow.unit.test && "test"}"><h2>${flowText(flow)}${testTag(flow.unit.test)}</h2>
<div class="figures">${flow.sums.map(figure)}</div></article>`,
  );
  const more = flows.more > 0 && html`<p class="card">${moreLink(address, "totals", flows.more, "total")}</p>`;
  return cards.length > 0 && html`<section id="totals" aria-label="Totals">${cards}${more}</section>`;
}

function challengeSection({ challenges: { items, more, total } }: Overview, address: Address): Content {
  if (items.length === 0) return false;
  const row = (name: Content, { challenges, answered, unpaid }: ChallengeCount): Markup =>
    html`<tr><th scope="row">${name}</th>${[challenges, answered, unpaid].map((count) => html`<td>${withCommas(count)}</td>`)}</tr>`;
  const nameOf = ({ resource, answered }: ChallengeCount): Content =>
    resource !== null && answered > 0
      ? html`<a href="${narrowedHref(address, { resource })}">${resource}</a>`
      : (resource ?? "(no resource)");
  return html`<section id="challenges" class="card"><header><h2>Challenges that nobody paid</h2>${downloadButton("challenges.csv")}</header>
<p class="note">Your server asked for payment, and none followed.</p>
<table><thead><tr><th>Resource</th><th>Asked</th><th>Answered</th><th>Unpaid</th></tr></thead><tbody>${items.map((count) => row(nameOf(count), count))}</tbody>
<tfoot>${row(["Total", more > 0 && [", with ", moreLink(address, "challenges", more, "resource")]], total)}</tfoot></table></section>`;
}
