import { refusalIn } from "../capture/bodies.js";
import { type Labels, labelsFor } from "../capture/options.js";
import { requestHash } from "../wire/request-hash.js";
import { optionsIn } from "../wire/terms.js";
import { type Loose, offerIn, paymentIn } from "../wire/values.js";
import { GuardError, invalidOption } from "./error.js";
import type { PurchaseInit, Settings } from "./options.js";
import { type Purchase, purchaseOf } from "./purchase.js";
import { withProcessTags } from "./recording.js";

export type Fetch = (input: Request, init?: RequestInit) => Promise<Response>;

/** One call of a guarded fetch: a request that can be sent more than once, and the user's words about it. */
export class Order {
  readonly calledAt: number = Date.now();
  readonly request: Request;
  readonly labels: Labels;
  /** The caller's own. One that follows it through a copy of the request can be collected before it fires. */
  readonly signal: AbortSignal | undefined;
  readonly #fetch: Fetch;
  readonly #spare: Request;
  #body: Uint8Array | undefined;

  constructor(fetch: Fetch, settings: Settings, input: string | URL | Request, given: PurchaseInit | undefined) {
    const { purchase, tags, ...init } = given ?? {};
    this.request = new Request(input, init);
    if (paymentIn((name) => this.request.headers.get(name))) {
      throw invalidOption("the request already holds a payment, so another wrapper is paying around it");
    }
    this.signal = init.signal ?? (input instanceof Request ? input.signal : undefined);
    this.#fetch = fetch;
    this.#spare = this.request.clone();

    const { url, method, headers } = this.request;
    const forUser = (): Request => new Request(url, { method, headers });
    // A name that could not be read would leave the purchase free to be paid again.
    const refuse = (error: unknown): never => {
      throw invalidOption((error as Error).message);
    };
    const [shared, own] = [labelsFor(settings, forUser, refuse), labelsFor({ purchase, tags }, forUser, refuse)];
    this.labels = { purchase_id: own.purchase_id ?? shared.purchase_id, tags: { ...shared.tags, ...own.tags } };
  }

  get tags(): Record<string, string> {
    return withProcessTags(this.labels.tags ?? {});
  }

  /** A seller may do the work of any other request twice. */
  get isRepeatable(): boolean {
    return this.labels.purchase_id !== undefined || ["GET", "HEAD"].includes(this.request.method);
  }

  sendUnpaid(): Promise<Response> {
    return this.#fetch(this.request, { signal: this.signal });
  }

  /** Reads the whole body, so that the request can be told from others and sent again. */
  async identify(): Promise<{ purchase: Purchase; hash: string }> {
    const { method, url, headers } = this.request;
    if (this.#spare.body) this.#body = new Uint8Array(await this.#spare.arrayBuffer());
    const hash = requestHash(method, url, this.#body, headers.get("content-type") ?? "");
    return { purchase: purchaseOf(this.labels.purchase_id, hash), hash };
  }

  /** Only after `identify`. */
  sendWith(added: Loose, signal: AbortSignal | undefined = this.signal): Promise<Response> {
    const headers = new Headers(this.request.headers);
    for (const [name, value] of Object.entries(added)) headers.set(name, String(value));
    // A Blob, since Node cannot send an array's bytes a second time after a redirect.
    const body = this.#body && new Blob([this.#body as Uint8Array<ArrayBuffer>]);
    const { referrer, referrerPolicy } = this.request;
    return this.#fetch(new Request(this.request, { headers, body, referrer, referrerPolicy }), { signal });
  }
}

/** The terms in a 402. Protocol v1 has them in the body. */
export async function offerOf(response: Response): Promise<Loose> {
  const offer = offerIn((name) => response.headers.get(name)) ?? (await refusalIn(response));
  if (!offer?.x402Version || optionsIn(offer).length === 0) {
    throw new GuardError("invalid_offer", "The seller answered 402 with no x402 terms, so nothing was paid.", {
      response,
    });
  }
  discard(response);
  return offer;
}

/** Frees the connection of an answer that nobody will read. */
export function discard(response: Response | undefined): void {
  response?.body?.cancel().catch(() => {});
}
