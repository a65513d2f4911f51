import { linkReceipts } from "./link.js";
import type { Partition } from "./partition.js";
import { type Payment, paymentOf } from "./payment.js";
import type { Period } from "./period.js";
import type { ReceiptTable } from "./receipt-table.js";

/** The payments that a table's receipts tell of. Each is known by a number, and is put together when asked for. */
export class Payments {
  readonly table: ReceiptTable;
  readonly #links: Partition;
  readonly #starts: Float64Array;

  constructor(table: ReceiptTable) {
    this.table = table;
    this.#links = linkReceipts(table);
    this.#starts = new Float64Array(table.size).fill(Infinity);
    for (let row = 0; row < table.size; row++) {
      const id = this.idOf(row);
      this.#starts[id] = Math.min(this.startedAt(id), table.startedAt(row));
    }
  }

  idOf(row: number): number {
    return this.#links.root(row);
  }

  /** The time of the earliest event that any side recorded. */
  startedAt(id: number): number {
    return this.#starts[id] as number;
  }

  startedIn(id: number, { since = -Infinity, until = Infinity }: Period): boolean {
    return this.startedAt(id) >= since && this.startedAt(id) <= until;
  }

  /** Oldest first. One that is part of another is counted there, and left out here. */
  during(period: Period): number[] {
    const parts = new Set(this.table.parts().map((row) => this.idOf(row)));
    const ids: number[] = [];
    for (let row = 0; row < this.table.size; row++) {
      if (this.idOf(row) === row && !parts.has(row) && this.startedIn(row, period)) ids.push(row);
    }
    return ids.sort((left, right) => this.startedAt(left) - this.startedAt(right));
  }

  get(id: number): Payment {
    const sightings = this.#links.members(id).map((row) => this.table.sighting(row));
    return paymentOf(sightings, this.startedAt(id));
  }
}
