import { identityOf } from "../wire/identity.js";
import { isErrorStatus } from "../wire/results.js";
import type { Loose } from "../wire/values.js";
import { type Destination, perSink } from "./destination.js";
import { Offers } from "./offers.js";
import { ReceivedPayment, type RequestLine, requestFields } from "./received-payment.js";
import { MOST_IN_FLIGHT, Recent } from "./recent.js";
import { newUseId, useKeyOf, WaitingUses } from "./uses.js";

// The seller's one path from the wire. Each stack only says what its requests and responses hold.

export interface IncomingRequest extends RequestLine {
  /** Equal for a request that was refused and the paid one that follows it. */
  place: string;
  /** What the user's `tags` and `purchase` functions are given. */
  forUser(): unknown;
}

/** What a seller answered, as far as it got. */
export interface Reply {
  status?: number;
  /** It is an error, in a protocol that has no status. */
  isError?: boolean;
  settlement?: Loose;
  /** It asked for payment again. */
  refusal?: Loose;
}

/** What the wire and `trace` tell each other about one payment's requests. */
export interface Watch {
  requests: number;
  /** `trace` is recording this payment's verification and settlement. */
  isTraced?: boolean;
  /** It passed verification, or went on to be settled. */
  isAdmitted?: boolean;
}

export interface SellerState {
  watches: Recent<Watch>;
  delivered: Recent<true>;
  /** The ids of reusable payloads that have arrived, for the step that verifies or settles them. */
  waiting: WaitingUses<string>;
  useIds: WeakMap<Loose, string>;
  /** `trace` records the challenges, so the wire need not. */
  hasChallenges: boolean;
}

export const sellerStateFor: (destination: Destination) => SellerState = perSink(() => ({
  watches: new Recent<Watch>(MOST_IN_FLIGHT),
  delivered: new Recent<true>(MOST_IN_FLIGHT),
  waiting: new WaitingUses<string>(),
  useIds: new WeakMap<Loose, string>(),
  hasChallenges: false,
}));

/** Undefined unless the payload is reusable. Sides that share a writer must not take each other's uses. */
export function reuseKeyOf({ role }: Destination, signed: Loose): string | undefined {
  const identity = identityOf(signed);
  return identity?.isReusable ? `${role} ${useKeyOf(identity, signed)}` : undefined;
}

export class Sales {
  readonly #destination: Destination;
  readonly #offers = new Offers();

  constructor(destination: Destination) {
    this.#destination = destination;
  }

  /** Undefined if what the request carries is not a payment. */
  begin(signed: Loose, request: IncomingRequest): Sale | undefined {
    const offer = this.#offers.at(request.place);
    const payment = new ReceivedPayment(this.#destination, { signed, offer, useId: newUseId });
    if (payment.id === undefined) return undefined;
    payment.arrived(request, this.#destination.labels(request.forUser));
    const reuseKey = payment.payment.id ? undefined : reuseKeyOf(this.#destination, signed);
    return new Sale(this.#destination, payment, payment.id, reuseKey);
  }

  /** A request with no payment was asked for one. */
  challenged(request: RequestLine): void {
    if (sellerStateFor(this.#destination).hasChallenges) return;
    this.#destination.record("x402.request.protected", undefined, { ...requestFields(request), paid: false });
  }

  offered({ place }: IncomingRequest, offer: Loose | undefined): void {
    this.#offers.note(place, offer);
  }
}

/** One request that carries a payment. */
export class Sale {
  readonly #destination: Destination;
  readonly #state: SellerState;
  readonly #payment: ReceivedPayment;
  readonly #id: string;
  readonly #reuseKey: string | undefined;
  readonly #watch: Watch;
  #reply: Reply | undefined;
  #hasEnded = false;

  constructor(destination: Destination, payment: ReceivedPayment, id: string, reuseKey: string | undefined) {
    this.#destination = destination;
    this.#state = sellerStateFor(destination);
    this.#payment = payment;
    this.#id = id;
    this.#reuseKey = reuseKey;
    this.#watch = this.#state.watches.get(id) ?? { requests: 0 };
    this.#watch.requests++;
    this.#state.watches.set(id, this.#watch);
    if (reuseKey) this.#state.waiting.leave(reuseKey, id);
  }

  /** With no `trace`, the reply is the only word of a settlement or a refusal. */
  replied(reply: Reply): void {
    this.#reply = reply;
    if (this.#reuseKey) this.#state.waiting.withdraw(this.#reuseKey, this.#id);
    if (this.#watch.isTraced) return;
    const { settlement, refusal } = reply;
    if (settlement) {
      this.#payment.reported(settlement, !isFailure(reply));
      return;
    }
    this.#payment.takenUp();
    if (refusal) this.#payment.turnedAway(refusal);
  }

  /** Only the first call counts. `fault` is why the reply did not leave whole. */
  ended(fault?: "connection_lost" | "body_cut" | "handler_threw"): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const reply = this.#reply ?? {};
    if (!this.#reply) this.replied(reply);
    if (!fault && !isFailure(reply)) {
      this.#state.delivered.set(this.#id, true);
      this.#destination.record("x402.delivery.ok", this.#id, { response_status: reply.status });
    } else if (this.#owesGoods(reply)) {
      const fields = { reason: fault ?? "error_status", response_status: fault ? undefined : reply.status };
      this.#destination.record("x402.delivery.failed", this.#id, fields);
    }
    if (--this.#watch.requests === 0) this.#state.watches.delete(this.#id);
  }

  /** Anyone can send a spent payment again, and turning that away fails to deliver nothing. */
  #owesGoods({ status, refusal, settlement }: Reply): boolean {
    const wasTurnedAway = (status === 402 || refusal) && !settlement && !this.#watch.isAdmitted;
    return !wasTurnedAway && !this.#state.delivered.get(this.#id);
  }
}

export function isFailure({ status, isError }: Reply): boolean {
  return isError === true || isErrorStatus(status);
}
