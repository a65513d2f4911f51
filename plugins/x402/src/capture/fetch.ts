import { TraceError } from "@haia-trace/core";
import { optionsIn } from "../wire/terms.js";
import { type HeaderReader, type Loose, loose, paymentIn, settlementIn } from "../wire/values.js";
import { Buyer, type SignedPayment } from "./buyer.js";
import { answerIn } from "./client-taps.js";
import { type CaptureOptions, Destination, isDisabled } from "./destination.js";
import { type Outcome, observed } from "./observe.js";
import { Recent } from "./recent.js";

const MOST_URLS_REMEMBERED = 1024;
const MOST_OPTIONS_REMEMBERED = 32;
const LARGEST_OFFER_BYTES = 64 * 1024;
const STREAM_CLOSED = Symbol.for("nodejs.webstream.isClosedPromise");

// biome-ignore lint/suspicious/noExplicitAny: any fetch will do, and its own type is handed back.
type AnyFetch = (input: any, init?: any) => Promise<unknown>;

/** Records the payments that pass through a fetch. Use it as the inner one: `wrapFetchWithPayment(traceFetch(fetch))`. */
export function traceFetch<Fetch extends AnyFetch>(fetch: Fetch, options?: CaptureOptions): Fetch {
  if (isDisabled()) return fetch;
  const destination = new Destination(options, "client");
  const buyer = new Buyer(destination);
  const v1Offers = new V1Offers();

  function paid(payment: SignedPayment): Outcome {
    return {
      resolved(value) {
        const { headers, status, body } = value as Response;
        buyer.answered(
          payment,
          "fetch",
          answerIn((name) => headers.get(name), status),
        );
        onBodyError(body, (error) =>
          destination.guard("body", () => buyer.undelivered(payment, "body_cut", { error })),
        );
      },
      rejected: (error) => buyer.answered(payment, "fetch", { error }),
    };
  }

  function unpaid(input: unknown, response: Response): void {
    v1Offers.note(input, response);
    if (!settlementIn((name) => response.headers.get(name))) return;
    const advice = "put it inside, as in wrapFetchWithPayment(traceFetch(fetch), client)";
    destination.report(
      new TraceError("invalid_option", `traceFetch() saw a settlement but not its payment: ${advice}`),
    );
  }

  return observed(fetch, "fetch", destination, (input, init) => {
    const signed = paymentIn(requestHeaders(input, init));
    if (!signed) return { resolved: (response) => unpaid(input, response as Response) };
    const payment = buyer.signed(signed, { offer: signed.accepted ? undefined : v1Offers.for(input) });
    return payment && paid(payment);
  }) as Fetch;
}

function requestHeaders(input: unknown, init: unknown): HeaderReader {
  const given = (loose(init).headers ?? loose(input).headers) as ConstructorParameters<typeof Headers>[0];
  if (!given) return () => undefined;
  const headers = given instanceof Headers ? given : new Headers(given);
  return (name) => headers.get(name);
}

/**
 * Node can watch a stream end without reading, locking or replacing it, so the caller gets the very response that
 * fetch made. Other runtimes have no such means, and there a cut body goes unseen.
 */
function onBodyError(body: unknown, tell: (error: unknown) => void): void {
  if (!body) return;
  // `finished` waits on this promise too, but calls back a tick after the reader, which may have ended the process.
  const closed = (body as Record<symbol, { promise?: Promise<void> } | undefined>)[STREAM_CLOSED]?.promise;
  if (closed) closed.catch(tell);
  else
    globalThis.process
      ?.getBuiltinModule?.("stream")
      .finished(body as NodeJS.ReadableStream, (error) => error && tell(error));
}

/** A v1 payment does not name its asset. The offer does, in the body of the 402 before it. */
class V1Offers {
  readonly #byUrl = new Recent<Loose>(MOST_URLS_REMEMBERED);
  /** Some Node versions cancel a response's body when its clone is collected. */
  readonly #clones = new WeakMap<Response, Response>();

  for(input: unknown): Loose | undefined {
    return this.#byUrl.get(urlOf(input));
  }

  note(input: unknown, response: Response): void {
    const { status, headers } = response;
    if (status !== 402 || headers.has("payment-required") || !headers.get("content-type")?.includes("json")) return;
    const clone = response.clone();
    this.#clones.set(response, clone);
    // The caller meets any fault in this body too, and a payment with no known offer is still recorded.
    this.#read(urlOf(input), clone).catch(() => {});
  }

  async #read(url: string, { body }: Response): Promise<void> {
    const decoder = new TextDecoder();
    let text = "";
    for await (const chunk of body ?? []) {
      text += decoder.decode(chunk, { stream: true });
      if (text.length > LARGEST_OFFER_BYTES) return;
    }
    const offer = loose(JSON.parse(text));
    // Requests for one URL can overlap, so a payment may answer an earlier offer than this one.
    const options = [...optionsIn(offer), ...optionsIn(this.#byUrl.get(url))];
    const distinct = new Map(options.map((option) => [JSON.stringify(option), option]));
    this.#byUrl.set(url, { ...offer, accepts: [...distinct.values()].slice(0, MOST_OPTIONS_REMEMBERED) });
  }
}

function urlOf(input: unknown): string {
  return String(loose(input).url ?? input);
}
