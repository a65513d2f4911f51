import type { Report } from "../report.js";
import { MOST_RECEIPTS_OF_A_PAYMENT } from "./contents.js";
import { accountingText, dataBlock, shown } from "./markup.js";

const ROWS_A_BLOCK = 500;

/** The table's rows. They are lists, to keep the file small; `paymentFrom` in assets/report/data.js names the parts. */
export function* rowBlocks(report: Report, ids: readonly number[]): Generator<string, void> {
  for (let start = 0; start < ids.length; start += ROWS_A_BLOCK) {
    yield dataBlock(
      "payments",
      ids.slice(start, start + ROWS_A_BLOCK).map((id) => rowOf(report, id)),
    );
  }
}

function rowOf({ payments, findings }: Report, id: number): unknown[] {
  const payment = payments.get(id);
  const { state, unit, payee, resource, payer, reference, paymentId, purchaseId, disagreement, sightings } = payment;
  const receipts = sightings
    .slice(0, MOST_RECEIPTS_OF_A_PAYMENT)
    .map(({ row, operation, template, run, isFull, shortfall }) => [
      row,
      Number(isFull),
      ...[operation, template, run.manifest.run, shortfall].map(shown),
    ]);
  return [
    id,
    payment.startedAt,
    state ?? "",
    Number(payment.verified),
    unit.id,
    findings.marksOf(id),
    sightings.length,
    receipts,
    state ? accountingText(payment) : "",
    ...[unit.network, payee, resource, payer, reference, paymentId, purchaseId, disagreement].map(shown),
  ];
}
