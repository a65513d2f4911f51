import { FINDING_KINDS } from "../findings.js";
import { Column } from "../receipt-table.js";
import type { Report } from "../report.js";

/** What fits in a page that opens quickly and can be mailed. Totals and the chart always cover everything. */
export interface Contents {
  /** The payments in the table, newest first. */
  listed: number[];
  /** The rows of the receipts whose timelines are included, in order. */
  timelines: number[];
}

export const MOST_LISTED = 100_000;
export const MOST_RECEIPTS_OF_A_PAYMENT = 20;
const MOST_TIMELINES = 5000;
const MOST_TIMELINE_BYTES = 24 * 1024 * 1024;
const LARGEST_RECEIPT = 1024 * 1024;
/** These fill the table's first screens, so they come before a long backlog of findings. */
const NEWEST_FIRST = 250;

export function chooseContents(report: Report): Contents {
  const chosen = byImportance(report).slice(0, MOST_LISTED);
  const isListed = new Uint8Array(report.payments.table.size);
  for (const id of chosen) isListed[id] = 1;
  return { listed: report.ids.filter((id) => isListed[id]).reverse(), timelines: timelineRows(report, chosen) };
}

/** The newest few, then a finding of each kind in turn, so that a common kind cannot crowd out another, then the rest. */
function byImportance({ ids, findings }: Report): number[] {
  const newestFirst = ids.toReversed();
  const older = newestFirst.slice(NEWEST_FIRST);
  const queues = FINDING_KINDS.map((_, bit) => older.filter((id) => findings.marksOf(id) & (1 << bit)));
  const flagged = new Set<number>();
  for (let turn = 0; flagged.size < MOST_LISTED && queues.some(({ length }) => turn < length); turn++) {
    for (const queue of queues) if (turn < queue.length) flagged.add(queue[turn] as number);
  }
  return newestFirst.slice(0, NEWEST_FIRST).concat(
    [...flagged],
    older.filter((id) => findings.marksOf(id) === 0),
  );
}

function timelineRows({ payments }: Report, ids: readonly number[]): number[] {
  const bytesOf = (row: number): number => payments.table.cell(row, Column.bytes);
  const rows: number[] = [];
  let bytes = 0;
  for (const id of ids) {
    if (rows.length >= MOST_TIMELINES || bytes >= MOST_TIMELINE_BYTES) break;
    for (const { row } of payments.get(id).sightings.slice(0, MOST_RECEIPTS_OF_A_PAYMENT)) {
      if (bytesOf(row) > LARGEST_RECEIPT) continue;
      rows.push(row);
      bytes += bytesOf(row);
    }
  }
  return rows.sort((left, right) => left - right);
}
