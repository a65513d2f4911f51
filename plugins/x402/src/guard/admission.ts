import type { BookView, BookWriter } from "@haia-trace/book";
import type { PermitGrant, TraceEvent } from "@haia-trace/core";
import { safeError, safeUrl } from "../wire/redact.js";
import { type Budget, type Charge, shareOf } from "./budget.js";
import type { Caller } from "./callers.js";
import { announceBudgets, stopIn, stoppedError } from "./controls.js";
import { addSentence, failClosed, GuardError, type Obstacle } from "./error.js";
import { takeInNews } from "./folder-news.js";
import { type Hold, localHolds, sharedHolds, shareHold } from "./holds.js";
import { withKeptTotals } from "./kept-totals.js";
import { marginsIn } from "./margins.js";
import type { Settings } from "./options.js";
import type { Order } from "./order.js";
import { findObstacle, inFlight, keepNote, noteOf, type Purchase } from "./purchase.js";
import { appendToRun, type Recording } from "./recording.js";
import { assertCovered, findOverrun, SPENT } from "./spending.js";
import { askChain, NO_ENDPOINT } from "./witness.js";

/** The tags of each guard's last permit, which its next is likely to have too. */
const permitTags = new WeakMap<Settings, Record<string, string>>();

/**
 * Decides whether one call may pay. It checks twice: before signing, so that a refusal signs nothing, and again in the
 * transaction that stores the signed payment. Safety rests on the second alone, so no lock is held while a signer works.
 */
export class Admission {
  grant: PermitGrant | undefined;
  readonly #settings: Settings;
  readonly #order: Order;
  readonly #purchase: Purchase;
  readonly #stamp: () => Caller;
  readonly #id: string;
  #attempt: { key: string; isFirstAsk: boolean; isSpent?: boolean } | undefined;

  constructor(settings: Settings, order: Order, purchase: Purchase, stamp: () => Caller) {
    this.#settings = settings;
    this.#order = order;
    this.#purchase = purchase;
    this.#stamp = stamp;
    this.#id = stamp().id;
  }

