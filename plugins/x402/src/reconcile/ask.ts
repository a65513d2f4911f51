import type { Book } from "@haia-trace/book";
import { keepFault } from "@haia-trace/kit/rpc";
import { faulted, REASONS } from "../chain/answers.js";
import { groupsOf } from "../chain/group.js";
import type { Answer, ChainReader, SignedPayment, TakenTransfers } from "../chain/reader.js";
import type { Chains } from "./connect.js";
import { keyOf, loadOperations, type Selection, type Sides, takenTransfers } from "./operations.js";
import { decidedOutcome, type Outcome, outcomeOf } from "./outcome.js";
import { recordAnswers } from "./record.js";
import { signedPaymentOf } from "./signed-payment.js";

/** Asks the chains about a few hundred operations at most. Each answer is in the book before it is given. */
export async function* askChains(book: Book, chains: Chains, selection: Selection): AsyncGenerator<Outcome[], void> {
  const open = new Map<string, Sides>();
  const payments: SignedPayment[] = [];
  yield (await loadOperations(book, selection)).flatMap((sides) => {
    const question = questionOf(sides, chains);
    if (!question || "state" in question) return question ?? [];
    open.set(question.key, sides);
    payments.push(question);
    return [];
  });

  const sidesOf = ({ key }: SignedPayment): Sides => open.get(key) as Sides;
  const taken = takenTransfers(book, sidesOf);
  payments.sort((left, right) => left.signedAt - right.signedAt);
  for (const group of groupsOf(payments, ({ network }) => network)) {
    for await (const answers of answersFrom(chains.readers.get(group[0].network) as ChainReader, group, taken)) {
      yield await recordAnswers(book, answers, sidesOf);
    }
  }
}

/** The payment to ask about, or else the outcome that needs no asking. */
function questionOf(sides: Sides, { readers, unusable }: Chains): SignedPayment | Outcome | undefined {
  const [{ summary, receipt }] = sides;
  if (sides.every((side) => side.summary.money?.verified)) return decidedOutcome(summary);
  const mismatch = receipt.events.find(({ event_type }) => event_type === "chain.transfer.mismatched");
  if (mismatch) {
    const transaction = String(mismatch.payload.transaction);
    return outcomeOf(summary, "unknown", REASONS["chain.transfer.mismatched"], { transaction });
  }
  const payment = signedPaymentOf(keyOf(summary), receipt.events);
  if (typeof payment !== "object") return payment === undefined ? undefined : outcomeOf(summary, "unchecked", payment);
  if (readers.has(payment.network)) return payment;
  const failed = unusable.find(({ network = payment.network }) => network === payment.network);
  const reason = failed?.reason ?? `no --rpc serves ${payment.network}`;
  return outcomeOf(summary, "unchecked", reason, { lacks: failed ? "answer" : "endpoint" });
}

/** If the endpoint fails outright, that is the answer for the payments that it had not reached. */
async function* answersFrom(
  reader: ChainReader,
  payments: SignedPayment[],
  taken: TakenTransfers,
): AsyncGenerator<Answer[], void> {
  const waiting = new Map(payments.map((payment) => [payment.key, payment]));
  try {
    for await (const answers of reader.inquire(payments, taken)) {
      for (const { payment } of answers) waiting.delete(payment.key);
      yield answers;
    }
  } catch (error) {
    const fault = keepFault(error);
    yield Array.from(waiting.values(), (payment) => faulted(payment, fault));
  }
}
