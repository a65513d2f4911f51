import { counted, withCommas } from "@haia-trace/core/text";
import { type Address, conditionsIn, type SortColumn } from "../model/address.js";
import type { PaymentList, Row } from "../model/contract.js";
import { linkOf, listedAt, ROWS_A_PAGE, referencesOf } from "../model/list.js";
import { flowsIn } from "../model/overview.js";
import { sumsOfRow } from "../model/sums.js";
import { conditionChips } from "./conditions.js";
import { downloadButton, hrefOf, paymentHref, stayingLink } from "./links.js";
import { type Content, html, joined, type Markup } from "./markup.js";
import { findingTag, flowText, stateLabel, sumLink, sumText, timeText } from "./words.js";

const COLUMNS: Record<SortColumn, { title: string; startsDescending: boolean }> = {
  time: { title: "When (UTC)", startsDescending: true },
  for: { title: "For", startsDescending: false },
  amount: { title: "Amount", startsDescending: true },
  money: { title: "State", startsDescending: false },
  findings: { title: "Findings", startsDescending: true },
  reference: { title: "Reference", startsDescending: false },
};

/** On paper there are no pages to turn, so the whole stretch is shown. */
export function listView(list: PaymentList, address: Address, isPrinted = false): Markup {
  const { payments, totals, offset } = list;
  const start = isPrinted ? offset : (address.page - 1) * ROWS_A_PAGE;
  const rows = isPrinted ? list.rows : list.rows.slice(start - offset, start - offset + ROWS_A_PAGE);
  const chips = conditionChips(
    address,
    totals.map(({ unit }) => unit),
  );
  if (payments === 0) {
    const text = conditionsIn(address).length > 0 ? "No payment matches." : "No payments.";
    return html`<header><h2>Payments</h2></header>${chips}<p id="range" role="status">${text}</p>`;
  }
  const sums = flowsIn(totals).map(
    (flow) => html`<div><dt>${flowText(flow)}</dt><dd>${flow.sums.map((sum) => sumLink(address, sum))}</dd></div>`,
  );
  const headings = Object.keys(COLUMNS).map((column) => heading(column as SortColumn, address));
  return html`<header><h2>${counted(payments, "payment")}</h2>
<p class="actions"><button type="button" class="needs-script" data-copy-references>Copy references</button>${downloadButton("payments.csv")}</p></header>
${chips}<dl id="list-totals" aria-label="The list's totals">${sums}</dl>
<table><thead><tr>${headings}</tr></thead><tbody>${rows.map((row) => rowView(row, address))}</tbody></table>
${pager(start, rows.length, payments, address)}`;
}

function heading(column: SortColumn, address: Address): Markup {
  const { title, startsDescending } = COLUMNS[column];
  const isSorted = address.sort.column === column;
  const descends = isSorted ? !address.sort.isDescending : startsDescending;
  const order = address.sort.isDescending ? "descending" : "ascending";
  const link = stayingLink(
    address,
    { sort: `${descends ? "-" : ""}${column}`, page: undefined },
    `sort ${column}`,
    title,
  );
  return html`<th scope="col" class="${column}" aria-sort="${isSorted ? order : "none"}">${link}</th>`;
}

function rowView(row: Row, address: Address): Markup {
  const link = linkOf(row);
  const sums = sumsOfRow(row);
  const party =
    row.direction === "in"
      ? row.payer && `from ${row.payer}`
      : row.payee !== link.subject && row.payee && `to ${row.payee}`;
  const otherDays = new Set(row.movements.map(({ at }) => at.slice(0, 10)));
  otherDays.delete(listedAt(row).slice(0, 10));
  const isPartial = row.receipts.some(({ completeness }) => completeness === "partial");
  const kinds = [...new Set(row.findings.map(({ kind }) => kind))];
  const [reference, ...otherReferences] = referencesOf(row);
  return html`<tr><td class="time">${timeText(listedAt(row))}${otherDays.size > 0 && html`<span class="note clip">and ${[...otherDays].join(", ")}</span>`}</td>
<td class="for"><a class="clip" href="${paymentHref(address, link)}">${link.subject}</a><span class="note clip">${joined([row.direction, party], " · ")}</span></td>
<td class="amount">${sums.map((sum) => html`<p>${sumText(sum)}</p>`)}</td><td class="money">${sums.map(({ state }) => html`<p>${stateLabel(state)}</p>`)}</td>
<td class="findings">${kinds.length > 0 ? joined(kinds.map(findingTag), " ") : isPartial && html`<span class="note">partial receipt</span>`}</td>
<td class="reference"><span class="clip" title="${reference}">${reference}</span>${otherReferences.length > 0 && html`<span class="note">and ${otherReferences.length} more</span>`}</td></tr>`;
}

function pager(start: number, shown: number, payments: number, address: Address): Markup {
  const { page, sort } = address;
  const lastPage = Math.ceil(payments / ROWS_A_PAGE);
  const byTime = sort.isDescending ? ["Newer", "Older"] : ["Older", "Newer"];
  const [back, on] = sort.column === "time" ? byTime : ["Previous", "Next"];
  const turn = (to: number, label?: string): Content =>
    to >= 1 &&
    to <= lastPage &&
    html`<a class="button needs-script" data-turn href="${hrefOf(address, { page: to > 1 ? String(to) : undefined })}">${label}</a>`;
  const range =
    shown > 0
      ? `${withCommas(start + 1)}–${withCommas(start + shown)} of ${withCommas(payments)}`
      : "The list ends before this page.";
  const onPaper =
    shown < payments && html`<span class="on-paper">. The totals count them all, and the CSV lists them all.</span>`;
  return html`<nav class="pager" aria-label="Pages"><p class="note"><span id="range" role="status">${range}</span>${onPaper}</p>
${turn(Math.min(page - 1, lastPage), back)}${turn(page + 1, on)}</nav>`;
}
