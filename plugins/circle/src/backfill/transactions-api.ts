import { setTimeout } from "node:timers/promises";
import { codeOf, isRecord, parseExactJson, payloadReader } from "@haia-trace/core/adapter";
import { apiHeaders, checkedBaseUrl } from "../api-access.js";
import type { NormalizedEvent } from "../normalize/notification.js";
import { fetchedTransactionEvent } from "../normalize/transaction.js";
import { NotChecked } from "./not-checked.js";

const PAGE_SIZE = "50";
const ATTEMPTS = 4;
const TIMEOUT_MS = 15_000;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;
/** After this many questions in a row get no answer, the rest are not asked. */
const MOST_FAILURES = 3;
const MALFORMED = "Circle's API gave a malformed reply";

/** Reads wallets' transactions from Circle's API. Every fault is a `NotChecked`. */
export class TransactionsApi {
  readonly #url: string;
  readonly #headers: Record<string, string>;
  #failures = 0;
  #givenUp: NotChecked | undefined;

  constructor(baseUrl: string, apiKey: string) {
    this.#url = `${checkedBaseUrl(baseUrl)}/v1/w3s/transactions`;
    this.#headers = apiHeaders(apiKey);
  }

  async transaction(id: string): Promise<NormalizedEvent> {
    const event = eventOf(await this.#get(`/${encodeURIComponent(id)}`, "data.transaction"));
    if (event.payload.id !== id) throw new NotChecked("Circle's API answered about another transaction");
    return event;
  }

  /** The transactions created since then, a page at a time. */
  async *pagesSince(from: string): AsyncGenerator<NormalizedEvent[], void> {
    const query = new URLSearchParams({ from, pageSize: PAGE_SIZE });
    const cursors = new Set<string>();
    for (;;) {
      const listed = await this.#get(`?${query}`, "data.transactions");
      if (!Array.isArray(listed)) throw new NotChecked(MALFORMED);
      const page = listed.map(eventOf);
      // Circle may cap a page below the size that was asked for, so only an empty one is the end.
      const last = page.at(-1)?.payload.id as string | undefined;
      if (last === undefined) return;
      if (cursors.has(last)) throw new NotChecked("Circle's API gave the same page twice");
      cursors.add(last);
      yield page;
      query.set("pageAfter", last);
    }
  }

  async #get(path: string, field: string): Promise<unknown> {
    if (this.#givenUp) throw this.#givenUp;
    const { status, body, trouble } = await this.#askPatiently(path);
    const isRefused = status === 401 || status === 403;
    if (trouble || isRefused) {
      const fault = new NotChecked(trouble ?? `Circle's API answered ${status}: check CIRCLE_API_KEY`);
      if (isRefused || ++this.#failures >= MOST_FAILURES) this.#givenUp = fault;
      throw fault;
    }
    this.#failures = 0;
    if (status === 404) throw new NotChecked("Circle's API does not know it: the key may be for another account");
    if (status !== 200) throw new NotChecked(`Circle's API answered ${status}`);
    try {
      return payloadReader(field)(parseExactJson(body));
    } catch {
      throw new NotChecked(MALFORMED);
    }
  }

  async #askPatiently(path: string): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      const reply = await this.#ask(path);
      if (!reply.trouble || attempt === ATTEMPTS) return reply;
      await setTimeout(Math.min(reply.waitMs ?? FIRST_WAIT_MS * 2 ** (attempt - 1), LONGEST_WAIT_MS));
    }
  }

  async #ask(path: string): Promise<Reply> {
    try {
      // A redirect is not followed, since the key would go with it.
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const response = await fetch(this.#url + path, { headers: this.#headers, redirect: "manual", signal });
      const { status, headers } = response;
      const body = await response.text();
      if (status !== 429 && status < 500) return { status, body };
      const seconds = Number.parseInt(headers.get("retry-after") ?? "", 10);
      const waitMs = seconds >= 0 ? seconds * 1000 : undefined;
      return { status, body, trouble: `Circle's API kept answering ${status}`, waitMs };
    } catch (error) {
      const cause = codeOf((error as Error).cause) ?? (error as Error).name;
      return { status: 0, body: "", trouble: `Circle's API cannot be reached (${cause})` };
    }
  }
}

interface Reply {
  status: number;
  body: string;
  /** Set if asking again may help. */
  trouble?: string;
  waitMs?: number;
}

function eventOf(transaction: unknown): NormalizedEvent {
  const event = isRecord(transaction) ? fetchedTransactionEvent(transaction) : undefined;
  if (!event) throw new NotChecked(MALFORMED);
  return event;
}
