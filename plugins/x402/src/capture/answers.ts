import { safeError } from "../wire/redact.js";
import { isErrorStatus, isSuccess, reasonIn, type Subject, settleFields } from "../wire/results.js";
import { holdsFirst, settlesFirst } from "../wire/terms.js";
import { type HeaderReader, type Loose, offerIn, settlementIn } from "../wire/values.js";

/** What a buyer learns when a paid request ends, or its response begins. */
export interface Answer {
  settlement?: Loose;
  /** A second request for payment, which is how a seller turns one down. */
  rejection?: Loose;
  status?: number;
  error?: unknown;
  /** Whether the goods have begun to come, or will not. Undefined from a vantage that cannot tell. */
  delivery?: "begun" | "failed";
}

const STATUS_UNSEEN = "add traceFetch, or trace an x402HTTPClient, to see the HTTP status";

export function httpAnswer(header: HeaderReader, status: number | undefined): Answer {
  const delivery = isErrorStatus(status) ? "failed" : "begun";
  const rejection = status === 402 ? offerIn(header) : undefined;
  return { settlement: settlementIn(header), rejection, status, delivery: status ? delivery : undefined };
}

/** The events that an answer gives, each as its type and payload. */
export function eventsOfAnswer(payment: Subject & { isDelivered?: boolean }, answer: Answer): [string, Loose][] {
  const { settlement, rejection, status } = answer;
  const error = safeError(answer.error);
  const settle = settlement && settleFields(settlement, payment);
  // Goods that have come are not taken back by a failure to fetch them again.
  const delivery = payment.isDelivered ? undefined : answer.delivery;
  const fields = { ...payment.terms, settle, error, response_status: status, delivery };

  if (isSuccess(settlement)) {
    // The failure is an event of its own.
    if (delivery === "failed") fields.delivery = undefined;
    const events: [string, Loose][] = [[successType(payment, answer), fields]];
    if (delivery === "failed") {
      events.push(["x402.delivery.failed", { reason: "error_status", response_status: status, error }]);
    } else if (!answer.delivery && settlesFirst(payment.terms)) {
      // A seller that settles first sends the same header when its handler fails.
      events.push(["x402.delivery.unseen", { reason: STATUS_UNSEEN }]);
    }
    return events;
  }

  const hasFailed = settlement?.success !== undefined && settlement.success !== null;
  if (payment.isDelivered || (delivery === "begun" && !hasFailed)) {
    return [["x402.payment.answered", { ...fields, settle: settle && { transaction: settle.transaction } }]];
  }
  if (settlement) return [["x402.settle.failed", fields]];
  if (rejection) {
    const verify = { is_valid: false, invalid_reason: reasonIn(rejection) };
    return [["x402.verify.failed", { ...fields, verify }]];
  }
  const silence = status ? { message: `the seller answered HTTP ${status}` } : undefined;
  return [["x402.payment.failed", { ...fields, error: error ?? silence }]];
}

function successType({ terms }: Subject, { delivery }: Answer): string {
  if (terms.requirements?.payment_flow !== "escrow") return "x402.payment.responded";
  // After a failed handler the header holds the deposit or its refund, and does not say which. A seller that captures
  // later sends the deposit's.
  const isCaptured = delivery === "begun" && (!holdsFirst(terms) || terms.requirements.capture_mode === "sync");
  return isCaptured ? "x402.payment.responded" : "x402.escrow.ok";
}
