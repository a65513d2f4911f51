import { TraceError } from "@haia-trace/core";
import { type McpReply, paymentInCall, replyIn } from "../wire/mcp.js";
import { hashOfPlainRequest } from "../wire/request-hash.js";
import { resourceIn } from "../wire/terms.js";
import { asText, type Loose, loose, paymentIn } from "../wire/values.js";
import { Destination, isDisabled } from "./destination.js";
import { Attachment, hasMethod, type Outcome, observed } from "./observe.js";
import type { CaptureOptions } from "./options.js";
import { type PaidRequest, PaidRequests } from "./paid-requests.js";
import { MOST_IN_FLIGHT, Recent } from "./recent.js";
import { type IncomingRequest, type Sale, Sales } from "./sales.js";

/** A JSON-RPC request, as `tags` and `purchase` functions are given it. */
export interface McpRequest {
  method: string;
  params?: { name?: string; arguments?: Record<string, unknown>; _meta?: Record<string, unknown> };
}

const traced = new WeakSet<object>();

/** Records x402 over MCP, as a buyer or a seller, and returns the transport. Call it before `connect`. */
export function traceTransport<Transport extends object>(
  transport: Transport,
  options?: CaptureOptions<McpRequest>,
): Transport {
  if (isDisabled() || traced.has(transport)) return transport;
  const buyer = Destination.checked(options, "client");
  if (hasMethod(transport, "send")) {
    traced.add(transport);
    buyer.guard("traceTransport", () => attach(transport as Loose, buyer, new Destination(options, "server")));
  } else {
    buyer.report(new TraceError("invalid_option", "traceTransport() is recording nothing: pass it an MCP transport"));
  }
  return transport;
}

function attach(transport: Loose, buyer: Destination, seller: Destination): void {
  const [made, taken] = [new CallsMade(buyer), new CallsTaken(seller)];
  // `connect` keeps an earlier callback and calls it from its own, so one message can be seen twice.
  const seen = new WeakSet<Loose>();

  function received(value: unknown, extra: unknown): undefined {
    const message = loose(value);
    if (seen.has(message)) return;
    seen.add(message);
    if (message.method === undefined) made.answered(message);
    else taken.received(message, loose(loose(loose(extra).requestInfo).headers));
  }

  function closed(): undefined {
    made.closed();
    taken.closed();
  }

  function watchCallbacks(): undefined {
    for (const [name, observer] of Object.entries({ onmessage: received, onclose: closed })) {
      if (hasMethod(transport, name)) transport[name] = observed(transport[name] as () => void, name, buyer, observer);
    }
  }

  const attachment = new Attachment(transport, buyer);
  attachment.method("send", (message) =>
    loose(message).method === undefined ? taken.answering(loose(message)) : made.sending(loose(message)),
  );
  // `connect` sets the callbacks and then starts the transport.
  attachment.method("start", watchCallbacks);
  watchCallbacks();
}

function placeOf({ method, params }: Loose): string {
  const { name, uri } = loose(params);
  return asText(name ?? uri ?? method);
}

function canceledId({ method, params }: Loose): unknown {
  return method === "notifications/cancelled" ? loose(params).requestId : undefined;
}

/** Requests that await their answer. The ids 1 and "1" differ. */
class Pending<Call> {
  readonly #paid = new Map<unknown, Call>();
  readonly #unpaid = new Recent<Loose>(MOST_IN_FLIGHT);

  add({ id, method, params }: Loose, paid: Call | undefined): void {
    const { name, uri } = loose(params);
    if (paid) this.#paid.set(id, paid);
    else this.#unpaid.set(JSON.stringify(id), { method, params: { name, uri } });
  }

  take(id: unknown): { paid?: Call; unpaid?: Loose } {
    const found = { paid: this.#paid.get(id), unpaid: this.#unpaid.get(JSON.stringify(id)) };
    this.#paid.delete(id);
    this.#unpaid.delete(JSON.stringify(id));
    return found;
  }

  takeAllPaid(): Call[] {
    const calls = [...this.#paid.values()];
    this.#paid.clear();
    return calls;
  }
}

/** The buyer's side. */
class CallsMade {
  readonly #requests: PaidRequests;
  readonly #pending = new Pending<PaidRequest>();

  constructor(destination: Destination) {
    this.#requests = new PaidRequests(destination);
  }

  sending(message: Loose): Outcome | undefined {
    if (message.id === undefined) {
      this.#pending.take(canceledId(message)).paid?.failed("the call was canceled or timed out");
      return undefined;
    }
    const signed = paymentInCall(message);
    const paid = signed && this.#begin(signed, message);
    this.#pending.add(message, paid);
    return paid && { rejected: (error) => this.#pending.take(message.id).paid?.failed(error) };
  }

  answered(message: Loose): void {
    const { paid, unpaid } = this.#pending.take(message.id);
    const { isError, settlement, offer } = replyIn(message);
    if (unpaid) this.#requests.offered(placeOf(unpaid), offer);
    const error = isError && !offer ? "the tool answered with an error" : undefined;
    paid?.answered({ settlement, rejection: offer, error, delivery: isError ? "failed" : "begun" }, (tell) => tell());
  }

  closed(): void {
    for (const paid of this.#pending.takeAllPaid()) paid.failed("the connection closed");
  }

  #begin(signed: Loose, message: Loose): PaidRequest | undefined {
    const [method, url, option] = [asText(message.method), placeOf(message), loose(signed.accepted)];
    // A transport has no URL, and two servers may each have a tool of one name.
    const target = JSON.stringify([option.payTo, resourceIn(signed, option).url, url]).replaceAll("#", "%23");
    const hash = (): string | undefined =>
      hashOfPlainRequest(method, target, JSON.stringify(loose(message.params).arguments));
    return this.#requests.beginWith(signed, { method, url, hash, forUser: () => message });
  }
}

/** The seller's side. */
class CallsTaken {
  readonly #sales: Sales;
  readonly #pending = new Pending<Sale>();

  constructor(destination: Destination) {
    this.#sales = new Sales(destination);
  }

  received(message: Loose, headers: Loose): void {
    if (message.id === undefined) {
      this.#pending.take(canceledId(message)).paid?.ended("connection_lost");
      return;
    }
    const signed = paymentInCall(message) ?? paymentIn((name) => headers[name]);
    this.#pending.add(message, signed && this.#sales.begin(signed, describeCall(message)));
  }

  answering(message: Loose): Outcome | undefined {
    const { paid, unpaid } = this.#pending.take(message.id);
    const { isError, settlement, offer }: McpReply = replyIn(message);
    if (unpaid && offer) {
      this.#sales.challenged(describeCall(unpaid));
      this.#sales.offered(describeCall(unpaid), offer);
    }
    paid?.replied({ isError, settlement, refusal: offer });
    return paid && { resolved: () => paid.ended(), rejected: () => paid.ended("connection_lost") };
  }

  closed(): void {
    for (const sale of this.#pending.takeAllPaid()) sale.ended("connection_lost");
  }
}

function describeCall(message: Loose): IncomingRequest {
  const place = placeOf(message);
  return { method: message.method, path: place, place, forUser: () => message };
}
