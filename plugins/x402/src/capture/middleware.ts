import { isErrorStatus, isSuccess } from "../wire/results.js";
import { paymentIn, settlementIn } from "../wire/values.js";
import { type CaptureOptions, Destination, isDisabled } from "./destination.js";
import { ReceivedPayment, watchesFor } from "./payee.js";

/** The parts of Node's `IncomingMessage` that are read. */
interface IncomingRequest {
  method?: string;
  url?: string;
  originalUrl?: string;
  headers: Record<string, unknown>;
  socket?: { destroyed?: boolean };
}

/** The parts of Node's `ServerResponse` that are read. */
interface OutgoingResponse {
  statusCode: number;
  getHeader(name: string): unknown;
  once(event: "finish" | "close", listener: () => void): unknown;
}

export type TraceMiddleware = (request: IncomingRequest, response: OutgoingResponse, next?: () => void) => void;

/** Records whether each paid request got its response. For node:http and Express, before the payment middleware. */
export function traceMiddleware(options?: CaptureOptions): TraceMiddleware {
  const destination = isDisabled() ? undefined : new Destination(options, "server");
  return (request, response, next) => {
    destination?.guard("request", () => watchRequest(destination, request, response));
    return next?.();
  };
}

function watchRequest(destination: Destination, request: IncomingRequest, response: OutgoingResponse): void {
  const signed = paymentIn((name) => request.headers[name]);
  const payment = signed && new ReceivedPayment(destination, signed);
  const id = payment?.id;
  if (!payment || id === undefined) return;
  payment.arrived({ method: request.method, path: request.originalUrl ?? request.url });

  const watches = watchesFor(destination);
  const watch = watches.get(id) ?? { requests: 0, isTraced: false };
  watch.requests++;
  watches.set(id, watch);

  onceEnded(request, response, (wasSent) =>
    destination.guard("response", () => {
      if (--watch.requests === 0) watches.delete(id);
      if (!watch.isTraced) recordSettlement(payment, response);
      const response_status = wasSent ? response.statusCode : undefined;
      if (wasSent && !isErrorStatus(response_status))
        return destination.record("x402.delivery.ok", id, { response_status });
      destination.record("x402.delivery.failed", id, {
        reason: wasSent ? "error_status" : "connection_lost",
        response_status,
      });
    }),
  );
}

function onceEnded({ socket }: IncomingRequest, response: OutgoingResponse, tell: (wasSent: boolean) => void): void {
  let hasEnded = false;
  const end = (wasSent: boolean): void => {
    if (!hasEnded) tell(wasSent);
    hasEnded = true;
  };
  // A response also finishes when its last write fails.
  response.once("finish", () => end(!socket?.destroyed));
  response.once("close", () => end(false));
  if (socket?.destroyed) end(false);
}

/** With no `trace`, the response's header is the only word of a settlement. */
function recordSettlement(payment: ReceivedPayment, response: OutgoingResponse): void {
  const settlement = settlementIn((name) => response.getHeader(name));
  if (!settlement) return;
  if (isSuccess(settlement) && !payment.settlesFirst) payment.verified({ isValid: true, payer: settlement.payer });
  // After a failed handler, the header holds a deposit or its refund, and does not say which.
  payment.settled(settlement, isErrorStatus(response.statusCode) ? undefined : "after-handler");
}
