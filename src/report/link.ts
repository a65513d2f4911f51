import type { StoredRun } from "../store/store.js";
import { distinct, groupBy } from "./lists.js";
import { Partition } from "./partition.js";
import { Column, type ReceiptTable } from "./receipt-table.js";
import { ABSENT } from "./text-pool.js";

/** How far apart two sides of one payment can be expected to start. */
export const NEAR_MS = 60_000;
const PARTIES: Column[] = [Column.payer, Column.payee];
const OPTIONAL: Column[] = [Column.paymentId, Column.reference, ...PARTIES];
/** The parties that must be equal, strictest first. One that is left out may be named by one side only. */
const PARTY_MATCHES: Column[][] = [PARTIES, [Column.payee], [Column.payer], []];

/** Puts the rows that tell of one payment into one set. */
export function linkReceipts(table: ReceiptTable): Partition {
  const linker = new Linker(table);
  for (const rows of table.sharing(Column.paymentId)) linker.joinSameId(rows);
  for (const rows of table.sharing(Column.operation)) {
    linker.joinSameOperation(rows);
    linker.joinRenamed(rows);
  }
  for (const rows of table.sharing(Column.reference)) linker.joinSidesOfSettlement(rows);
  for (const rows of table.sharing(Column.operation)) linker.joinSidesOfOperation(rows);
  return linker.payments;
}

class Linker {
  readonly payments: Partition;
  readonly #table: ReceiptTable;
  readonly #families: Partition;
  /** By root: the payment id and the asset that any row of the set names. */
  readonly #ids: Int32Array;
  readonly #assets: Int32Array;
  readonly #joinedTraits = new Map<number, bigint>();

  constructor(table: ReceiptTable) {
    this.payments = new Partition(table.size);
    this.#table = table;
    this.#families = runsSharingFiles(table.runs);
    this.#ids = new Int32Array(table.size).map((_, row) => table.cell(row, Column.paymentId));
    this.#assets = new Int32Array(table.size).map((_, row) => this.#assetOf(row));
  }

