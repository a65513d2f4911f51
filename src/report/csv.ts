import type { Finding, Glossary, Payment, Total } from "@haia-trace/book";
import { type CsvRecord, csvRecords, wholeUnitsCell } from "../export/csv.js";
import { knownAmount } from "../export/totals.js";
import type { Report } from "./report.js";

// New columns go at the end, where they disturb no script.
const COLUMNS = [
  "section",
  "key",
  "asset",
  "network",
  "state",
  "amount",
  "whole_units",
  "symbol",
  "count",
  "verified",
  "without_amount",
  "run",
  "operation",
  "template",
  "started_at",
  "payee",
  "resource",
  "reference",
  "detail",
  "direction",
  "test",
  "network_name",
  "hosts",
  "id",
  "reason",
  "next_step",
] as const;

type Row = CsvRecord<(typeof COLUMNS)[number]>;

/** One table, in which `section` tells the kinds of row apart. */
export function reportCsv(report: Report): AsyncIterable<string> {
  return csvRecords(COLUMNS, rowsOf(report));
}

async function* rowsOf(report: Report): AsyncGenerator<Row, void> {
  const { view, filter, by, glossary } = report;
  for (const total of report.totals) yield totalRow("total", total, glossary);
  for (const group of report.groups) yield totalRow(by, group, glossary);
  for await (const finding of view.findings(filter)) yield findingRow(finding, glossary);
  for (const { kind, ...count } of report.findingCounts) yield { section: "reason", key: kind, ...count };
  for (const { resource, challenges, unpaid } of report.challenges) {
    const detail = `${unpaid} of ${challenges} challenges were not paid`;
    yield { section: "challenge", key: resource, resource, count: unpaid, detail };
  }
  for (const detail of report.caveats.warnings) yield { section: "warning", detail };
}

function totalRow(section: string, total: Total, glossary: Glossary): Row {
  const { key, count, verified, without_amount, template, hosts } = total;
  const money = moneyCells(total, knownAmount(total), glossary);
  return { section, key, ...money, count, verified, without_amount, template, hosts: hosts?.join(" ") };
}

function findingRow(finding: Finding, glossary: Glossary): Row {
  const { id, kind, reason, detail, next_step, count, receipt, payment } = finding;
  return {
    section: "finding",
    key: kind,
    ...(payment && moneyCells(payment, payment.amount, glossary)),
    count,
    run: receipt?.run,
    operation: receipt?.operation,
    template: receipt?.template,
    started_at: payment?.started_at,
    payee: payment?.payee,
    resource: payment?.resource,
    reference: payment?.reference,
    hosts: payment?.host,
    detail,
    id,
    reason,
    next_step,
  };
}

function moneyCells(money: Total | Payment, amount: string | undefined, glossary: Glossary): Row {
  const { asset, network, state, symbol, direction, test } = money;
  return {
    asset,
    network,
    state,
    amount: { decimal: amount },
    whole_units: wholeUnitsCell(amount, money),
    symbol,
    direction,
    test,
    network_name: network && glossary.networkName(network),
  };
}
