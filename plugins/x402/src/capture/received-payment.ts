import { digest } from "../wire/digest.js";
import { identityOf } from "../wire/identity.js";
import { type Payment, paymentOf } from "../wire/payment.js";
import { safeError, safeMessage, safeToken, safeUrl } from "../wire/redact.js";
import { isSuccess, type Subject, settleFields, verifyFields, voucherIn } from "../wire/results.js";
import { chosenOption, holdsFirst, isOffered, resourceIn, settlesFirst, type Terms, termsOf } from "../wire/terms.js";
import { type Loose, loose, wholeNumber } from "../wire/values.js";
import type { Destination } from "./destination.js";
import { EscrowSteps } from "./escrow-steps.js";
import type { Labels } from "./options.js";

export interface RequestLine {
  method: unknown;
  path: unknown;
  routePattern?: unknown;
}

export function requestFields({ method, path, routePattern }: RequestLine): Loose {
  return { method: safeToken(method), path: safeUrl(path), route_pattern: safeUrl(routePattern) };
}

export interface Receiving {
  signed: Loose;
  /** The seller's own terms. Without them, or an offer to find them in, the terms are those that the buyer claims. */
  requirements?: unknown;
  offer?: Loose;
  /** Gives the operation id for a payload that can pay more than once. */
  useId(): string;
}

/** One payment, as a seller or a facilitator sees it. */
export class ReceivedPayment implements Subject {
  /** The operation's id. Undefined for a payload that is not a payment. */
  readonly id: string | undefined;
  readonly payment: Payment;
  readonly terms: Terms;
  readonly voucher: Subject["voucher"];
  readonly #destination: Destination;
  readonly #payload: Loose;
  readonly #url: unknown;
  readonly #isOffered: boolean;

  constructor(destination: Destination, { signed, requirements, offer, useId }: Receiving) {
    const option = requirements ? loose(requirements) : chosenOption(signed, offer);
    const identity = identityOf(signed);
    const paymentId = identity && !identity.isReusable ? digest(identity.text) : undefined;
    this.id = paymentId ?? (identity && useId());
    this.payment = paymentOf(paymentId, signed, option);
    this.terms = termsOf(signed, option);
    this.#isOffered = isOffered(option, offer);
    this.voucher = voucherIn(signed);
    this.#destination = destination;
    this.#payload = loose(signed.payload);
    this.#url = resourceIn(signed, option).url;
  }

  get settlesFirst(): boolean {
    return settlesFirst(this.terms);
  }

  arrived(request: RequestLine, labels: Labels): void {
    this.#record("x402.request.protected", { ...requestFields(request), paid: true, payment: this.payment, ...labels });
  }

  /** What the user of `trace`, which sees no request, says of this payment. */
  labels(): Labels {
    return this.#destination.labels(() => ({ url: this.#url, ...this.terms.requirements }));
  }

  started(step: "verify" | "settle", phase?: unknown): void {
    this.#record(`x402.${step}.started`, { payment: this.payment, phase: safeToken(phase), ...this.labels() });
  }

  verified(result: Loose): void {
    const verify = verifyFields(result);
    this.#record(verify.is_valid ? "x402.verify.ok" : "x402.verify.failed", { verify });
  }

  /**
   * Records the terms as the seller's own, if it offered them. Anyone can pay themselves and send the proof here, so
   * reconcile believes no terms that it finds only on a request.
   */
  takenUp(): void {
    if (this.#isOffered) this.#record("x402.verify.started", { payment: this.payment });
  }

  /** The reply asked for payment again, and `trace` is not there to see why. */
  turnedAway(refusal: Loose): void {
    const verify = verifyFields({ ...refusal, isValid: false });
    this.#destination.record("x402.verify.failed", this.id, { verify });
  }

  /** `phase` is the seller's SDK's word for when it settles. A facilitator has none. */
  settled(result: Loose, phase?: unknown): void {
    this.#settlement(isSuccess(result), { settle: settleFields(result, this) }, phase);
  }

  threw(step: "verify" | "settle", error: unknown, phase?: unknown): void {
    // The SDK's SettleError names the transaction of a pending settlement.
    const settle = loose(error).transaction ? settleFields({ ...loose(error), success: false }, this) : undefined;
    if (step === "settle") this.#settlement(false, { settle, error: safeError(error) }, phase);
    else this.#record("x402.verify.failed", { error: safeError(error) });
  }

  /** What the response's header says, when `trace` is not there to see the steps themselves. */
  reported(settlement: Loose, isServed: boolean): void {
    if (isSuccess(settlement) && !this.settlesFirst) this.verified({ isValid: true, payer: settlement.payer });
    // After a failed handler, the header holds a deposit or its refund, and does not say which.
    const isAfterHandler = isServed && (!holdsFirst(this.terms) || this.terms.requirements?.capture_mode === "sync");
    if (isSuccess(settlement) && holdsFirst(this.terms) && isAfterHandler) {
      this.settled({ success: true }, "before-handler");
    }
    this.settled(settlement, isAfterHandler ? "after-handler" : undefined);
  }

  canceled({ reason, responseStatus, error }: Loose): void {
    const fields = {
      reason: safeMessage(reason),
      response_status: wholeNumber(responseStatus),
      error: safeError(error),
    };
    this.#record("x402.payment.canceled", fields);
  }

  #settlement(hasSucceeded: boolean, fields: Loose, phase: unknown): void {
    const events: [string, Loose][] =
      this.terms.requirements?.scheme === "auth-capture"
        ? new EscrowSteps(this.#destination, this, this.#payload).eventsOf(hasSucceeded, loose(fields.settle), phase)
        : [[hasSucceeded ? this.#successType(phase) : "x402.settle.failed", {}]];
    for (const [type, own] of events) this.#record(type, { ...fields, ...own, phase: safeToken(phase) });
  }

  #successType(phase: unknown): string {
    if (phase === "cancel") return "x402.refund.ok";
    const isEscrow = this.terms.requirements?.payment_flow === "escrow";
    return isEscrow && phase !== "after-handler" ? "x402.escrow.ok" : "x402.settle.ok";
  }

  #record(type: string, fields: Loose): void {
    this.#destination.record(type, this.id, { ...this.terms, ...fields });
  }
}
