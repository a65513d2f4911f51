import type { Glossary, ReceiptSummary } from "@haia-trace/book";
import { type CsvRecord, csvRecords, wholeUnitsCell } from "./csv.js";
import type { ExportSource } from "./source.js";

// New columns go at the end, where they disturb no script.
const COLUMNS = [
  "run",
  "operation",
  "template",
  "started_at",
  "ended_at",
  "completeness",
  "money_state",
  "verified",
  "value",
  "symbol",
  "amount",
  "asset",
  "network",
  "payer",
  "payee",
  "resource",
  "reference",
  "payment_id",
  "purchase_id",
  "missing",
  "faults",
  "violations",
  "direction",
  "test",
  "tags",
] as const;

type Row = CsvRecord<(typeof COLUMNS)[number]>;

/** A row for each receipt, without reading its events. */
export function receiptsCsv(source: ExportSource): AsyncIterable<string> {
  async function* rows(): AsyncGenerator<Row, void> {
    for await (const summary of source.summaries()) yield rowOf(summary, source.glossary);
  }
  return csvRecords(COLUMNS, rows());
}

function rowOf(summary: ReceiptSummary, glossary: Glossary): Row {
  const { run, operation, template, started_at, ended_at, completeness, money, test, tags } = summary;
  const unit = glossary.unitOf(money?.asset, money?.network);
  return {
    run,
    operation,
    template,
    started_at,
    ended_at,
    completeness,
    money_state: money?.state,
    verified: money?.verified,
    value: wholeUnitsCell(money?.amount, unit),
    symbol: unit.symbol,
    amount: { decimal: money?.amount },
    asset: money?.asset,
    network: money?.network,
    payer: money?.payer,
    payee: money?.payee,
    resource: money?.resource,
    reference: money?.reference,
    payment_id: money?.payment_id,
    purchase_id: money?.purchase_id,
    missing: summary.missing?.join(" "),
    faults: summary.faults?.join(" "),
    violations: summary.violations?.join(" "),
    direction: money?.direction,
    test,
    tags: tags && JSON.stringify(tags),
  };
}
