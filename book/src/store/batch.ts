import { crc32 } from "node:zlib";
import type { FieldValue, TraceEvent } from "@haia-trace/core";
import { compareEvents, payloadReader } from "@haia-trace/core/adapter";
import { fitsWitness } from "@haia-trace/core/internal";
import { judgeOperation } from "../judge/operation.js";
import type { Rules } from "../judge/rules.js";
import type { Side } from "../judge/side.js";
import { groupBy, hashText, toColumn } from "../keys.js";
import { ACKNOWLEDGED } from "../packs/vocabulary.js";
import type { SqlValue } from "../sql/database.js";
import { BLOCK_BYTES, type Block, idHashOf, PLACES_A_BLOCK, pack } from "./blocks.js";
import { nameColumn } from "./operations.js";
import { Tally } from "./tallies.js";

export interface Arrival {
  event: TraceEvent;
  json: string;
  /** Its line in a run file, or 0. */
  line: number;
}

export interface NewPart {
  name: string;
  is_global: number;
  opening: number;
  /** Counted from the batch's first block. */
  places: number[];
  /** What it comes to if it turns out to be the whole operation. */
  sides?: Side[];
}

/** Events of one run, made ready to store. Any thread can make one, since that needs no database. */
export interface Batch {
  run: number;
  blocks: Block[];
  parts: NewPart[];
  /** The JSON of a tally of the events. */
  tally: string;
  challenges: SqlValue[][];
  acknowledgements: SqlValue[][];
  lastEventAt: string;
}

/** An operation's events so far. They are let go once it is judged. */
interface OpenPart {
  part: NewPart;
  first: TraceEvent;
  events?: TraceEvent[];
  /** The block of its latest event. */
  lastBlock: number;
}

const NO_PAYLOAD = {};

/**
 * Gathers events into a batch. With `named`, the templates named for the run, each part is also judged, and no two
 * events may share an id.
 */
export class BatchMaker {
  readonly #rules: Rules;
  readonly #named: readonly number[] | undefined;
  readonly #batch: Batch;
  readonly #parts = new Map<string, OpenPart>();
  readonly #open = new Map<string, OpenPart>();
  readonly #tally = new Tally();
  #arrivals: Arrival[] = [];
  #size = 0;
  /** After how many blocks without an event an operation is taken to be over. */
  #patience = 2;

  constructor(run: number, rules: Rules, named?: readonly number[]) {
    this.#rules = rules;
    this.#named = named;
    this.#batch = { run, blocks: [], parts: [], tally: "", challenges: [], acknowledgements: [], lastEventAt: "" };
  }

