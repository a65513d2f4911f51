import type { Report } from "../report.js";
import { MOST_RECEIPTS_OF_A_PAYMENT } from "./contents.js";
import { accountingText, type Keyed, shown } from "./markup.js";

/** The table's rows. They are lists, to keep the file small; `paymentFrom` in assets/report/data.js names the parts. */
export function* tableRows(report: Report, ids: readonly number[]): Generator<Keyed, void> {
  for (const id of ids) yield rowOf(report, id);
}

function rowOf({ payments, findings }: Report, id: number): Keyed {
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
