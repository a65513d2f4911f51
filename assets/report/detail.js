import { blocksOf, unpack } from "./data.js";
import { counted, element, find, findingTags, stateLabel, timeText } from "./view.js";

export async function openPayment(payment, overview) {
  const { facts, receipts, receiptCount, state } = payment;
  const rows = [
    ["To", facts.payee],
    ["For", facts.resource],
    ["From", facts.payer],
    ["Network", facts.network],
    ["Reference", facts.reference],
    ["Payment", facts.paymentId],
    ["Purchase", facts.purchaseId],
    ["Started", `${timeText(payment.startedAt)} UTC`],
    ["Dispute", facts.disagreement],
    ["Retry", overview.states[state]?.retry],
  ].filter(([, value]) => value);
  const content = element(
    "div",
    "",
    element("h2", "amount", facts.amount || receipts[0].operation),
    element("p", "tags", stateLabel(payment, overview), findingTags(payment, overview)),
    element(
      "dl",
      "facts",
      rows.flatMap(([label, value]) => [element("dt", "", label), element("dd", "", value)]),
    ),
    await Promise.all(receipts.map(receiptView)),
    receiptCount > receipts.length &&
      element("p", "note", `${counted(receiptCount - receipts.length, "more receipt")} not shown.`),
  );
  find("#payment > div").replaceWith(content);
  find("#payment").showModal();
  find("#payment").scrollTop = 0;
}

async function receiptView({ row, isFull, operation, template, run, shortfall }) {
  const block = blocksOf("timelines").findLast(({ dataset }) => Number(dataset.firstKey) <= row);
  const timeline = block && new Map(await unpack(block)).get(row);
  const absence = "This page leaves out its timeline. `haia-trace receipt show` prints it, given the operation's id.";
  return element(
    "article",
    "receipt",
    element("h3", "", template, " ", element("span", `tag ${isFull ? "good" : "warn"}`, isFull ? "full" : "partial")),
    element("p", "note", `Operation ${operation} · run ${run}`, timeline?.says && ` · says ${timeline.says}`),
    timeline
      ? timelineView(timeline)
      : [shortfall && element("p", "problem", shortfall), element("p", "note", absence)],
  );
}

function timelineView({ stages, problems, next, events, eventsLeftOut }) {
  const look = { confirmed: ["good", "✓"], missing: ["bad", "✕"], optional: ["plain", "–"] };
  const stageTags = stages.map(({ id, state }) => element("span", `tag ${look[state][0]}`, `${look[state][1]} ${id}`));
  const items = events.map(eventView);
  if (eventsLeftOut > 0) {
    items.splice(items.length / 2, 0, element("li", "note", `${counted(eventsLeftOut, "event")} left out`));
  }
  return [
    element("p", "tags", stageTags),
    ...problems.map((problem) => element("p", "problem", problem)),
    next && element("p", "note", `Next: ${next}`),
    element("ol", "timeline", items),
  ];
}

function eventView({ at, type, meaning, origin, tags, payload }) {
  const tone = ["bad", "good"].find((wanted) => tags.some(([tone]) => tone === wanted)) ?? "plain";
  return element(
    "li",
    tone,
    element("time", "note", at.replace("T", " ").replace("Z", "")),
    element("p", "", meaning || type),
    element(
      "p",
      "tags",
      tags.map(([tone, text]) => element("span", `tag ${tone}`, text)),
    ),
    element("details", "", element("summary", "", type), element("p", "note", origin), element("pre", "", payload)),
  );
}