  /** One side that used an id on two networks, such as a sandbox and a ledger, made a payment on each. */
  joinSameId(rows: readonly number[]): void {
    const networkOf = (row: number): string | undefined => this.#table.unit(row).network;
    const spansNetworks = (some: readonly number[]): boolean => distinct(some, networkOf).length > 1;
    const sides = (): number[][] => [...groupBy(rows, (row) => this.#table.cell(row, Column.template)).values()];
    const payments = spansNetworks(rows) && sides().some(spansNetworks) ? groupBy(rows, networkOf).values() : [rows];
    for (const payment of payments) this.#joinAll(payment);
  }

  /** An operation's id is unique only within its run, so something more has to be shared. */
  joinSameOperation(rows: readonly number[]): void {
    const table = this.#table;
    const familyOf = (row: number): number => this.#families.root(table.cell(row, Column.run));
    const keys: ((row: number) => string | number)[] = [
      (row) => `${familyOf(row)} ${this.#assetOf(row)}`,
      familyOf,
      // The same receipt, from a copy of the run.
      (row) => table.cell(row, Column.crc),
      (row) => (table.cell(row, Column.reference) === ABSENT ? row : this.#terms(row, [Column.reference])),
    ];
    for (const keyOf of keys) {
      if (this.#areOne(rows)) return;
      for (const alike of groupBy(rows, keyOf).values()) {
        for (const row of alike) if (this.#mayBeOne(alike[0] as number, row)) this.#join(alike[0] as number, row);
      }
    }
  }

  /** An operation id that served as the payment's id is unique everywhere, even if a better id is learned later. */
  joinRenamed(rows: readonly number[]): void {
    if (this.#areOne(rows)) return;
    const sightings = rows.map((row) => this.#table.sighting(row));
    for (const side of groupBy(sightings, ({ template }) => template).values()) {
      if (side.some(({ paymentId, operation }) => paymentId === operation)) this.joinSameId(side.map(({ row }) => row));
    }
  }

  /** One transaction can hold several payments, so the terms must agree too, and the sides pair off one to one. */
  joinSidesOfSettlement(rows: readonly number[]): void {
    for (const parties of PARTY_MATCHES) {
      if (this.#areOne(rows)) return;
      const unmatched = PARTIES.filter((party) => !parties.includes(party));
      for (const alike of groupBy(rows, (row) => this.#terms(row, parties)).values()) {
        this.#pairOff(new Set(alike.map((row) => this.payments.root(row))), unmatched);
      }
    }
  }

  /** Sides that agree on an id are one payment if they started together on the same terms, and only one way fits. */
  joinSidesOfOperation(rows: readonly number[]): void {
    if (this.#areOne(rows)) return;
    const table = this.#table;
    const priced = rows.filter((row) => table.cell(row, Column.amount) !== ABSENT);
    for (const alike of groupBy(priced, (row) => this.#terms(row, [Column.payee])).values()) {
      for (const burst of bursts(alike, table)) {
        const roots = distinct(burst, (row) => this.payments.root(row));
        const traits = roots.map((root) => this.#traitsOf(root, [Column.reference]));
        // Sets of bits add up to their union only if no two overlap.
        const areApart = traits.reduce((sum, bits) => sum + bits) === traits.reduce((union, bits) => union | bits);
        const payers = distinct(burst, (row) => table.cell(row, Column.payer) || undefined);
        if (payers.length < 2 && areApart) this.#joinAll(roots);
      }
    }
  }

  /** Joins each set to one that has none of its templates, and that names nothing it names differently. */
  #pairOff(roots: ReadonlySet<number>, unmatched: readonly Column[]): void {
    if (roots.size < 2) return;
    const waiting = new Map<bigint, number[]>();
    for (let root of roots) {
      for (const [traits, others] of waiting) {
        if (others.length > 0 && !(traits & this.#traitsOf(root, unmatched)))
          root = this.#join(root, others.pop() as number);
      }
      const traits = this.#traitsOf(root, unmatched);
      if (!waiting.has(traits)) waiting.set(traits, []);
      waiting.get(traits)?.push(root);
    }
  }

  /** What two sets must not both have, to be joined: a template, a payment id, or one of these columns. */
  #traitsOf(root: number, columns: readonly Column[]): bigint {
    const ignored = OPTIONAL.filter((column) => column !== Column.paymentId && !columns.includes(column));
    return ignored.reduce(
      (traits, column) => traits & ~(1n << BigInt(OPTIONAL.indexOf(column))),
      this.#allTraits(root),
    );
  }

  /** A bit for each optional column that a row of the set fills, and then one for each of its sides. */
  #allTraits(root: number): bigint {
    const joined = this.#joinedTraits.get(root);
    if (joined !== undefined) return joined;
    const filled = OPTIONAL.reduce<number>(
      (bits, column, bit) => (this.#table.cell(root, column) === ABSENT ? bits : bits | (1 << bit)),
      0,
    );
    // A template that gives no terms, such as an audit of every operation, is no side.
    const isSide = [Column.amount, Column.reference].some((column) => this.#table.cell(root, column) !== ABSENT);
    return BigInt(filled) | (BigInt(isSide) << BigInt(OPTIONAL.length + this.#table.cell(root, Column.template)));
  }

  #terms(row: number, more: readonly Column[]): string {
    const cells = more.map((column) => this.#table.cell(row, column));
    return `${this.#assetOf(row)} ${this.#table.cell(row, Column.amount)} ${cells.join(" ")}`;
  }

  #assetOf(row: number): number {
    const { id, asset } = this.#table.unit(row);
    return asset === undefined ? ABSENT : id + 1;
  }

  #areOne(rows: readonly number[]): boolean {
    const root = this.payments.root(rows[0] as number);
    return rows.every((row) => this.payments.root(row) === root);
  }

  #mayBeOne(left: number, right: number): boolean {
    const [one, other] = [this.payments.root(left), this.payments.root(right)];
    return [this.#ids, this.#assets].every((named) => !named[one] || !named[other] || named[one] === named[other]);
  }

  #joinAll(rows: readonly number[]): void {
    for (const row of rows) this.#join(rows[0] as number, row);
  }

  #join(left: number, right: number): number {
    const [one, other] = [this.payments.root(left), this.payments.root(right)];
    if (one === other) return one;
    const root = this.payments.join(one, other);
    this.#joinedTraits.set(root, this.#allTraits(one) | this.#allTraits(other));
    for (const named of [this.#ids, this.#assets]) named[root] = named[one] || (named[other] as number);
    return root;
  }
}

/** Two or more rows that each started near the one before. */
function bursts(rows: readonly number[], table: ReceiptTable): number[][] {
  let [burst, previous] = [0, -Infinity];
  const burstOf = (row: number): number => {
    if (table.startedAt(row) - previous > NEAR_MS) burst++;
    previous = table.startedAt(row);
    return burst;
  };
  const inOrder = rows.toSorted((left, right) => table.startedAt(left) - table.startedAt(right));
  return [...groupBy(inOrder, burstOf).values()].filter(({ length }) => length > 1);
}

/** A joined run and the runs built from its files see the same operations. */
function runsSharingFiles(runs: readonly StoredRun[]): Partition {
  const families = new Partition(runs.length);
  const firstReader = new Map<string, number>();
  for (const [position, { manifest }] of runs.entries()) {
    for (const { path } of manifest.sources) {
      families.join(position, firstReader.get(path) ?? position);
      firstReader.set(path, position);
    }
  }
  return families;
}
