import { findingWording } from "@haia-trace/book/wording";
import { withCommas } from "@haia-trace/core/text";
import type { Address, Changes } from "../model/address.js";
import type { FindingText, Overview, PaymentLink, ReasonFigures } from "../model/contract.js";
import { flowsIn } from "../model/overview.js";
import { moreLink, narrowedHref, paymentHref, sumConditions } from "./links.js";
import { type Content, html, joined, type Markup } from "./markup.js";
import {
  accountingText,
  DIRECTION_TITLES,
  flowText,
  nextStep,
  stateText,
  sumText,
  testTag,
  timeText,
} from "./words.js";

type Kind = Overview["findings"][number];

const MOST_FLOWS = 6;

export function findingSection({ findings }: Overview, address: Address): Markup {
  const none = html`<p class="note">No finding is open here.</p>`;
  return html`<section id="attention" class="card"><h2>Needs attention</h2>${findings.length > 0 ? findings.map((kind) => kindView(kind, address)) : none}</section>`;
}

function kindView({ kind, test, count, totals, reasons }: Kind, address: Address): Markup {
  const { title, meaning, tone } = findingWording(kind);
  const conditions: Changes = { finding: kind, test: String(test) };
  // A finding about the book itself has no payments to list.
  const listing = (label: Content, more: Changes = {}): Content =>
    totals.length > 0 ? html`<a href="${narrowedHref(address, conditions, more)}">${label}</a>` : label;
  const stakes = flowsIn(totals).map((flow) => {
    const sums = flow.sums.map(
      (sum) =>
        html`<a href="${narrowedHref(address, conditions, sumConditions(sum))}"><b class="amount">${sumText(sum)}</b> ${stateText(sum.state)}</a>`,
    );
    return html`<p class="stake" title="${flowText(flow)}">${DIRECTION_TITLES[flow.direction ?? "none"]}: ${joined(sums, ", ")}</p>`;
  });
  const reasonView = ({ reason, count, latest }: ReasonFigures): Markup =>
    html`<li><p class="reason">${listing(html`<b>${withCommas(count)}</b> ${reason}`, { reason })}</p>${latest && example(latest, count, address)}</li>`;
  return html`<article class="kind ${tone}" data-kind="${kind}"><header><h3><span class="count">${withCommas(count)}</span> ${title}${testTag(test)}</h3>
${totals.length > 0 && html`<span class="needs-script">${listing("List all")}</span>`}</header>
<p class="note">${meaning}</p>${stakes.slice(0, MOST_FLOWS)}${stakes.length > MOST_FLOWS && html`<p class="stake">${listing("And more in other assets")}</p>`}
<ul>${reasons.items.map(reasonView)}</ul><p>${moreLink(address, "reasons", reasons.more, "reason")}</p></article>`;
}

function example(finding: FindingText, count: number, address: Address): Markup {
  const { operation, payments, detail, next_step } = finding;
  const payment = payments.at(-1);
  const subject = payment
    ? paymentLink(payment, address)
    : operation !== undefined && html`<a href="${paymentHref(address, { operation })}">${operation}</a>`;
  return html`<div class="example"><p class="note">${count > 1 && "The latest: "}${subject || detail}</p>${nextStep(next_step)}${acknowledgement(finding, false)}</div>`;
}

export function paymentLink(payment: PaymentLink, address: Address): Markup {
  const { amount, unit, subject, started_at } = payment;
  return html`<a href="${paymentHref(address, payment)}">${accountingText(amount, unit)} · ${subject} · ${timeText(started_at)}</a>`;
}

/** The form shows only on a live page whose key may use it. */
export function acknowledgement({ id, acknowledged }: FindingText, hasNote: boolean): Markup {
  if (acknowledged) {
    return html`<p class="note">Acknowledged ${timeText(acknowledged.at)}${acknowledged.note && `: ${acknowledged.note}`}</p>`;
  }
  const note = html`<input name="note" aria-label="Note" placeholder="Note (optional)" maxlength="500" autocomplete="off">`;
  return html`<form class="acknowledge" data-finding="${id}">${hasNote && note}<button class="small">Acknowledge${!hasNote && " this one"}</button><span role="alert"></span></form>`;
}
