import { lifecycleStepOf } from "../wire/auth-capture.js";
import { decodeHeader, type HeaderReader, type Loose, loose, paymentIn } from "../wire/values.js";
import type { Destination } from "./destination.js";
import { type Attachment, type CallObserver, hasMethod, type Outcome } from "./observe.js";
import { ReceivedPayment, requestFields } from "./received-payment.js";
import { reuseKeyOf, sellerStateFor, type Watch } from "./sales.js";
import { newUseId } from "./uses.js";

type Step = "verify" | "settle";

function watchOf(destination: Destination, { id }: ReceivedPayment): Watch | undefined {
  return id === undefined || destination.role !== "server" ? undefined : sellerStateFor(destination).watches.get(id);
}

/** A seller's SDK passes one object from step to step. A facilitator is sent a copy to verify, and another to settle. */
function useIdOf(destination: Destination, signed: Loose, step: Step): string {
  const { waiting, useIds } = sellerStateFor(destination);
  const key = reuseKeyOf(destination, signed) ?? "";
  if (destination.role === "server") {
    const id = useIds.get(signed) ?? waiting.take(key) ?? newUseId();
    useIds.set(signed, id);
    return id;
  }
  const id = (step === "settle" && waiting.take(key)) || newUseId();
  if (step === "verify") waiting.leave(key, id);
  return id;
}

/** A payment whose steps `trace` records, so that the wire need not. */
function traced(destination: Destination, step: Step, given: unknown, requirements: unknown): ReceivedPayment {
  const signed = loose(given);
  const useId = (): string => useIdOf(destination, signed, step);
  const payment = new ReceivedPayment(destination, { signed, requirements, useId });
  const watch = watchOf(destination, payment);
  if (watch) watch.isTraced = true;
  if (watch && step === "settle") watch.isAdmitted = true;
  return payment;
}

/** Hooks tell of one step several times, each with the same payload. */
function inContext(destination: Destination, step: Step): (context: Loose) => ReceivedPayment {
  const known = new WeakMap<Loose, ReceivedPayment>();
  return ({ paymentPayload, requirements }) => {
    const earlier = known.get(loose(paymentPayload));
    const payment = earlier && !earlier.payment.id ? earlier : traced(destination, step, paymentPayload, requirements);
    known.set(loose(paymentPayload), payment);
    return payment;
  };
}

function watchVerify(attachment: Attachment, destination: Destination, method: string): void {
  const verifying: CallObserver = (signed, requirements) => {
    const payment = traced(destination, "verify", signed, requirements);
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
  const paymentAt = inContext(destination, "verify");
  attachment.hooks({
    onBeforeVerify: (context) => paymentAt(context).started("verify"),
    onAfterVerify: (context) => paymentAt(context).verified(loose(context.result)),
    onVerifyFailure: (context) => paymentAt(context).threw("verify", context.error),
  });
}

function settling(payment: ReceivedPayment, phase?: unknown): Outcome {
  payment.started("settle", phase);
  return {
    resolved: (result) => payment.settled(loose(result), phase),
    rejected: (error) => payment.threw("settle", error, phase),
  };
}

function watchSettle(attachment: Attachment, destination: Destination, method: string): void {
  const observer: CallObserver = (signed, requirements, _extensions, _transport, _overrides, phase) =>
    settling(
      traced(destination, "settle", signed, requirements),
      destination.role === "server" ? (phase ?? "after-handler") : undefined,
    );
  if (attachment.method(method, observer)) return;
  const paymentAt = inContext(destination, "settle");
  attachment.hooks({
    onBeforeSettle: (context) => paymentAt(context).started("settle", context.phase),
    onAfterSettle: (context) => paymentAt(context).settled(loose(context.result), context.phase),
    onSettleFailure: (context) => paymentAt(context).threw("settle", context.error, context.phase),
  });
}

export function watchFacilitator(attachment: Attachment, destination: Destination): void {
  watchVerify(attachment, destination, "verify");
  watchSettle(attachment, destination, "settle");
}

/** `x402ResourceServer`, and Circle's Gateway middleware. */
export function watchResourceServer(attachment: Attachment, destination: Destination): void {
  watchVerify(attachment, destination, "verifyPayment");
  watchSettle(attachment, destination, "settlePayment");
  attachment.hooks({
    onVerifiedPaymentCanceled: (context) =>
      traced(destination, "settle", context.paymentPayload, context.requirements).canceled(context),
  });
}

/** A later capture, void or refund goes straight to the facilitator's client, past the server and its hooks. */
export function watchFacilitatorClient(attachment: Attachment, destination: Destination): void {
  attachment.method("settle", (signed, requirements) => {
    const payload = loose(loose(signed).payload);
    // One that still has the buyer's signature came through the server, and is recorded there.
    if (!lifecycleStepOf(payload) || payload.signature) return undefined;
    return settling(traced(destination, "settle", signed, requirements));
  });
}

export function watchHttpResourceServer(attachment: Attachment, destination: Destination): void {
  const state = sellerStateFor(destination);
  state.hasChallenges = true;
  attachment.hooks({
    onProtectedRequest(context) {
      const request = { method: context.method, path: context.path, routePattern: context.routePattern };
      const signed = decodeHeader(context.paymentHeader) ?? paymentIn(headersOf(context));
      if (!signed)
        return destination.record("x402.request.protected", undefined, { ...requestFields(request), paid: false });
      const useId = (): string => {
        // The wire has left this use for the step that verifies it, unless nothing watches the wire.
        const key = reuseKeyOf(destination, signed) ?? "";
        const waiting = state.waiting.newest(key);
        if (waiting && state.watches.get(waiting)) return waiting;
        const id = newUseId();
        state.waiting.leave(key, id);
        return id;
      };
      const payment = new ReceivedPayment(destination, { signed, useId });
      if (!watchOf(destination, payment)) payment.arrived(request, payment.labels());
    },
  });
}

/** The official SDK reads headers through an adapter, and Circle's through the context itself. */
function headersOf(context: Loose): HeaderReader {
  const source = (context.adapter ?? context) as { getHeader: HeaderReader };
  return (name) => (hasMethod(source, "getHeader") ? source.getHeader(name) : undefined);
}
