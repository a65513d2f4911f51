import { MONEY_STATES, type MoneyState } from "@haia-trace/core";
import { comparisonKey } from "@haia-trace/core/internal";
import { shortfallText } from "../render/summary-row.js";
import { type Entry, summaryOf } from "../store/set-reader.js";
import type { Store, StoredRun } from "../store/store.js";
import { ABSENT, TextPool } from "./text-pool.js";
import { identityKey, type Unit, Units } from "./units.js";

/** What one receipt says of a payment. Texts that mean the same are spelled the same, so `===` compares them. */
export interface Sighting {
  row: number;
  run: StoredRun;
  operation: string;
  template: string;
  startedAt: number;
  endedAt: number;
  isFull: boolean;
  /** A required stage is missing, or a fault stands. */
  isUnfinished: boolean;
  hasViolation: boolean;
  /** A check is broken, or it saw every required stage and still has a fault. */
  isContested: boolean;
  /** What keeps it from being full, in a few words. */
  shortfall: string | undefined;
  /** Undefined if its template says nothing of money. */
  state: MoneyState | undefined;
  verified: boolean;
  unit: Unit;
  amount: string | undefined;
  payer: string | undefined;
  payee: string | undefined;
  resource: string | undefined;
  reference: string | undefined;
  paymentId: string | undefined;
  purchaseId: string | undefined;
}

/** The columns before `run` hold the ids of texts. */
export const Column = {
  operation: 0,
  template: 1,
  shortfall: 2,
  amount: 3,
  payer: 4,
  payee: 5,
  resource: 6,
  reference: 7,
  paymentId: 8,
  purchaseId: 9,
  run: 10,
  unit: 11,
  state: 12,
  marks: 13,
  crc: 14,
  bytes: 15,
} as const;
export type Column = (typeof Column)[keyof typeof Column];

const WIDTH = Object.keys(Column).length;
const ROWS_A_PAGE = 4096;
const Mark = { full: 1, unfinished: 2, violation: 4, verified: 8, contested: 16 } as const;

/** The summaries of stored receipts as rows of numbers: as objects, they would take four times the memory. */
export class ReceiptTable {
  readonly runs: readonly StoredRun[];
  readonly units: Units;
  /** The row of each run's first receipt. The rest follow in the order of `Store.entries`. */
  readonly firstRows: number[] = [];
  readonly #pages: { cells: Int32Array; times: Float64Array }[] = [];
  readonly #pools: TextPool[] = Array.from({ length: Column.run }, (_, column) => poolFor(column));
  /** The payment id that a row says it is part of. Few rows have one. */
  readonly #wholes = new Map<number, number>();
  #size = 0;