  add(arrival: Arrival): void {
    const { event, json } = arrival;
    if (event.context_id) this.#addToPart(event.context_id, arrival);
    if (event.occurred_at > this.#batch.lastEventAt) this.#batch.lastEventAt = event.occurred_at;
    this.#arrivals.push(arrival);
    this.#size += json.length;
    if (this.#size >= BLOCK_BYTES) this.#endBlock();
  }

  finish(): Batch {
    this.#endBlock();
    this.#judgeBefore(Infinity);
    const parts = [...this.#parts.values()].sort((left, right) => compareEvents(left.first, right.first));
    return { ...this.#batch, parts: parts.map(({ part }) => part), tally: JSON.stringify(this.#tally) };
  }

  #addToPart(name: string, arrival: Arrival): void {
    const block = this.#batch.blocks.length;
    let open = this.#parts.get(name);
    if (!open) {
      const is_global = Number(this.#rules.isGlobal(name));
      const part = { name: nameColumn(name), is_global, opening: openingOf(arrival), places: [], sides: undefined };
      open = { part, first: arrival.event, events: [], lastBlock: block };
      this.#parts.set(name, open);
      this.#open.set(name, open);
    } else if (open.part.sides) {
      // It was judged too soon, and will be read again from its blocks.
      open.part.sides = undefined;
      this.#patience++;
    }
    open.events?.push(arrival.event);
    open.lastBlock = block;
    open.part.places.push(block * PLACES_A_BLOCK + this.#arrivals.length);
  }

  #endBlock(): void {
    const arrivals = this.#arrivals;
    if (arrivals.length === 0) return;
    const { run, blocks, challenges, acknowledgements } = this.#batch;
    const byType = groupBy(arrivals, ({ event }) => event.event_type);
    let unassigned = 0;
    for (const [type, own] of byType) {
      const stray = own.filter(({ event }) => !event.context_id).length;
      this.#tally.count("type", type, own.length);
      this.#tally.count("unassigned", type, stray);
      unassigned += stray;
    }
    this.#tally.count("events", "", arrivals.length);
    challenges.push(...challengesIn(byType, run, this.#rules));
    for (const { event } of byType.get(ACKNOWLEDGED) ?? []) acknowledgements.push(...acknowledgementOf(event, run));

    const { events, crc } = pack(arrivals.map(({ json }) => json));
    const idHashes = new Int32Array(arrivals.map(({ event }) => idHashOf(event)));
    blocks.push({ events, crc, idHashes, lines: new Int32Array(arrivals.map(({ line }) => line)), unassigned });
    [this.#arrivals, this.#size] = [[], 0];
    this.#judgeBefore(blocks.length - this.#patience);
  }

  /** Judging as it goes lets events die young. Holding a whole batch of them doubles the collector's work. */
  #judgeBefore(block: number): void {
    const [run, named] = [this.#batch.run, this.#named];
    for (const [name, open] of this.#open) {
      if (open.lastBlock >= block) continue;
      const events = inOrder(open.events as TraceEvent[]);
      open.part.sides = named && judgeOperation({ name, events, runs: [{ run, events, named }] }, this.#rules);
      const { event_id, event_type, occurred_at, seq, adapter } = events[0] as TraceEvent;
      open.first = { event_id, event_type, occurred_at, seq, adapter, payload: NO_PAYLOAD };
      open.events = undefined;
      this.#open.delete(name);
    }
  }
}

export function makeBatch(arrivals: readonly Arrival[], run: number, rules: Rules, named?: readonly number[]): Batch {
  const maker = new BatchMaker(run, rules, named);
  for (const arrival of arrivals) maker.add(arrival);
  return maker.finish();
}

/** Nearly every operation is written in order, and checking that costs far less than sorting. */
function inOrder(events: TraceEvent[]): TraceEvent[] {
  return events.every((event, at) => at === 0 || compareEvents(events[at - 1] as TraceEvent, event) < 0)
    ? events
    : events.sort(compareEvents);
}

function openingOf({ event, json }: Arrival): number {
  return crc32(json) * 2 ** 21 + (hashText(event.event_id + event.occurred_at) % 2 ** 21);
}

function acknowledgementOf({ occurred_at, payload: { finding, note } }: TraceEvent, run: number): SqlValue[][] {
  if (typeof finding !== "string") return [];
  return [
    [toColumn(finding.slice(0, 100)), run, Date.parse(occurred_at), typeof note === "string" ? toColumn(note) : null],
  ];
}

function challengesIn(byType: ReadonlyMap<string, Arrival[]>, run: number, rules: Rules): SqlValue[][] {
  const rowsOf = (value: FieldValue, isAnswer: number): SqlValue[][] =>
    (byType.get(value.event) ?? [])
      .filter(({ event }) => fitsWitness(value, event))
      .map(({ event }) => {
        const resource = payloadReader(value.field)(event.payload);
        return [
          Date.parse(event.occurred_at),
          hashText(event.event_id),
          run,
          typeof resource === "string" ? toColumn(resource) : null,
          isAnswer,
        ];
      });
  return rules.source.vocabularies.flatMap(({ challenges }) => [
    ...(challenges?.asked.flatMap((value) => rowsOf(value, 0)) ?? []),
    ...(challenges?.answered.flatMap((value) => rowsOf(value, 1)) ?? []),
  ]);
}
