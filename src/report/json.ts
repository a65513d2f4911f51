import type { Finding, Payment, Total } from "@haia-trace/book";
import { safeJson } from "@haia-trace/kit";
import type { Report } from "./report.js";

/** One entry a line, so that no list is ever held as text. */
export async function* reportJson(report: Report): AsyncGenerator<string, void> {
  const { view, filter, by, extent, caveats } = report;
  yield* list('{"totals":', report.totals, totalJson);
  yield* list(',"groups":', report.groups, (group) => ({ key: group.key ?? null, ...totalJson(group) }));
  yield* list(',"findings":', view.findings(filter), findingJson);
  yield* list(',"finding_counts":', report.findingCounts, (count) => count);
  yield* list(',"challenges":', report.challenges, (count) => count);
  const scope = {
    by,
    run: filter.run,
    since: filter.since === undefined ? undefined : new Date(filter.since),
    until: filter.until === undefined ? undefined : new Date(filter.until),
    payments: extent.payments,
    receipts: extent.receipts,
    warnings: caveats.warnings,
    unreadable: caveats.unreadable,
  };
  yield `,${safeJson(JSON.stringify(scope)).slice(1)}\n`;
}

async function* list<Item>(
  opening: string,
  items: Iterable<Item> | AsyncIterable<Item>,
  toJson: (item: Item) => object,
): AsyncGenerator<string, void> {
  let separator = "\n";
  yield `${opening}[`;
  for await (const item of items) {
    yield separator + safeJson(JSON.stringify(toJson(item)));
    separator = ",\n";
  }
  yield "\n]";
}

function totalJson(total: Total): object {
  const { asset, network, state, amount, count, verified, without_amount, symbol, decimals, template } = total;
  const { direction, test, hosts } = total;
  const sum = { asset, network, state, amount, count, verified, without_amount };
  return { ...sum, symbol, decimals, template, direction, test, hosts };
}

export function findingJson(finding: Finding): object {
  const { id, kind, reason, detail, next_step, at, acknowledged, receipt, payment, count, payments } = finding;
  return {
    id,
    kind,
    reason,
    detail,
    next_step,
    at,
    acknowledged,
    run: receipt?.run,
    operation: receipt?.operation,
    template: receipt?.template,
    ...(payment && paymentJson(payment)),
    count,
    payments: payments?.map(paymentJson),
  };
}

/** It has no `id` or `template`, since a finding has its own. */
export function paymentJson(payment: Payment): object {
  const { started_at, direction, test, state, verified, amount, asset, network, symbol, decimals } = payment;
  const { payer, payee, resource, host, reference, payment_id, purchase_id, tags, receipts } = payment;
  return {
    started_at,
    direction,
    test,
    state,
    verified,
    amount,
    asset: asset ?? undefined,
    network: network ?? undefined,
    symbol,
    decimals,
    payer,
    payee,
    resource,
    host,
    reference,
    payment_id,
    purchase_id,
    tags,
    receipts,
  };
}
