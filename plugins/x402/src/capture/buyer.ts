import { type PaymentKind, paymentIdOf, paymentOf } from "../wire/payment.js";
import { safeError, safeMessage, safeToken } from "../wire/redact.js";
import { isErrorStatus, isSuccess, settleFields } from "../wire/results.js";
import { chosenOption, offerFields, optionsIn, resourceIn, settlesFirst, type Terms, termsOf } from "../wire/terms.js";
import { type Loose, loose } from "../wire/values.js";
import { type Destination, perSink } from "./destination.js";
import { type Purchase, Purchases } from "./purchases.js";
import { MOST_IN_FLIGHT, Recent } from "./recent.js";

/** The places from which a payment's answer can be seen, nearest the wire first. */
export type Vantage = "fetch" | "httpClient" | "client" | "mcpClient";

export interface SignedPayment {
  id: string;
  kind: PaymentKind;
  terms: Terms;
  purchase: Purchase;
  /** The first vantage to see an answer. The others then keep quiet. */
  reporter?: Vantage;
}

export interface Signing {
  offer?: Loose;
  /** The option that was chosen, if the SDK says. */
  option?: unknown;
  startedAt?: string;
}

export interface Answer {
  settlement?: Loose;
  /** A second request for payment, which is how a seller turns one down. */
  rejection?: Loose;
  status?: number;
  error?: unknown;
}

const SIGNATURE_TAIL = 12;
const STATUS_UNSEEN = "add traceFetch, or trace an x402HTTPClient, to see the HTTP status";

const stateFor = perSink(() => ({
  payments: new Recent<SignedPayment>(MOST_IN_FLIGHT),
  purchases: new Purchases(),
  toolNames: new WeakMap<Loose, unknown>(),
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

  /** Records a payment unless it is known. Its id comes from what was signed, so the earlier steps are written now. */
  signed(signed: Loose, { offer, option, startedAt }: Signing = {}): SignedPayment | undefined {
    const id = paymentIdOf(signed);
    if (id === undefined) return undefined;
    // A nonce that is signed again has a new deadline, and without it the first one would pass for the last.
    const key = id + String(loose(signed.payload).signature).slice(-SIGNATURE_TAIL);
    const known = this.#state.payments.get(key);
    if (known) return known;

    const chosen = chosenOption(option ? { accepted: option } : signed, offer);
    const message = signed.resource || !offer ? signed : offer;
    const terms = termsOf(message, chosen);
    const payment = paymentOf(id, signed, chosen);
    const purchase = this.#state.purchases.begin(
      id,
      payment,
      resourceIn(message, chosen).url,
      terms.requirements ?? {},
    );

    if (offer) this.#accepted(id, offer, terms, startedAt);
    this.#destination.record("x402.payment.creating", id, { ...terms }, startedAt);
    this.#destination.record("x402.payment.submitted", id, { ...terms, payment, purchase_id: purchase.id });
    const entry = { id, kind: payment.kind, terms, purchase };
    this.#state.payments.set(key, entry);
    return entry;
  }

  refused(error: unknown, { offer = {}, startedAt }: Signing): void {
    const id = crypto.randomUUID();
    const options = optionsIn(offer);
    const terms = termsOf(offer, options.length === 1 ? options[0] : undefined);
    this.#destination.record("x402.payment.required", id, offerFields(offer, terms), startedAt);
    this.#destination.record("x402.payment.creation_failed", id, { ...terms, error: safeError(error) });
  }

  answered(payment: SignedPayment, vantage: Vantage, answer: Answer): void {
    payment.reporter ??= vantage;
    if (payment.reporter !== vantage) return;
    const { settlement, rejection, status, error } = answer;
    const settle = settlement && settleFields(settlement, payment.kind);
    const verify =
      !settlement && rejection ? { is_valid: false, invalid_reason: safeMessage(rejection.error) } : undefined;
    const silence = !settle && !verify && status ? { message: `the seller answered HTTP ${status}` } : undefined;
    const fields = { ...payment.terms, settle, verify, error: safeError(error) ?? silence, response_status: status };
    const hasGoods = !error && (status === undefined ? isSuccess(settlement) : !isErrorStatus(status));
    // A seller that settles first sends the same header when its handler fails.
    const isUnseen = hasGoods && status === undefined && settlesFirst(payment.terms);
    this.#destination.record(answerType(payment, answer, hasGoods && !isUnseen), payment.id, fields);
    if (isUnseen) this.#destination.record("x402.delivery.unseen", payment.id, { reason: STATUS_UNSEEN });

    if (hasGoods) this.#state.purchases.finish(payment.purchase);
    else if (isSuccess(settlement)) this.undelivered(payment, "error_status", { status, error });
    else if (payment.purchase.isNamed) this.awaitRetry(payment);
  }

  undelivered(payment: SignedPayment, reason: string, { status, error }: Answer): void {
    const fields = { reason, response_status: status, error: safeError(error) };
    this.#destination.record("x402.delivery.failed", payment.id, fields);
    if (payment.purchase.isNamed) this.awaitRetry(payment);
  }

  awaitRetry(payment: SignedPayment): void {
    this.#state.purchases.awaitRetry(payment.purchase);
  }

  #accepted(id: string, offer: Loose, terms: Terms, at: string | undefined): void {
    const fields = offerFields(offer, terms);
    this.#destination.record("x402.payment.required", id, fields, at);
    const tool_name = safeToken(this.#state.toolNames.get(offer));
    if (tool_name) this.#destination.record("x402.payment.requested", id, { ...fields, tool_name }, at);
  }
}

function answerType({ terms }: SignedPayment, { settlement, rejection }: Answer, hasGoods: boolean): string {
  if (!settlement) return rejection ? "x402.verify.failed" : "x402.payment.failed";
  if (!isSuccess(settlement)) return "x402.settle.failed";
  // After a failed handler, the header holds the deposit or its refund, and does not say which.
  return terms.requirements?.payment_flow === "escrow" && !hasGoods ? "x402.escrow.ok" : "x402.payment.responded";
}
