import { digest } from "../wire/digest.js";
import { type Identity, identityOf } from "../wire/identity.js";
import { paymentOf } from "../wire/payment.js";
import { safeError, safeToken, safeUrl } from "../wire/redact.js";
import { type Subject, voucherIn } from "../wire/results.js";
import { chosenOption, offerFields, optionsIn, resourceIn, type Terms, termsOf } from "../wire/terms.js";
import { asText, type Loose, loose } from "../wire/values.js";
import { type Answer, eventsOfAnswer } from "./answers.js";
import type { BodyEnd } from "./bodies.js";
import { type Destination, perSink } from "./destination.js";
import type { Labels } from "./options.js";
import { MOST_IN_FLIGHT, Recent } from "./recent.js";
import { newUseId, useKeyOf, WaitingUses } from "./uses.js";

/** The places from which a payment's answer can be seen, nearest the wire first. */
export type Vantage = "wire" | "httpClient" | "client" | "mcpClient";

export interface SignedPayment extends Subject {
  /** The operation's id. It is the payment's too, unless the payload is reusable. */
  id: string;
  purchaseId?: string;
  /** The first vantage that can see an answer. The others then keep quiet. */
  reporter?: Vantage;
  /** `x402.payment.sent` is recorded. */
  isSent?: boolean;
  isDelivered?: boolean;
}

export interface Signing {
  offer?: Loose;
  /** The option that was chosen, if the SDK says. */
  option?: unknown;
  startedAt?: string;
}

/** What the wire shows of a paid request. */
export interface SentRequest {
  method: string;
  url: string;
  /** Absent if the body could not be hashed. */
  hash?: string;
  labels: Labels;
}

const SIGNATURE_TAIL = 12;
const LONGEST_KEY = 200;

const stateFor = perSink(() => ({
  byKey: new Recent<SignedPayment>(MOST_IN_FLIGHT),
  byObject: new WeakMap<Loose, SignedPayment>(),
  unsent: new WaitingUses<SignedPayment>(),
  toolNames: new WeakMap<Loose, unknown>(),
  offers: new WeakMap<Loose, Loose>(),
  /** The offers that a hook is about to pay again, each with the purchase that it continues. */
  recovered: new WeakMap<Loose, string>(),
}));

/** Turns what any vantage sees of a buyer's payments into events, once each. */
export class Buyer {
  readonly #destination: Destination;
  readonly #state: ReturnType<typeof stateFor>;

  constructor(destination: Destination) {
    this.#destination = destination;
    this.#state = stateFor(destination);
  }

  agreed(offer: Loose, toolName: unknown): void {
    this.#state.toolNames.set(offer, toolName);
  }

  /** A payment that was just signed. Its id comes from what was signed, so the earlier steps are written now. */
  signed(signed: Loose, signing: Signing): SignedPayment | undefined {
    const identity = identityOf(signed);
    if (!identity) return undefined;
    const payment = this.#knownOrNew(identity, signed, signing, true);
    if (identity.isReusable) this.#state.unsent.leave(useKeyOf(identity, signed), payment);
    this.#state.byObject.set(signed, payment);
    if (signing.offer) this.#state.offers.set(signed, signing.offer);
    return payment;
  }

  /** The payment that an SDK's hook speaks of. */
  mentioned(signed: Loose, option?: unknown): SignedPayment | undefined {
    const known = this.#state.byObject.get(signed);
    if (known) return known;
    const identity = identityOf(signed);
    if (!identity) return undefined;
    return this.#state.byKey.get(keyOf(identity, signed)) ?? this.#record(identity, signed, { option }, true);
  }

  /** The payment in a request that is about to leave. From now on only the wire reports its answers. */
  sending(signed: Loose, offer: Loose | undefined): SignedPayment | undefined {
    const identity = identityOf(signed);
    if (!identity) return undefined;
    const unsent = identity.isReusable ? this.#state.unsent.take(useKeyOf(identity, signed)) : undefined;
    const payment = unsent ?? this.#knownOrNew(identity, signed, { offer }, false);
    payment.reporter = "wire";
    return payment;
  }

  /** Records the request that a payment is for, unless that is known. The book finds repeats by its hash and payer. */
  sent(payment: SignedPayment, { method, url, hash, labels }: SentRequest): void {
    if (payment.isSent) return;
    payment.isSent = true;
    payment.purchaseId ??= labels.purchase_id;
    const request = { method: safeToken(method), hash, payer: payment.payment.payer?.toLowerCase() ?? "unknown" };
    const resource = payment.terms.resource?.url ? undefined : { url: safeUrl(url) };
    this.#destination.record("x402.payment.sent", payment.id, { request, resource, ...labels });
  }

