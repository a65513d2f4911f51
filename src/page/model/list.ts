import { compareText } from "@haia-trace/core/adapter";
import type { Address, SortColumn } from "./address.js";
import type { PaymentLink, PaymentList, Row } from "./contract.js";
import { STATE_ORDER, Sums, sizeOf } from "./sums.js";

export const ROWS_A_PAGE = 25;
/** A list is fetched a stretch at a time. Printing cannot wait for an answer, so it prints the stretch at hand. */
export const ROWS_A_STRETCH = 1000;

export function stretchOffset({ page }: Address): number {
  return Math.floor(((page - 1) * ROWS_A_PAGE) / ROWS_A_STRETCH) * ROWS_A_STRETCH;
}

/** As in the book, a payment is listed at the first of its movements that passes the filter. */
export function listedAt({ movements, started_at }: Row): string {
  return movements[0]?.at ?? started_at;
}

export function subjectOf({ resource, payee, receipts }: Row): string {
  return resource ?? payee ?? receipts[0]?.operation ?? "";
}

export function linkOf(row: Row): PaymentLink {
  const { id, unit, amount, started_at, receipts } = row;
  return { id, unit, amount, started_at, operation: receipts[0]?.operation ?? "", subject: subjectOf(row) };
}

export function referencesOf({ movements, reference }: Row): string[] {
  return [...new Set(movements.map((movement) => movement.reference ?? reference))].filter(
    (text) => text !== undefined,
  );
}

const COMPARISONS: Record<SortColumn, (left: Row, right: Row) => number> = {
  time: (left, right) => compareText(listedAt(left), listedAt(right)),
  for: (left, right) => compareText(subjectOf(left), subjectOf(right)),
  amount: (left, right) => sizeOf(left.movements, left.unit.decimals) - sizeOf(right.movements, right.unit.decimals),
  money: (left, right) => STATE_ORDER.indexOf(left.state) - STATE_ORDER.indexOf(right.state),
  findings: (left, right) => compareText(left.findings[0]?.kind ?? "", right.findings[0]?.kind ?? ""),
  reference: (left, right) => compareText(left.reference ?? "", right.reference ?? ""),
};

/** Totals and sorts in one pass, keeping only the rows that can still come before the stretch's end. */
export async function listFrom(rows: AsyncIterable<Row> | Iterable<Row>, address: Address): Promise<PaymentList> {
  const { column, isDescending } = address.sort;
  const compare = (left: Row, right: Row): number =>
    Number(left.unit.test) - Number(right.unit.test) || COMPARISONS[column](left, right) * (isDescending ? -1 : 1);
  const offset = stretchOffset(address);
  const end = offset + ROWS_A_STRETCH;
  const sums = new Sums();
  let kept: Row[] = [];
  let payments = 0;
  for await (const row of rows) {
    payments++;
    for (const movement of row.movements) sums.addMovement(row, movement);
    if (kept.push(row) >= end * 4) kept = kept.sort(compare).slice(0, end);
  }
  return { payments, totals: sums.list(), offset, rows: kept.sort(compare).slice(offset, end) };
}
