import { randomInt } from "node:crypto";
import { HashIndex, hashText } from "./hash-index.js";

/** No event can be written in fewer bytes. */
const SHORTEST_EVENT = 96;
export const NO_OPERATION = -1;

/** What the first pass needs of an event. */
export interface Envelope {
  event_id: string;
  occurred_at: string;
  context_id?: string;
  seq: number;
}

export interface Place {
  /** In the run's files, taken end to end. */
  offset: number;
  size: number;
  line: number;
}

/** One row for each event: where it lies, when it happened, and its operation. No text is kept. */
export class EventTable {
  rows = 0;
  operations = 0;
  readonly offsets: Float64Array;
  readonly sizes: Uint32Array;
  readonly lines: Uint32Array;
  readonly times: Float64Array;
  readonly seqs: Float64Array;
  readonly operationOf: Int32Array;
  /** Operations are told apart by two hashes of their id. This is the second; the second pass checks the ids. */
  readonly fingerprints: Int32Array;
  readonly fingerprintSeed: number = randomInt(2 ** 31);
  readonly #seed = randomInt(2 ** 31);
  readonly #rowsById = new HashIndex();
  readonly #operationsById = new HashIndex();

  constructor(runBytes: number) {
    // Room for the most that the run could hold. The system gives no memory to the part that is never touched.
    const capacity = Math.ceil(runBytes / SHORTEST_EVENT);
    this.offsets = new Float64Array(capacity);
    this.sizes = new Uint32Array(capacity);
    this.lines = new Uint32Array(capacity);
    this.times = new Float64Array(capacity);
    this.seqs = new Float64Array(capacity);
    this.operationOf = new Int32Array(capacity);
    this.fingerprints = new Int32Array(capacity);
  }

  /** Adds a row, unless `isSameId` accepts an earlier one, which is then returned. Otherwise returns -1. */
  add(event: Envelope, place: Place, isSameId: (row: number) => boolean): number {
    const hash = hashText(event.event_id, this.#seed);
    const twin = this.#rowsById.find(hash, isSameId);
    if (twin >= 0) return twin;
    const row = this.rows++;
    this.#rowsById.add(hash, row);
    this.times[row] = Date.parse(event.occurred_at);
    this.operationOf[row] = event.context_id ? this.#operationNumber(event.context_id) : NO_OPERATION;
    this.move(row, place, event.seq);
    return -1;
  }

  move(row: number, { offset, size, line }: Place, seq: number): void {
    this.offsets[row] = offset;
    this.sizes[row] = size;
    this.lines[row] = line;
    this.seqs[row] = seq;
  }

  placeOf(row: number): Place {
    return { offset: this.offsets[row] as number, size: this.sizes[row] as number, line: this.lines[row] as number };
  }

  #operationNumber(id: string): number {
    const hash = hashText(id, this.#seed);
    const fingerprint = hashText(id, this.fingerprintSeed);
    const known = this.#operationsById.find(hash, (operation) => this.fingerprints[operation] === fingerprint);
    if (known >= 0) return known;
    this.#operationsById.add(hash, this.operations);
    this.fingerprints[this.operations] = fingerprint;
    return this.operations++;
  }
}
