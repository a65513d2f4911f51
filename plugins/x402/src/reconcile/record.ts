import type { AssembledReceipt, Book, BookView, BookWriter } from "@haia-trace/book";
import {
  assembleReceipt,
  type CompiledTemplate,
  compileTemplate,
  createRecorder,
  type OperationTemplate,
  type TraceEvent,
} from "@haia-trace/core";
import { ADAPTER } from "../capture/destination.js";
import { groupsOf } from "../chain/group.js";
import type { Answer, Evidence, SignedPayment } from "../chain/reader.js";
import { AUDIT_TEMPLATES, type Sides } from "./operations.js";
import { type Outcome, outcomeOf, stateOf } from "./outcome.js";

interface News {
  /** A receipt of the operation that the event is for. */
  side: AssembledReceipt;
  event: TraceEvent;
}

const recorder = createRecorder({ adapter: ADAPTER, tags: {} });
const compiled = new WeakMap<OperationTemplate, CompiledTemplate>();

/** Adds what is new in some answers to the book, in one transaction. */
export async function recordAnswers(
  book: Book,
  answers: Answer[],
  sidesOf: (payment: SignedPayment) => Sides,
): Promise<Outcome[]> {
  const news: News[] = [];
  const outcomes = answers.map((answer) => {
    const [side] = sidesOf(answer.payment);
    const { evidence } = answer;
    if (!evidence || side.receipt.events.some((event) => saysTheSame(event, evidence)))
      return outcomeFrom(answer, side);
    const event = recorder.event({ ...evidence, context_id: side.summary.operation });
    news.push({ side, event });
    return outcomeFrom(answer, side, event);
  });
  if (news.length === 0) return outcomes;
  await book.write(async (writer) => {
    const all = [...news, ...(await matchesWithAudits(writer, news))];
    for (const ofRun of groupsOf(all, ({ side }) => side.summary.run)) {
      const events = ofRun.map(({ event }) => event);
      await appendAll(writer, ofRun[0].side.summary.run, events);
    }
  });
  return outcomes;
}

/** Gives a confirmed payment's id to the transfer that an audit had recorded apart, so that the two count once. */
async function matchesWithAudits(view: BookView, news: News[]): Promise<News[]> {
  const confirmed = news.filter(({ event }) => event.event_type === "chain.transfer.confirmed");
  if (confirmed.length === 0) return [];
  const reference = [...new Set(confirmed.map(({ event }) => String(event.payload.transaction)))];
  const matches: News[] = [];
  for await (const side of view.receipts({ reference, template: AUDIT_TEMPLATES })) {
    const { payload } =
      side.receipt.events.find(({ event_type }) => /^chain\.audit\.(?:sent|received)$/.test(event_type)) ?? {};
    const isSameTransfer = ({ event }: News): boolean =>
      ["network", "asset", "transaction", "log_index"].every((field) => event.payload[field] === payload?.[field]);
    const payment_id = confirmed.find(isSameTransfer)?.side.summary.money?.payment_id;
    const { operation, money } = side.summary;
    if (!payment_id || payment_id === operation || payment_id === money?.payment_id) continue;
    matches.push({
      side,
      event: recorder.event({ event_type: "chain.audit.matched", context_id: operation, payload: { payment_id } }),
    });
  }
  return matches;
}

export async function appendAll(book: Pick<BookWriter, "append">, run: string, events: TraceEvent[]): Promise<void> {
  const [rejection] = (await book.append(run, events)).rejections;
  if (rejection) throw new Error(`the book refused what the chain said: ${rejection.message}`);
}

function saysTheSame({ event_type, payload }: TraceEvent, evidence: Evidence): boolean {
  const agreesOn = (field: string): boolean => payload[field] === evidence.payload[field];
  return event_type === evidence.event_type && agreesOn("transaction") && agreesOn("valid_before");
}

function outcomeFrom({ reason, evidence, unchecked }: Answer, side: AssembledReceipt, event?: TraceEvent): Outcome {
  const { summary, receipt, template } = side;
  if (unchecked === "fault") return outcomeOf(summary, "unchecked", reason, { wasAsked: true, lacks: "answer" });
  if (unchecked) return outcomeOf(summary, "unchecked", reason, { wasAsked: true });
  const isNew = event !== undefined;
  if (!evidence || evidence.event_type === "chain.height.read") {
    return outcomeOf(summary, "unknown", reason, { wasAsked: true, isNew });
  }
  if (!compiled.has(template)) compiled.set(template, compileTemplate(template));
  const { money } = event ? assembleReceipt([...receipt.events, event], compiled.get(template) ?? template) : receipt;
  const transaction = evidence.payload.transaction as string | undefined;
  return outcomeOf(summary, stateOf(money), reason, {
    wasAsked: true,
    isNew,
    verified: money?.verified ?? false,
    transaction,
  });
}
