import { findingWording, STATE_WORDING } from "@haia-trace/book/wording";
import type { Movement } from "@haia-trace/core";
import { counted, shellWord } from "@haia-trace/core/text";
import type { Address } from "../model/address.js";
import type { Detail, FindingText, Row, Timeline, TimelineEvent } from "../model/contract.js";
import { sumsOfRow } from "../model/sums.js";
import { acknowledgement, paymentLink } from "./findings.js";
import { type Content, html, joined, type Markup, whole } from "./markup.js";
import { accountingText, code, flowText, nextStep, stateLabel, sumText, testTag, timeText } from "./words.js";

export function detailView({ row, findings, timelines }: Detail, address: Address): Markup {
  const operation = address.params.get("operation");
  if (!row && findings.length + timelines.length === 0) {
    return html`<h2>No such payment</h2><p>This report has nothing for the operation ${operation}.</p>`;
  }
  const said = new Set(findings.map(({ next_step }) => next_step));
  const receipts = row?.receipts.map((receipt) => {
    const timeline = timelines.find(
      ({ operation, template, runs }) =>
        operation === receipt.operation && template === receipt.template && runs.includes(receipt.run),
    );
    return timeline ? timelineView(timeline, said) : absentTimeline(receipt);
  });
  return html`${row ? headline(row) : html`<h2>${operation}</h2>`}${findings.map((finding) => findingView(finding, address))}
${row && [facts(row), movementTable(row)]}${receipts ?? timelines.map((timeline) => timelineView(timeline, said))}`;
}

function headline(row: Row): Markup {
  const sums = sumsOfRow(row).map((sum) => html`<span class="part">${sumText(sum)} ${stateLabel(sum.state)}</span>`);
  const basis = row.verified ? "verified" : row.state !== "unknown" && "reported, not verified";
  return html`<h2>${joined(sums, " ")}</h2><p class="note">${joined([flowText(row), basis], " · ")}${testTag(row.unit.test)}</p>`;
}

function findingView(finding: FindingText, address: Address): Markup {
  const { kind, reason, detail, next_step, payments, acknowledged, id } = finding;
  const { title, tone } = findingWording(kind);
  const others =
    payments.length > 1 && html`<ul>${payments.map((payment) => html`<li>${paymentLink(payment, address)}</li>`)}</ul>`;
  return html`<section class="finding ${acknowledged ? "plain" : tone}"><h3>${title}</h3><p>${detail}</p>
${others}${nextStep(next_step)}<p class="note">${!detail.includes(reason) && `Reason: ${reason} · `}Finding ${id}</p>${acknowledgement(finding, true)}</section>`;
}

function facts(row: Row): Markup {
  const isPayersView = row.direction !== "in" && row.direction !== "relayed";
  const copyable = (text?: string): Content =>
    text && html`<span class="id">${text}</span> <button type="button" class="small" data-copy="${text}">Copy</button>`;
  const all: [string, Content][] = [
    ["For", row.resource],
    ["To", row.payee],
    ["From", row.payer],
    ["Reference", copyable(row.reference)],
    ["Payment", row.payment_id],
    ["Purchase", row.purchase_id !== row.payment_id && row.purchase_id],
    [
      "Tags",
      Object.entries(row.tags)
        .map((tag) => tag.join("="))
        .join(", "),
    ],
    ["Started", [timeText(row.started_at), " UTC"]],
    ["Retry", isPayersView && STATE_WORDING[row.state].retry],
  ];
  return factList(all);
}

function factList(facts: readonly [label: string, value: Content][]): Markup {
  return html`<dl class="facts">${facts.map(([label, value]) => value && html`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;
}

function movementTable({ movements, unit }: Row): Content {
  const line = ({ at, amount, state, payer, payee, reference }: Movement): Markup =>
    html`<li><p><b class="amount">${accountingText(amount, unit)}</b> ${stateLabel(state)} <span class="note">${timeText(at)}</span></p>
${factList([
  ["From", payer],
  ["To", payee],
  ["Reference", reference],
])}</li>`;
  return (
    movements.length > 1 && html`<section class="movements"><h3>Movements</h3><ol>${movements.map(line)}</ol></section>`
  );
}

function receiptHeading(template: string, completeness: string): Markup {
  return html`<h3>${template} <span class="tag ${completeness === "full" ? "good" : "warn"}">${completeness}</span></h3>`;
}

function absentTimeline({ template, completeness, operation, run }: Row["receipts"][number]): Markup {
  const command = `haia-trace receipt show ${shellWord(operation)} --run ${shellWord(run)}`;
  return html`<article class="receipt">${receiptHeading(template, completeness)}<p class="note">Operation ${operation} · run ${run}</p>
<p>This page leaves out its timeline. ${code(command)} prints it.</p></article>`;
}

function timelineView(timeline: Timeline, stepsSaid: ReadonlySet<string>): Markup {
  const { template, completeness, operation, runs, says, lines, events, eventsLeftOut } = timeline;
  const line = ({ tone, mark, label, text, figures }: Timeline["lines"][number]): Markup =>
    html`<li class="${tone}"><b>${mark} ${label}</b><div>${text}${figures.map(([name, value]) => html`<p>${name}: ${value}</p>`)}</div></li>`;
  const items = events.map(eventView);
  if (eventsLeftOut > 0)
    items.splice(items.length / 2, 0, html`<li class="note plain">${counted(eventsLeftOut, "event")} left out</li>`);
  const step = !stepsSaid.has(timeline.nextStep) && nextStep(timeline.nextStep);
  return html`<article class="receipt">${receiptHeading(template, completeness)}
<p class="note">${joined([`Operation ${operation}`, `run ${runs.join(", ")}`, says && `says ${says}`], " · ")}</p>
<ul class="stages">${lines.map(line)}</ul>${step}<ol class="timeline">${items}</ol></article>`;
}

function eventView({ at, type, meaning, origin, roles, payload }: TimelineEvent): Markup {
  const tone = ["bad", "good"].find((wanted) => roles.some(([tone]) => tone === wanted)) ?? "plain";
  const tags = roles.map(([tone, text]) => html`<span class="tag ${tone}">${text}</span>`);
  return html`<li class="${tone}"><time class="note">${at.replace("T", " ").replace("Z", "")}</time><p>${meaning ?? type}</p><p>${joined(tags, " ")}</p>
<details><summary>${type}</summary><p class="note">${origin}</p><pre>${whole(payload)}</pre></details></li>`;
}
