import { formatDecimal } from "@haia-trace/core/internal";
import { safeJson } from "@haia-trace/kit";
import type { Finding } from "../findings.js";
import type { Payment } from "../payment.js";
import { isoTime } from "../period.js";
import type { Report } from "../report.js";
import type { Total } from "../totals.js";

/** One entry a line, so that no list is ever held as text. */
export function* jsonPieces(report: Report): Generator<string, void> {
  const { options, counts, caveats, store } = report;
  yield* list('{"totals":', report.totals, totalJson);
  yield* list(',"groups":', report.groups, (total) => ({ key: total.key ?? null, ...totalJson(total) }));
  yield* list(',"findings":', report.findings.all(), findingJson);
  const scope = {
    by: options.by,
    run: options.run,
    since: options.since === undefined ? undefined : isoTime(options.since),
    until: options.until === undefined ? undefined : isoTime(options.until),
    payments: counts.payments,
    receipts: counts.receipts,
    warnings: caveats,
    unreadable: store.unreadable,
  };
  yield `,${safeJson(JSON.stringify(scope)).slice(1)}\n`;
}

function* list<Item>(opening: string, items: Iterable<Item>, toJson: (item: Item) => object): Generator<string, void> {
  let separator = "\n";
  yield `${opening}[`;
  for (const item of items) {
    yield separator + safeJson(JSON.stringify(toJson(item)));
    separator = ",\n";
  }
  yield "\n]";
}

function totalJson({ unit, state, amount, count, verified, withoutAmount }: Total): object {
  return {
    asset: unit.asset ?? null,
    network: unit.network ?? null,
    state,
    amount: formatDecimal(amount),
    count,
    verified,
    without_amount: withoutAmount,
    symbol: unit.known?.symbol,
    decimals: unit.known?.decimals,
    template: unit.template,
  };
}

function findingJson({ kind, detail, payment, sighting, count, repeats }: Finding): object {
  const operations = { run: sighting.run.manifest.run, operation: sighting.operation, template: sighting.template };
  return {
    kind,
    detail,
    ...operations,
    ...paymentJson(payment),
    count,
    payments: repeats?.map(paymentJson),
  };
}

function paymentJson(payment: Payment): object {
  const { state, verified, amount, unit, payer, payee, resource, reference } = payment;
  return {
    started_at: isoTime(payment.startedAt),
    state,
    verified,
    amount,
    asset: unit.asset,
    network: unit.network,
    payer,
    payee,
    resource,
    reference,
    payment_id: payment.paymentId,
    purchase_id: payment.purchaseId,
    receipts: payment.sightings.map(({ run, operation, template, isFull, state }) => ({
      run: run.manifest.run,
      operation,
      template,
      completeness: isFull ? "full" : "partial",
      state,
    })),
  };
}
