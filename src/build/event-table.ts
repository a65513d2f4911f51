import { HashIndex } from "./hash-index.js";

/** No event can be written in fewer bytes. */
export const SHORTEST_EVENT = 96;
export const NO_OPERATION = -1;

/** What the first pass keeps of each event. No text is kept. */
export interface EventColumns {
  /** In the run's files, taken end to end. */
  offsets: Float64Array;
  sizes: Uint32Array;
  lines: Uint32Array;
  times: Float64Array;
  seqs: Float64Array;
  idHashes: Int32Array;
  operationHashes: Int32Array;
  /** A second hash of the operation's id. Zero stands for no operation. */
  fingerprints: Int32Array;
}

/**
 * Columns that every thread can reach. Callers ask for the most rows that they could need: the system gives no memory to
 * the part never touched.
 */
export function sizeColumns(capacity: number): EventColumns {
  const memory = (bytesARow: number): SharedArrayBuffer => new SharedArrayBuffer(capacity * bytesARow);
  return {
    offsets: new Float64Array(memory(8)),
    sizes: new Uint32Array(memory(4)),
    lines: new Uint32Array(memory(4)),
    times: new Float64Array(memory(8)),
    seqs: new Float64Array(memory(8)),
    idHashes: new Int32Array(memory(4)),
    operationHashes: new Int32Array(memory(4)),
    fingerprints: new Int32Array(memory(4)),
  };
}

/** A row for each distinct event of a run, with the number of its operation. */
export class EventTable {
  rows = 0;
  operations = 0;
  readonly columns: EventColumns;
  readonly operationOf: Int32Array;
  /** By operation. Operations are told apart by two hashes of their id; the second pass checks the ids themselves. */
  readonly fingerprints: Int32Array;
  readonly #rowsById = new HashIndex();
  readonly #operationsById = new HashIndex();

  constructor(runBytes: number) {
    const capacity = Math.ceil(runBytes / SHORTEST_EVENT);
    this.columns = sizeColumns(capacity);
    this.operationOf = new Int32Array(capacity);
    this.fingerprints = new Int32Array(capacity);
  }

  /** Adds row `at` of `from`, unless `isRepeatOf` accepts an earlier row whose id has the same hash. */
  add(from: EventColumns, at: number, isRepeatOf: (row: number) => boolean): void {
    const hash = from.idHashes[at] as number;
    if (this.#rowsById.find(hash, isRepeatOf) >= 0) return;
    const row = this.rows++;
    this.#rowsById.add(hash, row);
    this.operationOf[row] = this.#operationNumber(from.operationHashes[at] as number, from.fingerprints[at] as number);
    this.replace(row, from, at);
  }

  replace(row: number, from: EventColumns, at: number): void {
    const { offsets, sizes, lines, times, seqs } = this.columns;
    offsets[row] = from.offsets[at] as number;
    sizes[row] = from.sizes[at] as number;
    lines[row] = from.lines[at] as number;
    times[row] = from.times[at] as number;
    seqs[row] = from.seqs[at] as number;
  }

  #operationNumber(hash: number, fingerprint: number): number {
    if (fingerprint === 0) return NO_OPERATION;
    const known = this.#operationsById.find(hash, (operation) => this.fingerprints[operation] === fingerprint);
    if (known >= 0) return known;
    this.#operationsById.add(hash, this.operations);
    this.fingerprints[this.operations] = fingerprint;
    return this.operations++;
  }
}
