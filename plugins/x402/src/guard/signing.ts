import type { PaidRequest } from "../capture/paid-requests.js";
import type { Payment } from "../wire/payment.js";
import { chosenOption, isOffered, termsOf } from "../wire/terms.js";
import type { Loose } from "../wire/values.js";
import type { Admission } from "./admission.js";
import type { Charge } from "./budget.js";
import { GuardError } from "./error.js";
import type { Settings } from "./options.js";
import type { Order } from "./order.js";
import { Recording } from "./recording.js";
import type { Sdk } from "./sdk.js";

export interface Signing {
  settings: Settings;
  sdk: Sdk;
  order: Order;
  admission: Admission;
  offer: Loose;
  /** The request's hash. */
  hash: string;
}

/** A payment that is durable in the book, and so may leave. */
export interface StoredPayment {
  operation: string;
  signed: Loose;
  payment: Payment;
  charge: Charge;
  isExact: boolean;
  recording: Recording;
  wire: PaidRequest;
}

/** Has the client sign if the guard allows it, and stores the payment. Whatever it throws, no signature has left. */
export async function signAndStore(signing: Signing): Promise<StoredPayment> {
  const { settings, order, admission, offer, hash } = signing;
  const { signed, option, charge: allowed } = await sign(signing);
  const { grant } = admission;
  const charge = { ...allowed, tags: { ...allowed.tags, ...grant?.tags } };
  const tags = Object.keys(charge.tags).length > 0 ? charge.tags : undefined;
  const recording = new Recording({ ...order.labels, tags }, settings.report);
  const { method, url } = order.request;
  const startedAt = new Date(charge.at).toISOString();
  const recorded = recording.signed(
    signed,
    { offer, option, startedAt },
    { method, url, hash: () => hash, forUser: () => undefined },
  );
  if (!recorded) throw new GuardError("invalid_offer", "The client made no payment of the offer, so nothing was paid.");

  const { id: operation, payment } = recorded.payment;
  if (grant) recording.permitted(operation, grant);
  order.signal?.throwIfAborted();
  await admission.commit(charge, operation, recording, grant?.usedFor(payment.id ?? operation) ?? []);
  return { operation, signed, payment, charge, isExact: option.scheme === "exact", recording, wire: recorded.wire };
}

async function sign({
  settings,
  sdk,
  order,
  admission,
  offer,
}: Signing): Promise<{ signed: Loose; option: Loose; charge: Charge }> {
  const at = Date.now();
  let allowed: { option: Loose; charge: Charge } | undefined;
  let signed: Loose;
  try {
    signed = await sdk.sign(offer, async (option) => {
      const charge = chargeOf(option, settings, order, at);
      await admission.allow(charge);
      allowed = { option: { ...option }, charge };
    });
  } catch (error) {
    // The guard's own refusals are not recorded: a blind retry loop would fill the book with them.
    if (!(error instanceof GuardError) && !order.signal?.aborted) await recordRefusal(error, offer, settings, order);
    throw error;
  }
  // A later hook can change the terms, or hand over another payment when signing fails.
  const isAsAllowed =
    allowed && isOffered(signed.accepted ? chosenOption(signed, offer) : allowed.option, { accepts: [allowed.option] });
  if (allowed && isAsAllowed) return { signed, ...allowed };
  throw new GuardError("invalid_offer", "The client signed other terms than the guard allowed, so nothing was sent.");
}

function chargeOf(option: Loose, { book }: Settings, order: Order, at: number): Charge {
  const { amount = "", asset, network, pay_to: payee } = termsOf({}, option).requirements ?? {};
  if (!/^\d{1,78}$/.test(amount) || !asset || !network || !payee) {
    throw new GuardError("invalid_offer", "The offer has no readable amount, asset or payee, so nothing was signed.");
  }
  const unit = book.glossary.unitOf(asset, network);
  return { amount: String(BigInt(amount)), unit, payee, host: new URL(order.request.url).host, tags: order.tags, at };
}

async function recordRefusal(error: unknown, offer: Loose, { book, report }: Settings, order: Order): Promise<void> {
  const recording = new Recording(order.labels, report);
  recording.refused(error, offer);
  await book.write((writer) => recording.append(writer)).catch(report);
}
