import { digest } from "../wire/digest.js";
import type { Payment } from "../wire/payment.js";
import type { Requirements } from "../wire/terms.js";
import { Recent } from "./recent.js";

const RETRY_WINDOW_MS = 15 * 60_000;
const MOST_GOODS_REMEMBERED = 1024;
const MOST_RETRIES_AWAITED = 256;

export interface Purchase {
  id: string;
  /** Equal for payments that buy the same thing. */
  goods: string;
  /** False when the URL is not known, so that the next payment to this seller could be for anything. */
  isNamed: boolean;
}

/**
 * Tells a retry from a repeat. A payment continues a purchase only if the last one for the same goods ended without
 * them, so an agent that buys one URL again and again makes a new purchase each time.
 */
export class Purchases {
  /** For each of the goods, the purchases that await a retry and when each began to. */
  readonly #unfinished = new Recent<Map<string, number>>(MOST_GOODS_REMEMBERED);

  begin(paymentId: string, { payer, identifier }: Payment, url: unknown, { pay_to }: Requirements): Purchase {
    // Price and network are left out: a retry may take another option, or meet a new price.
    const isNamed = typeof url === "string";
    const goods = `${payer} ${pay_to} ${isNamed ? url : ""}`;
    const id = identifier ? digest(`purchase ${payer} ${pay_to} ${identifier}`) : this.#takeUnfinished(goods);
    return { id: id ?? paymentId, goods, isNamed };
  }

  awaitRetry({ id, goods }: Purchase): void {
    const waiting = this.#unfinished.get(goods) ?? new Map<string, number>();
    waiting.set(id, Date.now());
    if (waiting.size > MOST_RETRIES_AWAITED) waiting.delete(waiting.keys().next().value as string);
    this.#unfinished.set(goods, waiting);
  }

  finish({ id, goods }: Purchase): void {
    this.#unfinished.get(goods)?.delete(id);
  }

  #takeUnfinished(goods: string): string | undefined {
    const waiting = this.#unfinished.get(goods);
    for (const [id, since] of waiting ?? []) {
      waiting?.delete(id);
      if (Date.now() - since <= RETRY_WINDOW_MS) return id;
    }
    return undefined;
  }
}
