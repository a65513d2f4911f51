import type { BookView, Filter, Glossary, Payment } from "@haia-trace/book";
import type { Reading } from "../wording/reads.js";
import { incompleteNote, OUTGOING, STATE_WORDS, shownAmount, UNTRUSTED_NOTE, untrusted } from "./shown.js";

export interface PaymentQuery {
  id?: string;
  /** A host, or a URL on it. */
  host?: string;
  since?: number;
  /** Narrows it to one agent. */
  own: Filter;
  limit: number;
  offset: number;
}

const MOST_MOVEMENTS = 10;

/** The latest outgoing payments that fit, in any protocol. */
export async function readPayments(view: BookView, glossary: Glossary, query: PaymentQuery): Promise<Reading> {
  const { own, limit, offset } = query;
  const filter = await filterOf(view, query);
  const found: Payment[] = [];
  for await (const payment of view.payments({ ...filter, ...own }, { newestFirst: true, offset, limit: limit + 1 })) {
    found.push(payment);
  }
  const page = found.slice(0, limit);
  const next_offset = found.length > limit ? offset + limit : undefined;
  const others = own.tags
    ? (await view.extent(filter)).payments - (await view.extent({ ...filter, ...own })).payments
    : 0;

  const lines = [
    page.length > 0
      ? "Newest first:"
      : "No such payment is on record. That does not prove that none was made: it may be recorded elsewhere.",
    ...page.map((payment) => describePayment(payment, glossary)),
    next_offset && `There are older ones, from offset ${next_offset}.`,
    others > 0 && `Not shown: ${others} more that are not marked as this agent's. "scope": "all" shows them.`,
    page.length > 0 && UNTRUSTED_NOTE,
    await incompleteNote(view),
  ];
  const payments = page.map((payment) => shownPayment(payment, glossary));
  return { summary: lines.filter(Boolean).join("\n"), payments, next_offset };
}

async function filterOf(view: BookView, { id, host, since }: PaymentQuery): Promise<Filter> {
  const filter: Filter = { direction: OUTGOING, since, resourceHost: host && hostOf(host) };
  if (id === undefined) return filter;
  if ((await view.operationIds(id, 1))[0] === id) return { ...filter, operation: id };
  const isReference = (await view.extent({ reference: id })).payments > 0;
  return { ...filter, ...(isReference ? { reference: id } : { purchaseId: id }) };
}

function hostOf(text: string): string {
  const url = text.includes("://") ? text : `https://${text}`;
  return URL.canParse(url) ? new URL(url).host : text;
}

function describePayment(payment: Payment, glossary: Glossary): string {
  const { started_at, state, verified, amount, findings } = payment;
  const proof = state === "unknown" ? "" : verified ? ", verified" : ", not verified";
  const trouble = findings.length > 0 ? ` Tell your human: ${findings.map(({ kind }) => kind).join(", ")}.` : "";
  return `- ${started_at}: ${shownAmount(amount, payment, glossary).text}. ${STATE_WORDS[state]}${proof}.${trouble}`;
}

function shownPayment(payment: Payment, glossary: Glossary): object {
  const { started_at, state, verified, amount, movements, receipts, findings } = payment;
  const { resource, payer, payee, reference, asset, network, purchase_id } = payment;
  const reason = findings.map((finding) => finding.reason).join("; ");
  return {
    id: receipts[0]?.operation,
    started_at,
    state,
    verified,
    ...shownAmount(amount, payment, glossary),
    ...(movements.length > 1 && {
      movement_count: movements.length,
      movements: movements
        .slice(-MOST_MOVEMENTS)
        .map((moved) => ({ state: moved.state, at: moved.at, ...shownAmount(moved.amount, payment, glossary) })),
    }),
    receipts: receipts.map(({ template, completeness }) => ({ template, completeness })),
    findings: findings.map(({ kind }) => kind),
    untrusted: untrusted({ resource, payer, payee, reference, asset, network, purchase_id, reason }),
  };
}
