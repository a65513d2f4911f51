import { decodeEventLine } from "@haia-trace/core";
import { compareText } from "@haia-trace/core/internal";
import { type EventTable, NO_OPERATION } from "./event-table.js";
import { LineReader, type Lines } from "./line-reader.js";
import type { SourceFiles } from "./sources.js";
import { decodeTrusted } from "./trust.js";

/**
 * The run's lines in the order that the second pass reads them: operation after operation, each in the total order,
 * and last the events that have no operation.
 */
export interface Plan extends Lines {
  operations: number;
  /** Operation `n` has the lines from `starts[n]` up to `starts[n + 1]`. */
  starts: Uint32Array;
  fingerprints: Int32Array;
  firstEventAt: number | undefined;
}

export function planReading(table: EventTable, files: SourceFiles): Plan {
  const { rows, operations, operationOf } = table;
  const order = totalOrder(table, files);

  // An operation's rank is the place of its first event among the operations' first events.
  const rankAfter = new Uint32Array(operations);
  const rankOf = (row: number): number => {
    const operation = operationOf[row] as number;
    return operation === NO_OPERATION ? operations : (rankAfter[operation] as number) - 1;
  };
  const fingerprints = new Int32Array(operations + 1);
  const starts = new Uint32Array(operations + 2);
  let ranked = 0;
  for (const row of order) {
    const operation = operationOf[row] as number;
    if (operation !== NO_OPERATION && rankAfter[operation] === 0) {
      fingerprints[ranked] = table.fingerprints[operation] as number;
      rankAfter[operation] = ++ranked;
    }
    (starts[rankOf(row) + 1] as number)++;
  }
  for (let rank = 1; rank < starts.length; rank++) (starts[rank] as number) += starts[rank - 1] as number;

  const offsets = new Float64Array(rows);
  const sizes = new Uint32Array(rows);
  const next = starts.slice();
  for (const row of order) {
    const position = (next[rankOf(row)] as number)++;
    offsets[position] = table.columns.offsets[row] as number;
    sizes[position] = table.columns.sizes[row] as number;
  }
  const firstEventAt = rows > 0 ? table.columns.times[order[0] as number] : undefined;
  return { offsets, sizes, operations, starts, fingerprints, firstEventAt };
}

/** The rows as core's `compareEvents` would order their events. */
function totalOrder(table: EventTable, files: SourceFiles): Uint32Array {
  const { times, seqs } = table.columns;
  const compare = (left: number, right: number): number =>
    (times[left] as number) - (times[right] as number) || (seqs[left] as number) - (seqs[right] as number);
  const order = new Uint32Array(table.rows).map((_, row) => row);
  // Nearly every run is written in order.
  if (order.some((row) => row > 0 && compare(row - 1, row) > 0)) order.sort(compare);

  for (let start = 0, end = 1; start < order.length; start = end++) {
    while (end < order.length && compare(order[start] as number, order[end] as number) === 0) end++;
    if (end - start > 1) sortById(order.subarray(start, end), table, files);
  }
  return order;
}

/** Ids decide only among events of the same time and `seq`, so only theirs are read. */
function sortById(tied: Uint32Array, table: EventTable, files: SourceFiles): void {
  const offsets = Float64Array.from(tied, (row) => table.columns.offsets[row] as number);
  const reader = new LineReader(files, { offsets, sizes: tied.map((row) => table.columns.sizes[row] as number) });
  const ids = Array.from(tied, (_, at) => decodeTrusted(decodeEventLine, reader.text(at)).event_id);
  const positions = tied
    .map((_, at) => at)
    .sort((left, right) => compareText(ids[left] as string, ids[right] as string));
  tied.set(positions.map((at) => tied[at] as number));
}
