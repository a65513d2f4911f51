import { counted } from "@haia-trace/kit";
import { NEAR_MS } from "./link.js";
import type { Payment } from "./payment.js";
import { Column, type ReceiptTable } from "./receipt-table.js";

const MOST_COMPARED = 64;

/**
 * Notices payments that nothing links to another side, while one with the same terms started close by. Joining them
 * on a guess could hide an unknown payment behind a paid one, so they stay apart, and the report says so.
 */
export class Lookalikes {
  readonly #hasSeveralSides: boolean;
  readonly #recent: Payment[] = [];
  readonly #recentLoose: Payment[] = [];
  readonly #suspects = new Set<number>();

  constructor(table: ReceiptTable) {
    const [sameTemplate] = table.sharing(Column.template);
    this.#hasSeveralSides = sameTemplate?.length !== table.size;
  }

  /** Call this with the oldest payment first. */
  add(payment: Payment): void {
    if (!this.#hasSeveralSides || payment.amount === undefined || payment.state === "not_paid") return;
    const isLoose = hasNoLink(payment);
    for (const other of isLoose ? this.#recent : this.#recentLoose) {
      if (!mayBeSame(other, payment)) continue;
      for (const loose of [other, payment].filter(hasNoLink)) this.#suspects.add(loose.sightings[0]?.row as number);
    }
    for (const list of isLoose ? [this.#recent, this.#recentLoose] : [this.#recent]) {
      if (list.push(payment) > MOST_COMPARED) list.shift();
    }
  }

  caveats(): string[] {
    if (this.#suspects.size === 0) return [];
    const subject = counted(this.#suspects.size, "payment has", "payments have");
    return [
      `${subject} no payment id or reference, and another side saw one on the same terms within a minute. ` +
        "These may be counted more than once; a report on one side's run counts each once.",
    ];
  }
}

function hasNoLink({ paymentId, reference }: Payment): boolean {
  return paymentId === undefined && reference === undefined;
}

function mayBeSame(earlier: Payment, later: Payment): boolean {
  return (
    later.startedAt - earlier.startedAt <= NEAR_MS &&
    earlier.unit === later.unit &&
    earlier.amount === later.amount &&
    earlier.payee === later.payee &&
    !sidesOf(earlier).some((side) => sidesOf(later).includes(side))
  );
}

function sidesOf({ sightings }: Payment): string[] {
  return sightings.filter(({ amount }) => amount !== undefined).map(({ template }) => template);
}
