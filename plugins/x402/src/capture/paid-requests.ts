import { reasonIn } from "../wire/results.js";
import { type HeaderReader, type Loose, paymentIn } from "../wire/values.js";
import { type Answer, httpAnswer } from "./answers.js";
import type { BodyEnd } from "./bodies.js";
import { Buyer, type SignedPayment } from "./buyer.js";
import type { Destination } from "./destination.js";
import { Offers } from "./offers.js";

// The buyer's one path from the wire. Each stack only says what its requests and responses hold.

export interface OutgoingRequest {
  method: string;
  url: string;
  /** The request's `requestHash`, if it has one. */
  hash(): string | undefined | Promise<string | undefined>;
  /** What the user's `tags` and `purchase` functions are given. */
  forUser(): unknown;
}

export interface IncomingResponse {
  status: number;
  header: HeaderReader;
  /** The JSON of a 402's body. */
  refusal(): Loose | undefined | Promise<Loose | undefined>;
  /** Starts to watch the body of a successful answer. */
  onBodyEnd(tell: BodyEnd): void;
}

export class PaidRequests {
  readonly #destination: Destination;
  readonly #buyer: Buyer;
  readonly #offers = new Offers();

  constructor(destination: Destination) {
    this.#destination = destination;
    this.#buyer = new Buyer(destination);
  }

  /** Undefined for a request with no payment in its headers. */
  begin(header: HeaderReader, describe: () => OutgoingRequest): PaidRequest | undefined {
    const signed = paymentIn(header);
    return signed && this.beginWith(signed, describe());
  }

  beginWith(signed: Loose, request: OutgoingRequest): PaidRequest | undefined {
    const { method, url } = request;
    const payment = this.#buyer.sending(signed, signed.accepted ? undefined : this.#offers.at(url));
    if (!payment) return undefined;
    const labels = this.#destination.labels(() => request.forUser());
    const sent = (hash: string | undefined): void => this.#buyer.sent(payment, { method, url, hash, labels });
    this.#destination.whenKnown("request", this.#destination.guard("request", request.hash), sent);
    return new PaidRequest(this.#destination, this.#buyer, payment);
  }

  /** Takes note of the answer to a request that had no payment. */
  unpaid(url: () => string, { status, header, refusal }: Omit<IncomingResponse, "onBodyEnd">): void {
    if (status !== 402 || header("payment-required")) return;
    this.#destination.whenKnown("offer", refusal(), (offer) => this.offered(url(), offer));
  }

  offered(url: string, offer: Loose | undefined): void {
    this.#offers.note(url, offer);
  }
}

/** One request that carries a payment. */
export class PaidRequest {
  readonly #destination: Destination;
  readonly #buyer: Buyer;
  readonly #payment: SignedPayment;

  constructor(destination: Destination, buyer: Buyer, payment: SignedPayment) {
    this.#destination = destination;
    this.#buyer = buyer;
    this.#payment = payment;
  }

  responded(response: IncomingResponse): void {
    const answer = httpAnswer(response.header, response.status);
    if (answer.status !== 402 || answer.settlement || reasonIn(answer.rejection)) {
      this.answered(answer, response.onBodyEnd);
      return;
    }
    // Protocol v1, and many sellers since, give their reason in the body.
    this.#destination.whenKnown("refusal", response.refusal(), (body) =>
      this.answered({ ...answer, rejection: reasonIn(body) ? body : answer.rejection }),
    );
  }

  answered(answer: Answer, onBodyEnd?: IncomingResponse["onBodyEnd"]): void {
    this.#buyer.answered(this.#payment, "wire", answer);
    if (answer.delivery === "begun") onBodyEnd?.(this.#buyer.bodyEnd(this.#payment));
  }

  failed(error: unknown): void {
    this.answered({ error, delivery: "failed" });
  }
}