  refused(error: unknown, { offer = {}, startedAt }: Signing): void {
    const id = crypto.randomUUID();
    const options = optionsIn(offer);
    const terms = termsOf(offer, options.length === 1 ? options[0] : undefined);
    const labels = this.#labelsAtSigning(offer, options[0], terms);
    this.#destination.record("x402.payment.required", id, offerFields(offer, terms), startedAt);
    this.#destination.record("x402.payment.creation_failed", id, { ...terms, error: safeError(error), ...labels });
  }

  answered(payment: SignedPayment, vantage: Vantage, answer: Answer): void {
    payment.reporter ??= vantage;
    if (payment.reporter !== vantage) return;
    for (const [type, fields] of eventsOfAnswer(payment, answer)) this.#destination.record(type, payment.id, fields);
  }

  /** What to call when the body of a successful answer has ended. */
  bodyEnd(payment: SignedPayment): BodyEnd {
    return (cut) =>
      this.#destination.guard("body", () => {
        if (payment.isDelivered) return;
        payment.isDelivered = !cut;
        const fields = cut ? { reason: "body_cut", error: safeError(cut.error) } : {};
        this.#destination.record(cut ? "x402.delivery.failed" : "x402.delivery.ok", payment.id, fields);
      });
  }

  /** A hook has had the SDK sign again for the same offer, so the two payments are one purchase. */
  recovered(payment: SignedPayment, signed: Loose): void {
    payment.purchaseId ??= payment.id;
    const offer = this.#state.offers.get(signed);
    if (offer) this.#state.recovered.set(offer, payment.purchaseId);
    this.#destination.record("x402.payment.recovered", payment.id, { purchase_id: payment.purchaseId });
  }

  #knownOrNew(identity: Identity, signed: Loose, signing: Signing, isFromSdk: boolean): SignedPayment {
    const known = identity.isReusable ? undefined : this.#state.byKey.get(keyOf(identity, signed));
    return known ?? this.#record(identity, signed, signing, isFromSdk);
  }

  #record(identity: Identity, signed: Loose, { offer, option, startedAt }: Signing, isFromSdk: boolean): SignedPayment {
    const paymentId = identity.isReusable ? undefined : digest(identity.text);
    const id = paymentId ?? newUseId();
    const chosen = chosenOption(option ? { accepted: option } : signed, offer);
    const message = signed.resource || !offer ? signed : offer;
    const terms = termsOf(message, chosen);
    const payment = paymentOf(paymentId, signed, chosen);

    // On the wire, labels are a function of the request, and come with it.
    const labels = isFromSdk ? this.#labelsAtSigning(message, chosen, terms) : {};
    const { identifier, payer } = payment;
    const identified = identifier && digest(`purchase ${payer} ${terms.requirements?.pay_to} ${identifier}`);
    const purchaseId = labels.purchase_id ?? identified ?? (offer && this.#state.recovered.get(offer));
    if (offer) this.#state.recovered.delete(offer);

    if (offer) this.#accepted(id, offer, terms, startedAt);
    this.#destination.record("x402.payment.creating", id, terms, startedAt);
    const submitted = { ...terms, payment, purchase_id: purchaseId, tags: labels.tags };
    this.#destination.record("x402.payment.submitted", id, submitted);
    const entry = { id, payment, terms, purchaseId, voucher: voucherIn(signed) };
    this.#state.byKey.set(keyOf(identity, signed), entry);
    return entry;
  }

  #labelsAtSigning(message: Loose, option: Loose | undefined, terms: Terms): Labels {
    return this.#destination.labels(() => ({ url: resourceIn(message, option).url, ...terms.requirements }));
  }

  #accepted(id: string, offer: Loose, terms: Terms, at: string | undefined): void {
    const fields = offerFields(offer, terms);
    this.#destination.record("x402.payment.required", id, fields, at);
    const tool_name = safeToken(this.#state.toolNames.get(offer));
    if (tool_name) this.#destination.record("x402.payment.requested", id, { ...fields, tool_name }, at);
  }
}

/** A nonce that is signed again has a new deadline, and without the signature the first one would pass for the last. */
function keyOf({ text }: Identity, signed: Loose): string {
  const tail = asText(loose(signed.payload).signature).slice(-SIGNATURE_TAIL);
  return (text.length > LONGEST_KEY ? digest(text) : text) + tail;
}
