import { formatDecimal, parseDecimal } from "@haia-trace/core/internal";
import { type Asset, findAsset } from "../packs/glossary.js";
import { summaryOf } from "../store/set-reader.js";
import type { Summary } from "../store/summary.js";
import { type Cell, csvPieces } from "./csv.js";
import type { ExportSource } from "./source.js";

interface Row extends Summary {
  run: string;
  known: Asset | undefined;
}

const COLUMNS: Record<string, (row: Row) => Cell> = {
  run: ({ run }) => run,
  operation: ({ operation }) => operation,
  template: ({ template }) => template,
  started_at: ({ started_at }) => started_at,
  ended_at: ({ ended_at }) => ended_at,
  completeness: ({ completeness }) => completeness,
  money_state: ({ money }) => money?.state,
  verified: ({ money }) => money?.verified,
  value: ({ money, known }) => {
    const amount = parseDecimal(money?.amount);
    return { decimal: amount && known && formatDecimal(amount, known.decimals) };
  },
  symbol: ({ known }) => known?.symbol,
  amount: ({ money }) => ({ decimal: money?.amount }),
  asset: ({ money }) => money?.asset,
  network: ({ money }) => money?.network,
  payer: ({ money }) => money?.payer,
  payee: ({ money }) => money?.payee,
  resource: ({ money }) => money?.resource,
  reference: ({ money }) => money?.reference,
  payment_id: ({ money }) => money?.payment_id,
  purchase_id: ({ money }) => money?.purchase_id,
  missing: ({ missing }) => missing?.join(" "),
  faults: ({ faults }) => faults?.join(" "),
  violations: ({ violations }) => violations?.join(" "),
};

/** A row for each receipt, from the store's index alone. */
export function receiptsCsv(source: ExportSource): Iterable<string> {
  const cells = Object.values(COLUMNS);
  const rows = source.read((entry) => {
    const { run, glossary } = source.run.manifest;
    const summary = summaryOf(entry);
    const row = { ...summary, run, known: findAsset(glossary.assets, summary.money?.asset, summary.money?.network) };
    return cells.map((cell) => cell(row));
  });
  return csvPieces(Object.keys(COLUMNS), rows);
}
