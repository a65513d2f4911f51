import { crc32 } from "node:zlib";
import type { FieldValue, TraceEvent } from "@haia-trace/core";
import { compareEvents, payloadReader } from "@haia-trace/core/adapter";
import { fits, judgeOperation } from "../judge/operation.js";
import type { Rules } from "../judge/rules.js";
import type { Side } from "../judge/side.js";
import { entryOf, hashText, toColumn } from "../keys.js";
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

/** With `named`, the templates named for the run, each part is also judged. No two events may then share an id. */
export function makeBatch(arrivals: readonly Arrival[], run: number, rules: Rules, named?: readonly number[]): Batch {
  const blocks: Block[] = [];
  const operations = new Map<string, { events: TraceEvent[]; places: number[]; opening: number }>();
  const types = new Map<string, { count: number; unassigned: number }>();
  let lastEventAt = "";

  for (let first = 0, end = 0; first < arrivals.length; first = end) {
    let unassigned = 0;
    for (let size = 0; end < arrivals.length && size < BLOCK_BYTES; end++) {
      const arrival = arrivals[end] as Arrival;
      const { event, json } = arrival;
      size += json.length;
      if (event.occurred_at > lastEventAt) lastEventAt = event.occurred_at;
      const seen = entryOf(types, event.event_type, () => ({ count: 0, unassigned: 0 }));
      seen.count++;
      if (event.context_id) {
        const operation = entryOf(operations, event.context_id, () => ({
          events: [],
          places: [],
          opening: openingOf(arrival),
        }));
        operation.events.push(event);
        operation.places.push(blocks.length * PLACES_A_BLOCK + end - first);
      } else {
        unassigned++;
        seen.unassigned++;
      }
    }
    const own = arrivals.slice(first, end);
    const idHashes = new Int32Array(own.map(({ event }) => idHashOf(event)));
    blocks.push({
      ...pack(own.map(({ json }) => json)),
      idHashes,
      lines: new Int32Array(own.map(({ line }) => line)),
      unassigned,
    });
  }

  for (const { events } of operations.values()) events.sort(compareEvents);
  const parts = [...operations]
    .sort(([, left], [, right]) => compareEvents(left.events[0] as TraceEvent, right.events[0] as TraceEvent))
    .map(([name, { events, places, opening }]) => ({
      name: nameColumn(name),
      is_global: Number(rules.isGlobal(name)),
      opening,
      places,
      sides: named && judgeOperation({ name, events, runs: [{ run, events, named }] }, rules),
    }));

  const tally = new Tally();
  tally.count("events", "", arrivals.length);
  for (const [type, { count, unassigned }] of types) {
    tally.count("type", type, count);
    tally.count("unassigned", type, unassigned);
  }
  const acknowledgements = types.has(ACKNOWLEDGED)
    ? arrivals.flatMap(({ event }) => acknowledgementOf(event, run))
    : [];
  return {
    run,
    blocks,
    parts,
    tally: JSON.stringify(tally),
    challenges: challengesIn(arrivals, types, run, rules),
    acknowledgements,
    lastEventAt,
  };
}

function openingOf({ event, json }: Arrival): number {
  return crc32(json) * 2 ** 21 + (hashText(event.event_id + event.occurred_at) % 2 ** 21);
}

function acknowledgementOf(
  { event_type, occurred_at, payload: { finding, note } }: TraceEvent,
  run: number,
): SqlValue[][] {
  if (event_type !== ACKNOWLEDGED || typeof finding !== "string") return [];
  return [
    [toColumn(finding.slice(0, 100)), run, Date.parse(occurred_at), typeof note === "string" ? toColumn(note) : null],
  ];
}

function challengesIn(
  arrivals: readonly Arrival[],
  types: ReadonlyMap<string, unknown>,
  run: number,
  rules: Rules,
): SqlValue[][] {
  const rowsOf = (value: FieldValue, isAnswer: number): SqlValue[][] =>
    (types.has(value.event) ? arrivals : [])
      .filter(({ event }) => fits(value, event))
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