  /** Throws unless the charge may be signed. */
  async allow(charge: Charge): Promise<void> {
    const { book, budgets, rpc } = this.#settings;
    assertCovered(budgets, charge);
    await takeInNews(book).catch(failClosed);
    // As a writer, to wait for those before it and to find a book that cannot be written. With no change it syncs nothing.
    const hold = (): Promise<Obstacle | undefined> =>
      book.write((writer) => this.#hold(writer, charge)).catch(failClosed);
    let obstacle = await hold();
    if (obstacle?.doubts) {
      const { doubts } = obstacle;
      const trouble =
        rpc.length === 0 ? NO_ENDPOINT : await askChain(this.#settings, await book.read(doubts).catch(failClosed));
      if (rpc.length > 0) obstacle = await hold();
      if (obstacle?.doubts && trouble && obstacle.error.code !== "already_paid") addSentence(obstacle.error, trouble);
    }
    if (obstacle) throw obstacle.error;
    this.#order.signal?.throwIfAborted();
    await this.#askPermit(charge);
  }

  /** Makes the signed payment durable, or throws. Only then may it leave. */
  async commit(charge: Charge, operation: string, recording: Recording, permitEvents: TraceEvent[]): Promise<void> {
    const { book, budgets } = this.#settings;
    const store = async (writer: BookWriter): Promise<() => void> => {
      // A client that is also traced may have had its payment taken in already.
      const isCounted = (await writer.operationIds(operation, 1)).length > 0;
      const due = isCounted ? { ...charge, amount: "0" } : charge;
      const obstacle = await this.#findObstacle(writer, due, budgets, await sharedHolds(writer), operation);
      if (obstacle) throw obstacle.error;
      if (this.#attempt) {
        if ((await noteOf(writer, this.#purchase)).attempt !== this.#attempt.key) throw inFlight();
        await shareHold(writer, this.#id);
      }
      const committed = await recording.append(writer);
      await assertCounted(writer, operation);
      await appendToRun(writer, permitEvents);
      await keepNote(writer, this.#purchase, { operation, caller: this.#stamp() });
      await announceBudgets(writer, budgets);
      localHolds(book).delete(this.#id);
      return committed;
    };
    (await book.write(store).catch(failClosed))();
    this.#attempt = undefined;
  }

  /** Gives back what was set aside for a payment that will not be made. */
  async release(): Promise<void> {
    const { book, report } = this.#settings;
    localHolds(book).delete(this.#id);
    const attempt = this.#attempt;
    if (!attempt) return;
    const giveBack = async (writer: BookWriter): Promise<void> => {
      await shareHold(writer, this.#id);
      const note = await noteOf(writer, this.#purchase);
      if (attempt.isSpent && note.attempt === attempt.key)
        await keepNote(writer, this.#purchase, { ...note, attempt: undefined });
    };
    await book.write(giveBack).catch(report);
  }

  async #hold(writer: BookWriter, offered: Charge): Promise<Obstacle | undefined> {
    const { book, budgets, permit } = this.#settings;
    const learned = permitTags.get(this.#settings);
    const charge = { ...offered, tags: { ...offered.tags, ...learned } };
    // Until a permit has shown its tags, a budget by one of them can be judged only when the payment is stored.
    const judged = budgets.filter((budget) => !permit || learned || !budget.by || shareOf(budget, charge) !== null);
    const holds = new Map([
      ...(await sharedHolds(writer)).map((hold) => [hold.caller.id, hold] as const),
      ...localHolds(book),
    ]);
    const obstacle = await this.#findObstacle(writer, charge, judged, [...holds.values()]);
    if (obstacle) return obstacle;

    const hold = { caller: this.#stamp(), purchase: this.#purchase.key, charge };
    localHolds(book).set(this.#id, hold);
    if (!permit) return undefined;
    // The key is durable before it is asked with, and stays until a payment is stored under it, so a crash posts nothing twice.
    const note = await noteOf(writer, this.#purchase);
    this.#attempt = { key: note.attempt ?? crypto.randomUUID(), isFirstAsk: note.attempt === undefined };
    await keepNote(writer, this.#purchase, { ...note, attempt: this.#attempt.key });
    await shareHold(writer, this.#id, hold);
    return undefined;
  }

  async #findObstacle(
    view: BookView,
    charge: Charge,
    budgets: readonly Budget[],
    holds: Hold[],
    own?: string,
  ): Promise<Obstacle | undefined> {
    const stop = await stopIn(view);
    if (stop) return { error: stoppedError(stop) };
    const others = holds.filter(({ caller }) => caller.id !== this.#id);
    if (others.some(({ purchase }) => purchase === this.#purchase.key)) return { error: inFlight() };
    const obstacle = await findObstacle(view, this.#purchase, this.#order.calledAt, own);
    if (obstacle || budgets.length === 0) return obstacle;

    return findOverrun(withKeptTotals(view, this.#settings.book.glossary), budgets, charge, [
      ...(await marginsIn(view)),
      ...others.map((hold) => hold.charge),
    ]);
  }

  async #askPermit({ amount, unit, payee }: Charge): Promise<void> {
    const { book, permit } = this.#settings;
    const attempt = this.#attempt;
    if (!permit || !attempt) return;
    const refusal = (reason: string | undefined): GuardError =>
      new GuardError("not_permitted", `The payment has no permit, so nothing was signed. ${reason}`);
    const { key, isFirstAsk } = attempt;
    const request = { attempt: key, isFirstAsk, amount, unit, payee, resource: safeUrl(this.#order.request.url) };
    let decision: Awaited<ReturnType<typeof permit.request>>;
    try {
      decision = await permit.request(request, (events) => appendToRun(book, events));
    } catch (error) {
      throw refusal(`The permit service failed: ${safeError(error)?.message}`);
    }
    if (decision?.granted !== true) {
      attempt.isSpent = decision?.isKeySpent;
      throw refusal(decision?.reason ?? "The permit service gave no decision.");
    }
    if (!/^\d+$/.test(decision.amount) || BigInt(decision.amount) < BigInt(amount))
      throw refusal("The permit is for less than the price.");
    this.grant = decision;
    permitTags.set(this.#settings, { ...decision.tags });
  }
}

/** A project's own template could hide payments, and every later check would then pass. */
async function assertCounted(view: BookView, operation: string): Promise<void> {
  if ((await view.totals({ ...SPENT, operation })).length > 0) return;
  throw new Error("its templates do not count a signed x402 payment as money that may leave");
}
