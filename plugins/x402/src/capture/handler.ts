import { type HeaderReader, loose, offerIn, paymentIn, settlementIn } from "../wire/values.js";
import { canWatchStreams, onStreamEnd, refusalIn } from "./bodies.js";
import { Destination, isDisabled } from "./destination.js";
import { type NodeRequest, type NodeResponse, onceEnded } from "./middleware.js";
import { hasMethod, type Outcome, observed } from "./observe.js";
import type { CaptureOptions } from "./options.js";
import { type IncomingRequest, isFailure, type Reply, type Sale, Sales } from "./sales.js";

// biome-ignore lint/suspicious/noExplicitAny: any handler will do, and its own type is handed back.
type AnyHandler = (request: any, ...rest: any[]) => unknown;

/** Records the sales of a `(Request, ...rest) => Response` handler: Hono's `app.fetch`, Next, Workers or Bun. */
export function traceHandler<Handler extends AnyHandler>(handler: Handler, options?: CaptureOptions<Request>): Handler {
  if (isDisabled()) return handler;
  const destination = Destination.checked(options, "server");
  const sales = new Sales(destination);

  function unpaid(request: Request, response: Response | undefined): void {
    if (response?.status !== 402) return;
    const described = describeRequest(request);
    sales.challenged(described);
    const offer = offerIn((name) => response.headers.get(name)) ?? refusalIn(response);
    destination.whenKnown("offer", offer, (known) => sales.offered(described, known));
  }

  return observed(handler, "handler", destination, (given, environment) => {
    const request = given as Request;
    const signed = paymentIn((name) => request.headers.get(name));
    const sale = signed && sales.begin(signed, describeRequest(request));
    if (sale) return paid(destination, sale, request, environment);
    return { resolved: (response) => unpaid(request, response as Response | undefined) };
  }) as Handler;
}

function describeRequest(request: Request): IncomingRequest {
  const { method, url } = request;
  return { method, path: url.replace(/^[^/]*\/\/[^/]*/, ""), place: url, forUser: () => request };
}

function paid(destination: Destination, sale: Sale, request: Request, environment: unknown): Outcome {
  const end: Sale["ended"] = (fault) => destination.guard("response", () => sale.ended(fault));

  function watchDelivery(response: Response, reply: Reply): void {
    // @hono/node-server hands over Node's own request and response, which know exactly what left.
    const { incoming, outgoing } = loose(environment);
    if (incoming && hasMethod(outgoing, "once")) {
      onceEnded(incoming as NodeRequest, outgoing as NodeResponse, (wasSent) =>
        end(wasSent ? undefined : "connection_lost"),
      );
    } else if (request.signal.aborted) end("connection_lost");
    else if (isFailure(reply)) end();
    else if (canWatchStreams()) watchBody(response);
  }

  function watchBody({ body }: Response): void {
    // A server cancels the body of a buyer who has left, and a stream that is canceled closes like any other.
    if (body) onStreamEnd(body, (cut) => end(request.signal.aborted ? "connection_lost" : cut && "body_cut"));
    else end();
  }

  return {
    resolved(value) {
      const response = value as Response;
      const header: HeaderReader = (name) => response.headers.get(name);
      const reply: Reply = { status: response.status, settlement: settlementIn(header) };
      const refusal = reply.status === 402 ? (offerIn(header) ?? refusalIn(response)) : undefined;
      destination.whenKnown("response", refusal, (known) => {
        sale.replied({ ...reply, refusal: reply.status === 402 ? (known ?? {}) : undefined });
        if (refusal instanceof Promise) end();
        else watchDelivery(response, reply);
      });
    },
    rejected: () => end("handler_threw"),
  };
}
