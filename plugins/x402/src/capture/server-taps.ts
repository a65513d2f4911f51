import { decodeHeader, type HeaderReader, type Loose, loose, paymentIn } from "../wire/values.js";
import type { Destination } from "./destination.js";
import { type Attachment, type CallObserver, hasMethod } from "./observe.js";
import { ReceivedPayment, requestFields, type Watch, watchesFor } from "./payee.js";

function watchOf(destination: Destination, { id }: ReceivedPayment): Watch | undefined {
  return id === undefined || destination.role !== "server" ? undefined : watchesFor(destination).get(id);
}

/** A payment whose steps `trace` records, so that `traceMiddleware` need not. */
function traced(destination: Destination, signed: unknown, requirements: unknown): ReceivedPayment {
  const payment = new ReceivedPayment(destination, signed, requirements);
  const watch = watchOf(destination, payment);
  if (watch) watch.isTraced = true;
  return payment;
}

function inContext(destination: Destination): (context: Loose) => ReceivedPayment {
  return ({ paymentPayload, requirements }) => traced(destination, paymentPayload, requirements);
}

function tapVerify(attachment: Attachment, destination: Destination, method: string): void {
  const verifying: CallObserver = (signed, requirements) => {
    const payment = traced(destination, signed, requirements);
    // In these flows a seller's SDK answers "valid" without looking.
    const isFormality = destination.role === "server" && payment.settlesFirst;
    if (!isFormality) payment.started("verify");
    return {
      resolved(result) {
        if (!isFormality || loose(result).isValid !== true) payment.verified(loose(result));
      },
      rejected: (error) => payment.threw("verify", error),
    };
  };
  if (attachment.method(method, verifying)) return;
  const paymentAt = inContext(destination);
  attachment.hooks({
    onBeforeVerify: (context) => paymentAt(context).started("verify"),
    onAfterVerify: (context) => paymentAt(context).verified(loose(context.result)),
    onVerifyFailure: (context) => paymentAt(context).threw("verify", context.error),
  });
}

function tapSettle(attachment: Attachment, destination: Destination, method: string): void {
  const settling: CallObserver = (signed, requirements, _extensions, _transport, _overrides, given) => {
    const phase = destination.role === "server" ? (given ?? "after-handler") : undefined;
    const payment = traced(destination, signed, requirements);
    payment.started("settle", phase);
    return {
      resolved: (result) => payment.settled(loose(result), phase),
      rejected: (error) => payment.threw("settle", error, phase),
    };
  };
  if (attachment.method(method, settling)) return;
  const paymentAt = inContext(destination);
  attachment.hooks({
    onBeforeSettle: (context) => paymentAt(context).started("settle", context.phase),
    onAfterSettle: (context) => paymentAt(context).settled(loose(context.result), context.phase),
    onSettleFailure: (context) => paymentAt(context).threw("settle", context.error, context.phase),
  });
}

export function tapFacilitator(attachment: Attachment, destination: Destination): void {
  tapVerify(attachment, destination, "verify");
  tapSettle(attachment, destination, "settle");
}

/** `x402ResourceServer`, and Circle's Gateway middleware. */
export function tapResourceServer(attachment: Attachment, destination: Destination): void {
  tapVerify(attachment, destination, "verifyPayment");
  tapSettle(attachment, destination, "settlePayment");
  attachment.hooks({ onVerifiedPaymentCanceled: (context) => inContext(destination)(context).canceled(context) });
}

export function tapHttpResourceServer(attachment: Attachment, destination: Destination): void {
  attachment.hooks({
    onProtectedRequest(context) {
      const request = { method: context.method, path: context.path, routePattern: context.routePattern };
      const signed = decodeHeader(context.paymentHeader) ?? paymentIn(headersOf(context));
      if (!signed)
        return destination.record("x402.request.protected", undefined, { ...requestFields(request), paid: false });
      const payment = new ReceivedPayment(destination, signed);
      if (!watchOf(destination, payment)) payment.arrived(request);
    },
  });
}

/** The official SDK reads headers through an adapter, and Circle's through the context itself. */
function headersOf(context: Loose): HeaderReader {
  const source = (context.adapter ?? context) as { getHeader: HeaderReader };
  return (name) => (hasMethod(source, "getHeader") ? source.getHeader(name) : undefined);
}