  constructor(store: Store, runs: readonly StoredRun[]) {
    const assets = runs.flatMap(({ manifest }) => manifest.glossary.assets);
    this.runs = runs;
    this.units = new Units([...new Map(assets.map((asset) => [JSON.stringify(asset), asset])).values()]);
    for (const [position, run] of runs.entries()) {
      this.firstRows.push(this.#size);
      for (const entry of store.entries(run)) this.#add(position, entry);
    }
  }

  get size(): number {
    return this.#size;
  }

  cell(row: number, column: Column): number {
    return this.#pages[Math.floor(row / ROWS_A_PAGE)]?.cells[(row % ROWS_A_PAGE) * WIDTH + column] as number;
  }

  startedAt(row: number): number {
    return this.#time(row, 0);
  }

  unit(row: number): Unit {
    return this.units.all[this.cell(row, Column.unit)] as Unit;
  }

  sighting(row: number): Sighting {
    const marks = this.cell(row, Column.marks);
    return {
      row,
      run: this.runs[this.cell(row, Column.run)] as StoredRun,
      operation: this.#text(row, Column.operation) ?? "",
      template: this.#text(row, Column.template) ?? "",
      startedAt: this.#time(row, 0),
      endedAt: this.#time(row, 1),
      isFull: (marks & Mark.full) > 0,
      isUnfinished: (marks & Mark.unfinished) > 0,
      hasViolation: (marks & Mark.violation) > 0,
      isContested: (marks & Mark.contested) > 0,
      shortfall: this.#text(row, Column.shortfall),
      state: MONEY_STATES[this.cell(row, Column.state)],
      verified: (marks & Mark.verified) > 0,
      unit: this.unit(row),
      amount: this.#text(row, Column.amount),
      payer: this.#text(row, Column.payer),
      payee: this.#text(row, Column.payee),
      resource: this.#text(row, Column.resource),
      reference: this.#text(row, Column.reference),
      paymentId: this.#text(row, Column.paymentId),
      purchaseId: this.#text(row, Column.purchaseId),
    };
  }

  /** Each set of two or more rows that have the same text in a column, in the order of the rows. */
  *sharing(column: Column): Generator<number[], void> {
    const first = new Int32Array((this.#pools[column] as TextPool).size).fill(-1);
    const next = new Int32Array(this.#size);
    for (let row = this.#size - 1; row >= 0; row--) {
      const id = this.cell(row, column);
      next[row] = first[id] as number;
      first[id] = row;
    }
    for (const start of first.subarray(ABSENT + 1)) {
      if (start === -1 || next[start] === -1) continue;
      const rows: number[] = [];
      for (let row = start; row >= 0; row = next[row] as number) rows.push(row);
      yield rows;
    }
  }

  /** The rows that are part of a payment which some row tells of. */
  parts(): number[] {
    if (this.#wholes.size === 0) return [];
    const isTold = new Uint8Array((this.#pools[Column.paymentId] as TextPool).size);
    for (let row = 0; row < this.#size; row++) isTold[this.cell(row, Column.paymentId)] = 1;
    const isPart = ([row, whole]: [number, number]): boolean =>
      isTold[whole] === 1 && whole !== this.cell(row, Column.paymentId);
    return [...this.#wholes].filter(isPart).map(([row]) => row);
  }

  #add(run: number, entry: Entry): void {
    const summary = summaryOf(entry);
    const { money, template } = summary;
    const isFull = summary.completeness === "full";
    const place = this.#size++ % ROWS_A_PAGE;
    if (place === 0) {
      this.#pages.push({ cells: new Int32Array(ROWS_A_PAGE * WIDTH), times: new Float64Array(ROWS_A_PAGE * 2) });
    }
    const { cells, times } = this.#pages.at(-1) as { cells: Int32Array; times: Float64Array };
    const at = place * WIDTH;
    const put = (column: Column, text: string | undefined): void => {
      cells[at + column] = (this.#pools[column] as TextPool).add(text);
    };
    put(Column.operation, summary.operation);
    put(Column.template, template);
    put(Column.shortfall, isFull ? undefined : shortfallText(summary));
    put(Column.amount, money?.amount);
    put(Column.payer, money?.payer);
    put(Column.payee, money?.payee);
    put(Column.resource, money?.resource);
    put(Column.reference, money?.reference);
    put(Column.paymentId, money?.payment_id);
    put(Column.purchaseId, money?.purchase_id);
    if (money?.part_of)
      this.#wholes.set(this.#size - 1, (this.#pools[Column.paymentId] as TextPool).add(money.part_of));
    cells[at + Column.run] = run;
    cells[at + Column.unit] = this.units.of(money?.asset, money?.network, template).id;
    cells[at + Column.state] = money ? MONEY_STATES.indexOf(money.state) : MONEY_STATES.length;
    cells[at + Column.marks] =
      (isFull ? Mark.full : 0) |
      (summary.missing || summary.faults ? Mark.unfinished : 0) |
      (summary.violations ? Mark.violation : 0) |
      (summary.violations || (summary.faults && !summary.missing) ? Mark.contested : 0) |
      (money?.verified ? Mark.verified : 0);
    cells[at + Column.crc] = entry.crc;
    cells[at + Column.bytes] = Math.min(entry.bytes, 2 ** 31 - 1);
    times[place * 2] = Date.parse(summary.started_at);
    times[place * 2 + 1] = Date.parse(summary.ended_at);
  }

  #text(row: number, column: Column): string | undefined {
    return this.#pools[column]?.text(this.cell(row, column));
  }

  #time(row: number, which: 0 | 1): number {
    return this.#pages[Math.floor(row / ROWS_A_PAGE)]?.times[(row % ROWS_A_PAGE) * 2 + which] as number;
  }
}

function poolFor(column: number): TextPool {
  if (column < Column.amount) return new TextPool();
  return new TextPool(column === Column.amount ? (amount) => String(comparisonKey(amount)) : identityKey);
}
