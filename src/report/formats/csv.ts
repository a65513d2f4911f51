import { type Decimal, formatDecimal, parseDecimal } from "@haia-trace/core/internal";
import { type Cell, csvPieces } from "../../export/csv.js";
import type { Finding } from "../findings.js";
import { isoTime } from "../period.js";
import type { Report } from "../report.js";
import type { Total } from "../totals.js";
import type { Unit } from "../units.js";

const MONEY_HEADINGS = ["asset", "network", "state", "amount", "whole_units", "symbol", "count", "verified"];
const FINDING_HEADINGS = ["run", "operation", "template", "started_at", "payee", "resource", "reference", "detail"];
const HEADINGS = ["section", "key", ...MONEY_HEADINGS, "without_amount", ...FINDING_HEADINGS];

/** One table, in which `section` tells totals, groups, findings and warnings apart. */
export function reportCsv(report: Report): Iterable<string> {
  return csvPieces(HEADINGS, rowsOf(report));
}

function* rowsOf({ totals, groups, findings, caveats, options }: Report): Generator<Cell[], void> {
  for (const total of totals) yield totalRow("total", total);
  for (const group of groups) yield totalRow(options.by, group);
  for (const finding of findings.all()) yield findingRow(finding);
  for (const caveat of caveats) yield ["warning", ...blanks(HEADINGS.length - 2), caveat];
}

function totalRow(section: string, { key, unit, state, amount, count, verified, withoutAmount }: Total): Cell[] {
  const money = moneyCells(unit, state, withoutAmount === count ? undefined : amount);
  return [section, key, ...money, count, verified, withoutAmount, undefined, undefined, unit.template, ...blanks(5)];
}

function findingRow({ kind, detail, payment, sighting, count }: Finding): Cell[] {
  return [
    "finding",
    kind,
    ...moneyCells(payment.unit, payment.state, parseDecimal(payment.amount)),
    count,
    ...blanks(2),
    sighting.run.manifest.run,
    sighting.operation,
    sighting.template,
    isoTime(payment.startedAt),
    payment.payee,
    payment.resource,
    payment.reference,
    detail,
  ];
}

function moneyCells({ asset, network, known }: Unit, state: string | undefined, amount: Decimal | undefined): Cell[] {
  const whole = amount && known && formatDecimal(amount, known.decimals);
  return [asset, network, state, { decimal: amount && formatDecimal(amount) }, { decimal: whole }, known?.symbol];
}

function blanks(count: number): Cell[] {
  return Array(count).fill(undefined);
}
