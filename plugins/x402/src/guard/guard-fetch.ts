import type { BookWriter } from "@haia-trace/book";
import { isErrorStatus } from "../wire/results.js";
import type { Loose } from "../wire/values.js";
import { Admission } from "./admission.js";
import { asCaller } from "./callers.js";
import { announceBudgets } from "./controls.js";
import { type GuardedPayment, invalidOption } from "./error.js";
import { takeInNews } from "./folder-news.js";
import { marginsIn, noteMargin } from "./margins.js";
import { type GuardOptions, type PurchaseInit, type Settings, settingsOf } from "./options.js";
import { discard, type Fetch, Order, offerOf } from "./order.js";
import {
  keepNote,
  lifetimeIn,
  noteOf,
  type Purchase,
  publicOf,
  purchaseOf,
  type Standing,
  standingsOf,
  verdictError,
} from "./purchase.js";
import { type PaymentClient, Sdk } from "./sdk.js";
import { type Reply, sendPayment } from "./sending.js";
import { type StoredPayment, signAndStore } from "./signing.js";
import { askChain } from "./witness.js";

export interface GuardedFetch {
  (input: string | URL | Request, init?: PurchaseInit): Promise<Response>;
  /** Asks the chain about a purchase, by its name or a payment's id. Undefined if the book has no payment for it. */
  outcome(purchase: string | number): Promise<GuardedPayment | undefined>;
}

/** A caller who has given up still wants to know whether it paid, but not to wait long. */
const INQUIRY_AFTER_ABORT_MS = 2000;
const MARGINS_BETWEEN_INQUIRIES = 100;

/** A fetch that pays for x402 resources at most once each, within budgets, and only after the book has the payment. */
export function guardFetch(fetch: Fetch, client: PaymentClient, options: GuardOptions): GuardedFetch {
  if (typeof fetch !== "function") throw invalidOption("it needs a fetch, as in guardFetch(fetch, client, { book })");
  const settings = settingsOf(options);
  const sdk = new Sdk(client);
  // Only for `guard status`. If the book cannot be written, the first payment says so.
  if (settings.budgets.length > 0)
    settings.book.write((writer) => announceBudgets(writer, settings.budgets)).catch(() => {});

  async function pay(input: string | URL | Request, init?: PurchaseInit): Promise<Response> {
    const order = new Order(fetch, settings, input, init);
    const challenge = await order.sendUnpaid();
    if (challenge.status !== 402) return challenge;
    const offer = await offerOf(challenge);
    const identity = await order.identify();

    const headers = await sdk.headersInsteadOfPaying(offer, challenge.url || order.request.url);
    const unpaid = headers && (await order.sendWith(headers));
    if (unpaid && unpaid.status !== 402) return unpaid;
    discard(unpaid);
    return buy(settings, sdk, order, offer, identity);
  }
  return Object.assign(pay, { outcome: (purchase: string | number) => outcomeOf(settings, String(purchase)) });
}

function buy(
  settings: Settings,
  sdk: Sdk,
  order: Order,
  offer: Loose,
  { purchase, hash }: { purchase: Purchase; hash: string },
): Promise<Response> {
  return asCaller(async (stamp) => {
    const admission = new Admission(settings, order, purchase, stamp);
    const stored = await signAndStore({ settings, sdk, order, admission, offer, hash }).finally(() =>
      admission.release(),
    );
    const { signed, payment, wire, recording, charge } = stored;
    const lifetime = lifetimeIn(recording.events, charge.at);

    let isCut = false;
    const reply = await sendPayment({
      ...{ order, signed, wire, kind: payment.kind, endsAt: lifetime.endsAt, timeoutMs: settings.timeoutMs },
      onLateEnd(cut) {
        isCut = Boolean(cut);
        void storeAnswer(settings, purchase, stored, !cut);
      },
    });
    const { response, failure } = reply;
    await storeAnswer(settings, purchase, stored, !failure && !isCut && !isErrorStatus(response?.status));
    if (response) await sdk.tell(signed, response).catch(settings.report);
    if (response && !failure) return response;
    throw await explain(
      settings,
      order,
      purchase,
      { id: stored.operation, state: "unknown", verified: false, ...lifetime },
      reply,
    );
  });
}

/** It never throws: goods that are paid for must reach the program, and a payment with no stored answer stays unknown. */
async function storeAnswer(
  settings: Settings,
  purchase: Purchase,
  stored: StoredPayment,
  isServed: boolean,
): Promise<void> {
  const { book, budgets, rpc, report } = settings;
  const { operation, recording, charge, isExact } = stored;
  const now = Date.now();
  let margins = 0;
  async function store(writer: BookWriter): Promise<() => void> {
    const committed = await recording.append(writer);
    const { caller, ...note } = await noteOf(writer, purchase);
    if (note.operation === operation)
      await keepNote(writer, purchase, { ...note, servedAt: isServed ? (note.servedAt ?? now) : undefined });
    if (!isExact && budgets.length > 0 && rpc.length > 0) margins = await noteMargin(writer, operation, charge);
    return committed;
  }
  try {
    (await book.write(store))();
    if (margins === 0 || margins % MARGINS_BETWEEN_INQUIRIES !== 0) return;
    const newest = (await book.read(marginsIn)).slice(-2 * MARGINS_BETWEEN_INQUIRIES);
    await askChain(
      settings,
      newest.map((margin) => margin.operation),
      INQUIRY_AFTER_ABORT_MS,
    );
  } catch (error) {
    report(error);
  }
}

/** What the chain and the book say of a payment that brought no goods. If the book fails, it is as `sent`. */
async function explain(
  settings: Settings,
  { signal }: Order,
  purchase: Purchase,
  sent: Standing,
  { response, failure }: Reply,
): Promise<Error> {
  const trouble = await askChain(settings, [sent.id], signal?.aborted ? INQUIRY_AFTER_ABORT_MS : undefined);
  const [standing = sent] = await settings.book
    .read((view) => standingsOf(view, { operation: sent.id }))
    .catch(() => []);
  const context = [failure, standing.state === "unknown" && trouble].filter(Boolean).join(" ");
  return verdictError(standing, purchase, context, { response, cause: signal?.reason });
}

async function outcomeOf(settings: Settings, name: string): Promise<GuardedPayment | undefined> {
  const { book, report } = settings;
  const find = (): Promise<Standing[]> =>
    book.read(async (view) => {
      const named = await standingsOf(view, { purchaseId: name });
      return named.length > 0 ? named : standingsOf(view, { operation: name });
    });
  if (name === "") return undefined;
  await takeInNews(book);
  const open = (await find()).filter(({ verified }) => !verified);
  const trouble = await askChain(
    settings,
    open.map(({ id }) => id),
  );
  if (trouble && settings.rpc.length > 0) report(new Error(trouble));
  const [standing] = await find();
  return standing && publicOf(standing, purchaseOf(name, ""));
}
