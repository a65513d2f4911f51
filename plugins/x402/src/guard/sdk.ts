import { hasMethod } from "../capture/observe.js";
import { safeError } from "../wire/redact.js";
import { type Loose, loose, offerIn, settlementIn } from "../wire/values.js";
import { invalidOption } from "./error.js";

/** An `x402Client`, or an `x402HTTPClient` around one. */
export interface PaymentClient {
  createPaymentPayload(offer: never): Promise<unknown>;
}

interface Extension {
  key: string;
  transportHooks?: { http?: { onPaymentRequired?(declared: unknown, context: Loose): Promise<Loose | undefined> } };
}

interface CoreClient {
  createPaymentPayload(offer: Loose): Promise<Loose>;
  onBeforePaymentCreation(hook: (context: Loose) => Promise<void>): unknown;
  handlePaymentResponse?(context: Loose): Promise<unknown>;
  getExtensions?(): Extension[];
}

interface HttpClient {
  handlePaymentRequired(offer: Loose, url: string): Promise<Loose | null>;
  processPaymentResult(signed: Loose, header: (name: string) => string | null, status: number): Promise<unknown>;
}

type Gate = (option: Loose) => Promise<void>;

/** By the offer that is being paid, so that the client's other users are not affected. */
const gates = new WeakMap<Loose, Gate>();
const gated = new WeakSet<CoreClient>();

/** The user's client, with its schemes, policies and hooks. The SDK itself is not imported, so any version of it serves. */
export class Sdk {
  readonly #client: CoreClient;
  readonly #http: HttpClient | undefined;

  constructor(given: PaymentClient) {
    this.#http = hasMethod(given, "processPaymentResult") ? (given as unknown as HttpClient) : undefined;
    this.#client = (this.#http ? loose(given).client : given) as CoreClient;
    if (!hasMethod(this.#client, "createPaymentPayload") || !hasMethod(this.#client, "onBeforePaymentCreation")) {
      throw invalidOption("it needs an x402Client, as in guardFetch(fetch, client, { book })");
    }
    if (gated.has(this.#client)) return;
    gated.add(this.#client);
    this.#client.onBeforePaymentCreation(async ({ paymentRequired, selectedRequirements }) => {
      await gates.get(loose(paymentRequired))?.(loose(selectedRequirements));
    });
  }

  /** Headers with which a hook hopes to be served without paying, as after signing in. */
  async headersInsteadOfPaying(offer: Loose, requestUrl: string): Promise<Loose | undefined> {
    if (this.#http) return (await this.#http.handlePaymentRequired(offer, requestUrl)) ?? undefined;
    for (const { key, transportHooks } of this.#client.getExtensions?.() ?? []) {
      const declared = loose(offer.extensions)[key];
      if (declared === undefined) continue;
      const result = await transportHooks?.http?.onPaymentRequired?.(declared, { paymentRequired: offer, requestUrl });
      if (result?.headers) return loose(result.headers);
    }
    return undefined;
  }

  /** The gate is given the option that the client chose. If it throws, nothing is signed. */
  sign(offer: Loose, gate: Gate): Promise<Loose> {
    gates.set(offer, gate);
    return this.#client.createPaymentPayload(offer);
  }

  /** Runs the client's response hooks. One that says `recovered` asks for a second payment, which it does not get. */
  async tell(signed: Loose, { headers, status }: Response): Promise<void> {
    const header = (name: string): string | null => headers.get(name);
    try {
      if (this.#http) await this.#http.processPaymentResult(signed, header, status);
      else if (signed.accepted) {
        const settleResponse = settlementIn(header);
        const paymentRequired = !settleResponse && status === 402 ? offerIn(header) : undefined;
        const context = { paymentPayload: signed, requirements: signed.accepted, settleResponse, paymentRequired };
        await this.#client.handlePaymentResponse?.(context);
      }
    } catch (error) {
      throw new Error(`a payment response hook failed: ${safeError(error)?.message}`);
    }
  }
}

export function paymentHeaders(signed: Loose): Record<string, string> {
  return {
    [signed.x402Version === 1 ? "X-PAYMENT" : "PAYMENT-SIGNATURE"]: Buffer.from(JSON.stringify(signed)).toString(
      "base64",
    ),
    "Access-Control-Expose-Headers": "PAYMENT-RESPONSE,X-PAYMENT-RESPONSE",
  };
}
