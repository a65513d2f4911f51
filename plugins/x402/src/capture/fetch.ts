import { TraceError } from "@haia-trace/core";
import { hashOfPlainRequest } from "../wire/request-hash.js";
import { type HeaderReader, loose, paymentIn, settlementIn } from "../wire/values.js";
import { hashOfRequest, onStreamEnd, refusalIn } from "./bodies.js";
import { Destination, isDisabled } from "./destination.js";
import { observed } from "./observe.js";
import type { CaptureOptions } from "./options.js";
import { type IncomingResponse, type OutgoingRequest, PaidRequests } from "./paid-requests.js";

// biome-ignore lint/suspicious/noExplicitAny: any fetch will do, and its own type is handed back.
type AnyFetch = (input: any, init?: any) => Promise<unknown>;
type HeadersInit = ConstructorParameters<typeof Headers>[0];

const MISPLACED =
  "traceFetch() saw a settlement but not its payment: put it inside, as in wrapFetchWithPayment(traceFetch(fetch), client)";

/** Records the payments that pass through a fetch. Use it as the inner one: `wrapFetchWithPayment(traceFetch(fetch))`. */
export function traceFetch<Fetch extends AnyFetch>(fetch: Fetch, options?: CaptureOptions<Request>): Fetch {
  return isDisabled() ? fetch : watchFetch(fetch, Destination.checked(options, "client"));
}

export function watchFetch<Fetch extends AnyFetch>(fetch: Fetch, destination: Destination): Fetch {
  const requests = new PaidRequests(destination);

  function unpaid(input: unknown, init: unknown, response: IncomingResponse): void {
    requests.unpaid(() => urlOf(input), response);
    if (!settlementIn(response.header) || paymentIn(requestHeaders(input, init))) return;
    destination.report(new TraceError("invalid_option", MISPLACED));
  }

  return observed(fetch, "fetch", destination, (input, init) => {
    const paid = requests.begin(requestHeaders(input, init), () => describeRequest(input, init));
    if (!paid) return { resolved: (response) => unpaid(input, init, describeResponse(response as Response)) };
    return {
      resolved: (response) => paid.responded(describeResponse(response as Response)),
      rejected: (error) => paid.failed(error),
    };
  }) as Fetch;
}

function headersOf(input: unknown, init: unknown): HeadersInit {
  return (loose(init).headers ?? loose(input).headers) as HeadersInit;
}

function requestHeaders(input: unknown, init: unknown): HeaderReader {
  const given = headersOf(input, init);
  if (!given) return () => undefined;
  const headers = given instanceof Headers ? given : new Headers(given);
  return (name) => headers.get(name);
}

function describeRequest(input: unknown, init: unknown): OutgoingRequest {
  const method = String(loose(init).method ?? loose(input).method ?? "GET");
  const url = urlOf(input);
  const { body } = loose(init);
  return {
    method,
    url,
    hash() {
      if (body instanceof Blob || body instanceof FormData) return hashOfRequest(new Request(url, { method, body }));
      if (!body && loose(input).body) return input instanceof Request ? hashOfRequest(input) : undefined;
      return hashOfPlainRequest(method, url, body);
    },
    // Without its body, which the user's function could otherwise use up.
    forUser: () => new Request(url, { method, headers: headersOf(input, init) }),
  };
}

function describeResponse(response: Response): IncomingResponse {
  return {
    status: response.status,
    header: (name) => response.headers.get(name),
    refusal: () => refusalIn(response),
    onBodyEnd: (tell) => (response.body ? onStreamEnd(response.body, tell) : tell()),
  };
}

function urlOf(input: unknown): string {
  return String(loose(input).url ?? input);
}
