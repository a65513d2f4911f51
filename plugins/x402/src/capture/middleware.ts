import { TraceError } from "@haia-trace/core";
import { type HeaderReader, type Loose, offerIn, paymentIn, settlementIn } from "../wire/values.js";
import { BodyCopy, LARGEST_REFUSAL_BYTES, objectIn } from "./bodies.js";
import { Destination, isDisabled } from "./destination.js";
import { Attachment } from "./observe.js";
import type { CaptureOptions } from "./options.js";
import { type IncomingRequest, Sales } from "./sales.js";

/** The parts of Node's `IncomingMessage` that are read. */
export interface NodeRequest {
  method?: string;
  url?: string;
  originalUrl?: string;
  headers: Record<string, unknown>;
  socket?: { destroyed?: boolean } | null;
}

/** The parts of Node's `ServerResponse` that are read. */
export interface NodeResponse {
  statusCode: number;
  getHeader(name: string): unknown;
  once(event: "finish" | "close", listener: () => void): unknown;
}

export type TraceMiddleware = (request: NodeRequest, response: NodeResponse, next?: () => void) => void;

const WRONG_FRAMEWORK =
  "traceMiddleware() is for node:http and Express, and is recording nothing here. With Hono, use traceHandler(app.fetch)";

/** Records whether each paid request got its response. For node:http and Express, before the payment middleware. */
export function traceMiddleware<Request extends NodeRequest>(options?: CaptureOptions<Request>): TraceMiddleware {
  const destination = isDisabled() ? undefined : Destination.checked(options, "server");
  const sales = destination && new Sales(destination);
  return (request, response, next) => {
    // Hono and Koa pass their `next` second, and answer 500 unless it is called.
    if (typeof response === "function") {
      destination?.report(new TraceError("invalid_option", WRONG_FRAMEWORK));
      return (response as () => void)();
    }
    if (sales) destination.guard("request", () => watchRequest(destination, sales, request, response));
    return next?.();
  };
}

function watchRequest(destination: Destination, sales: Sales, incoming: NodeRequest, response: NodeResponse): void {
  const path = incoming.originalUrl ?? incoming.url;
  const place = `${incoming.headers.host} ${path}`;
  const request: IncomingRequest = { method: incoming.method, path, place, forUser: () => incoming };
  const signed = paymentIn((name) => incoming.headers[name]);
  const sale = signed && sales.begin(signed, request);
  const refusal = copyRefusal(destination, response);
  const header = headerReader(response);

  onceEnded(incoming, response, (wasSent) =>
    destination.guard("response", () => {
      const { statusCode: status } = response;
      if (sale) {
        const refused = status === 402 ? { ...refusal(), ...offerIn(header) } : undefined;
        sale.replied({ status, settlement: settlementIn(header), refusal: refused });
        sale.ended(wasSent ? undefined : "connection_lost");
      } else if (status === 402) {
        sales.challenged(request);
        sales.offered(request, offerIn(header) ?? refusal());
      }
    }),
  );
}

/** Protocol v1 has its offer, and its reason for refusing a payment, only in the body of a 402. */
function copyRefusal(destination: Destination, response: NodeResponse): () => Loose | undefined {
  let copy: BodyCopy | undefined;
  const attachment = new Attachment(response as unknown as Loose, destination);
  for (const method of ["write", "end"]) {
    attachment.method(method, (chunk) => {
      if (response.statusCode !== 402) return undefined;
      copy ??= new BodyCopy(LARGEST_REFUSAL_BYTES);
      copy.add(chunk);
      return undefined;
    });
  }
  return () => objectIn(copy?.bytes());
}

/** Node keeps the headers that were given only to `writeHead` nowhere but in the text that it sent. */
function headerReader(response: NodeResponse): HeaderReader {
  const sent = (): string => String((response as { _header?: unknown })._header);
  return (name) => response.getHeader(name) ?? new RegExp(`^${name}: (.*)$`, "im").exec(sent())?.[1];
}

export function onceEnded({ socket }: NodeRequest, response: NodeResponse, tell: (wasSent: boolean) => void): void {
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
