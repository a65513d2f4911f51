import type { BookView, Filter, Glossary, Total } from "@haia-trace/book";
import type { MoneyState } from "@haia-trace/core";
import type { Reading } from "../wording/reads.js";
import { incompleteNote, OUTGOING, STATE_WORDS, shownAmount, UNTRUSTED_NOTE, untrusted } from "./shown.js";

const COUNTED: MoneyState[] = ["paid", "unknown", "promised", "held", "refunded"];
const MOST_TOTALS = 30;

/** What went out since a time. `own` narrows it to one agent. */
export async function readSpend(view: BookView, glossary: Glossary, since: number, own: Filter): Promise<Reading> {
  const outgoing: Filter = { since, direction: OUTGOING, money: COUNTED };
  const all = await view.totals({ ...outgoing, ...own });
  const totals = all.slice(0, MOST_TOTALS).map((total) => shownTotal(total, glossary));
  const others = own.tags
    ? (await view.extent(outgoing)).payments - (await view.extent({ ...outgoing, ...own })).payments
    : 0;

  const from = new Date(since).toISOString();
  const whose = own.tags ? "This agent's spending" : "All recorded spending";
  const lines = [
    totals.length > 0 ? `${whose} since ${from}:` : `${whose} since ${from}: none on record.`,
    ...totals.map(describeTotal),
    all.length > totals.length && `${all.length - totals.length} more totals are left out.`,
    others > 0 &&
      `Not counted: ${others} more that are not marked as this agent's. Some may be yours: "scope": "all" counts them.`,
    totals.some((total) => total.untrusted) && UNTRUSTED_NOTE,
    await incompleteNote(view),
  ];
  return { summary: lines.filter(Boolean).join("\n"), since: from, totals, payments_not_counted: others };
}

type ShownTotal = ReturnType<typeof shownAmount> &
  Pick<Total, "state" | "direction" | "count" | "verified" | "without_amount"> & { untrusted?: object };

function shownTotal(total: Total, glossary: Glossary): ShownTotal {
  const { state, direction, count, verified, without_amount, amount, symbol, asset, network } = total;
  return {
    state,
    direction,
    ...shownAmount(amount, total, glossary),
    count,
    verified,
    without_amount,
    ...(!symbol && { untrusted: untrusted({ asset, network }) }),
  };
}

function describeTotal({ state, direction, text, count, without_amount }: ShownTotal): string {
  const notes = [
    `${count} ${count === 1 ? "payment" : "payments"}`,
    without_amount > 0 && `${without_amount} with no known amount`,
    direction === "internal" && "to a seller that is recorded here too",
    direction === null && "not known to be outgoing",
  ];
  return `- ${STATE_WORDS[state]}: ${text} (${notes.filter(Boolean).join(", ")})`;
}
