import { type Payment, paymentIdOf, paymentOf } from "../wire/payment.js";
import { safeError, safeMessage, safeToken, safeUrl } from "../wire/redact.js";
import { isSuccess, settleFields, verifyFields } from "../wire/results.js";
import { chosenOption, settlesFirst, type Terms, termsOf } from "../wire/terms.js";
import { type Loose, loose, wholeNumber } from "../wire/values.js";
import { type Destination, perSink } from "./destination.js";
import { MOST_IN_FLIGHT, Recent } from "./recent.js";

/** The requests that `traceMiddleware` is watching for one payment. */
export interface Watch {
  requests: number;
  /** `trace` is recording this payment's verification and settlement. */
  isTraced: boolean;
}

export const watchesFor: (destination: Destination) => Recent<Watch> = perSink(() => new Recent<Watch>(MOST_IN_FLIGHT));

export interface RequestLine {
  method: unknown;
  path: unknown;
  routePattern?: unknown;
}

export function requestFields({ method, path, routePattern }: RequestLine): Loose {
  return { method: safeToken(method), path: safeUrl(path), route_pattern: safeUrl(routePattern) };
}

/** One payment, as a seller or a facilitator sees it. */
export class ReceivedPayment {
  readonly id: string | undefined;
  readonly #destination: Destination;
  readonly #payment: Payment;
  readonly #terms: Terms;

  /** Without `requirements`, the terms are those that the buyer claims. */
  constructor(destination: Destination, signed: unknown, requirements?: unknown) {
    const option = requirements ? loose(requirements) : chosenOption(loose(signed), undefined);
    this.id = paymentIdOf(loose(signed));
    this.#destination = destination;
    this.#payment = paymentOf(this.id, loose(signed), option);
    this.#terms = termsOf(loose(signed), option);
  }

  get settlesFirst(): boolean {
    return settlesFirst(this.#terms);
  }

  arrived(request: RequestLine): void {
    this.#record("x402.request.protected", { ...requestFields(request), paid: true, payment: this.#payment });
  }

  started(step: "verify" | "settle", phase?: unknown): void {
    this.#record(`x402.${step}.started`, { payment: this.#payment, phase: safeToken(phase) });
  }

  verified(result: Loose): void {
    const verify = verifyFields(result);
    this.#record(verify.is_valid ? "x402.verify.ok" : "x402.verify.failed", { verify });
  }

  settled(result: Loose, phase?: unknown): void {
    const settle = settleFields(result, this.#payment.kind);
    this.#record(isSuccess(result) ? this.#successType(phase) : "x402.settle.failed", {
      settle,
      phase: safeToken(phase),
    });
  }

  threw(step: "verify" | "settle", error: unknown, phase?: unknown): void {
    // The SDK's SettleError names the transaction of a pending settlement.
    const { transaction } = loose(error);
    const settle = transaction ? settleFields({ ...loose(error), success: false }, this.#payment.kind) : undefined;
    this.#record(`x402.${step}.failed`, { settle, error: safeError(error), phase: safeToken(phase) });
  }

  canceled({ reason, responseStatus, error }: Loose): void {
    const fields = {
      reason: safeMessage(reason),
      response_status: wholeNumber(responseStatus),
      error: safeError(error),
    };
    this.#record("x402.payment.canceled", fields);
  }

  #successType(phase: unknown): string {
    if (phase === "cancel") return "x402.refund.ok";
    const isEscrow = this.#terms.requirements?.payment_flow === "escrow";
    return isEscrow && phase !== "after-handler" ? "x402.escrow.ok" : "x402.settle.ok";
  }

  #record(type: string, fields: Loose): void {
    this.#destination.record(type, this.id, { ...this.#terms, ...fields });
  }
}
