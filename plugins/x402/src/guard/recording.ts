import type { BookWriter } from "@haia-trace/book";
import { createRecorder, type TraceEvent } from "@haia-trace/core";
import { Buyer, type SignedPayment } from "../capture/buyer.js";
import { ADAPTER, Destination } from "../capture/destination.js";
import type { Labels } from "../capture/options.js";
import { type OutgoingRequest, type PaidRequest, PaidRequests } from "../capture/paid-requests.js";
import { chosenOption, resourceIn } from "../wire/terms.js";
import { asText, type Loose, loose } from "../wire/values.js";

/** The run of everything that this process's guards record. It is in the book, and in no file. */
const RUN = `guard-${Date.now()}`;

export async function appendToRun(writer: Pick<BookWriter, "append">, events: readonly TraceEvent[]): Promise<void> {
  const [rejection] = (await writer.append(RUN, events)).rejections;
  if (rejection) throw new Error(`it refused an event: ${rejection.message}`);
}

/** Capture's own events for one payment, kept until the guard commits them. */
export class Recording {
  readonly #events: TraceEvent[] = [];
  readonly #destination: Destination;
  #committed = 0;

  constructor({ tags, purchase_id }: Labels, onError: (error: unknown) => void) {
    const writer = { write: (event: TraceEvent): boolean => this.#events.push(event) > 0, close(): void {} };
    this.#destination = new Destination({ writer, onError, tags, purchase: purchase_id }, "client");
  }

  get events(): readonly TraceEvent[] {
    return this.#events;
  }

  /** Undefined if what the client made is no payment. */
  signed(
    signed: Loose,
    signing: { offer: Loose; option: Loose; startedAt: string },
    request: OutgoingRequest,
  ): { payment: SignedPayment; wire: PaidRequest } | undefined {
    const shown = withTrueHost(signed, signing.offer, request.url);
    const payment = new Buyer(this.#destination).signed(shown, signing);
    const wire = payment && new PaidRequests(this.#destination).beginWith(shown, request);
    return payment && wire && { payment, wire };
  }

  refused(error: unknown, offer: Loose): void {
    new Buyer(this.#destination).refused(error, { offer });
  }

  permitted(operation: string, { id, amount }: { id: string; amount: string }): void {
    this.#destination.record("x402.payment.permitted", operation, { permit: { id, amount } });
  }

  /** Appends what is new. Call what it gives once the transaction has committed. */
  async append(writer: BookWriter): Promise<() => void> {
    const count = this.#events.length;
    await appendToRun(writer, this.#events.slice(this.#committed, count));
    return () => {
      this.#committed = count;
    };
  }
}

/** The process's tags with these on top, as a payment's events will have them. */
export function withProcessTags(tags: Record<string, string>): Record<string, string> {
  const { payload } = createRecorder({ adapter: ADAPTER, onError() {} }).event({
    event_type: "-",
    context_id: "-",
    payload: { tags },
  });
  return payload.tags as Record<string, string>;
}

/** A seller names its own resource, and with a new host each time it would slip past a budget by host. */
function withTrueHost(signed: Loose, offer: Loose, url: string): Loose {
  const resource = resourceIn(signed.resource ? signed : offer, chosenOption(signed, offer));
  const claimed = asText(resource.url);
  const isTrue = claimed.toLowerCase().startsWith(`${new URL(url).origin}/`);
  return isTrue ? signed : { ...signed, resource: { ...loose(resource), url } };
}
