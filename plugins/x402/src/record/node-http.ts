import { ClientRequest, type IncomingMessage } from "node:http";
import { brotliDecompressSync, unzipSync } from "node:zlib";
import { BodyCopy, type BodyEnd, LARGEST_REFUSAL_BYTES, objectIn } from "../capture/bodies.js";
import type { Destination } from "../capture/destination.js";
import { Attachment } from "../capture/observe.js";
import { type IncomingResponse, type PaidRequest, PaidRequests } from "../capture/paid-requests.js";
import { LARGEST_HASHED_BYTES, requestHash } from "../wire/request-hash.js";
import type { Loose } from "../wire/values.js";

const LARGEST_UNSIZED_BYTES = 64 * 1024;

type Watcher = (request: ClientRequest, first: unknown, second: unknown) => void;

/** A paid request, while its body is written and its answer awaited. */
interface Sending {
  paid: PaidRequest;
  write(chunk: unknown): void;
  end(): void;
}

/** Records the payments in every request of node:http and node:https, and so of axios, got and node-fetch. */
export function watchNodeHttp(destination: Destination): void {
  const requests = new PaidRequests(destination);
  /** Null for a request that has no payment, or has had its answer. */
  const sendings = new WeakMap<ClientRequest, Sending | null>();

  function sendingOf(request: ClientRequest): Sending | null {
    if (!sendings.has(request)) sendings.set(request, begin(requests, request));
    return sendings.get(request) ?? null;
  }

  function emitted(request: ClientRequest, event: unknown, value: unknown): void {
    if (event !== "response" && event !== "error") return;
    const sending = sendingOf(request);
    sendings.set(request, null);
    sending?.end();
    if (event === "error") sending?.paid.failed(value);
    else if (sending) sending.paid.responded(describeResponse(destination, value as IncomingMessage));
    else requests.unpaid(() => urlOf(request), describeResponse(destination, value as IncomingMessage));
  }

  // On the prototype, since a listener would change what Node does with an unheard error or response.
  const watchers: Record<string, Watcher> = {
    write: (request, chunk) => sendingOf(request)?.write(chunk),
    end(request, chunk) {
      sendingOf(request)?.write(chunk);
      sendingOf(request)?.end();
    },
    emit: emitted,
  };
  const prototype = ClientRequest.prototype as unknown as Record<string, (...args: unknown[]) => unknown>;
  for (const [name, watch] of Object.entries(watchers)) {
    const inherited = Object.getPrototypeOf(prototype) as typeof prototype;
    prototype[name] = function (this: ClientRequest, ...args: unknown[]): unknown {
      destination.guard(name, () => watch(this, args[0], args[1]));
      return inherited[name]?.apply(this, args);
    };
  }
}

function begin(requests: PaidRequests, request: ClientRequest): Sending | null {
  const header = (name: string): unknown => request.getHeader(name);
  const { method } = request;
  // A body of unknown length may be a stream, of which little is ever copied.
  const body = new BodyCopy(header("content-length") ? LARGEST_HASHED_BYTES : LARGEST_UNSIZED_BYTES);
  let finish: (hash: string | undefined) => void = () => {};
  const hash = new Promise<string | undefined>((resolve) => {
    finish = resolve;
  });
  const paid = requests.begin(header, () => ({
    method,
    url: urlOf(request),
    hash: () => hash,
    forUser: () => request,
  }));
  if (!paid) return null;
  let hasEnded = false;
  return {
    paid,
    write: (chunk) => void (hasEnded || body.add(chunk)),
    end() {
      if (hasEnded) return;
      hasEnded = true;
      const bytes = body.bytes();
      finish(bytes && requestHash(method, urlOf(request), bytes, String(header("content-type") ?? "")));
    },
  };
}

function urlOf(request: ClientRequest): string {
  // A request through a proxy has the whole URL for its path.
  return request.path.startsWith("/")
    ? `${request.protocol}//${request.getHeader("host") ?? request.host}${request.path}`
    : request.path;
}

function describeResponse(destination: Destination, response: IncomingMessage): IncomingResponse {
  function watchBody(tell: BodyEnd, copy?: BodyCopy): void {
    // The parser pushes the body however it is read.
    new Attachment(response as unknown as Loose, destination).method("push", (chunk) => {
      if (chunk === null && response.complete) tell();
      else copy?.add(chunk);
      return undefined;
    });
    response.prependOnceListener("close", () => {
      // With no error, it is the program that threw the rest away.
      if (!response.complete && (response.errored || copy)) tell({ error: response.errored });
    });
  }

  return {
    status: response.statusCode ?? 0,
    header: (name) => response.headers[name.toLowerCase()],
    refusal() {
      const copy = new BodyCopy(LARGEST_REFUSAL_BYTES);
      return new Promise((resolve) => watchBody(() => resolve(objectIn(decoded(copy.bytes(), response))), copy));
    },
    onBodyEnd: watchBody,
  };
}

function decoded(bytes: Uint8Array | undefined, { headers }: IncomingMessage): Uint8Array | undefined {
  const encoding = headers["content-encoding"];
  if (!bytes || !encoding || encoding === "identity") return bytes;
  try {
    return (encoding === "br" ? brotliDecompressSync : unzipSync)(bytes, { maxOutputLength: LARGEST_REFUSAL_BYTES });
  } catch {
    return undefined;
  }
}
