import type { Glossary, Payment, ReceiptSummary, Total } from "@haia-trace/book";
import { amountText, findingWording, STATE_WORDING } from "@haia-trace/book/wording";
import type { Movement } from "@haia-trace/core";
import { comparisonKey } from "@haia-trace/core/adapter";
import { CommandError, counted, safeText, warn } from "@haia-trace/kit";
import { minuteText } from "../filters/wording.js";
import { type CsvRecord, csvRecords, wholeUnitsCell } from "./csv.js";
import { type FirstCharges, firstCharges } from "./first-charges.js";
import { cautionLines, receiptMarkdown } from "./markdown.js";
import { escaped, quoted } from "./markup.js";
import type { ExportSource } from "./source.js";
import { knownAmount } from "./totals.js";

const COLUMNS = [
  "section",
  "at",
  "operation",
  "money_state",
  "verified",
  "value",
  "symbol",
  "amount",
  "asset",
  "network",
  "network_name",
  "test",
  "direction",
  "payer",
  "payee",
  "resource",
  "reference",
  "payment_id",
  "reason",
  "count",
] as const;

type Row = CsvRecord<(typeof COLUMNS)[number]>;

/** Keeps one vendor's business from another: a claim goes to someone outside. */
export async function checkClaim(source: ExportSource, format: string): Promise<void> {
  const { view, filter } = source;
  if (filter.resourceHost === undefined && filter.payee === undefined) {
    const vendors = new Set(
      (await view.totals(filter, "payee")).flatMap(({ key, hosts }) => (hosts?.length ? hosts : key)),
    );
    if (vendors.size > 1) {
      warn(
        `this covers ${counted(vendors.size, "vendor")}. Before you send it to one, add --resource-host or --payee.`,
      );
    }
  }
  if (format !== "bundle" || filter.payee === undefined) return;
  for await (const summary of view.summaries(filter)) {
    if (!namesOtherPayees(summary, source)) continue;
    throw new CommandError(`the receipt of ${safeText(summary.operation)} also tells of money for other payees`, {
      suggestion: "A bundle cannot leave events out. Use --format markdown or csv, which do.",
    });
  }
}

function namesOtherPayees({ money }: ReceiptSummary, { filter }: ExportSource): boolean {
  const isOther = ({ payee }: Movement): boolean =>
    payee !== undefined && comparisonKey(payee) !== comparisonKey(filter.payee);
  return filter.payee !== undefined && (money?.movements ?? []).some(isOther);
}

/** A row for each payment, however many sides saw it, and then the totals. */
export function claimCsv(source: ExportSource): AsyncIterable<string> {
  const { view, filter, glossary } = source;
  async function* rows(): AsyncGenerator<Row, void> {
    const [owed, totals] = [await firstCharges(source), await view.totals(filter)];
    for await (const payment of source.payments()) {
      for (const { at, state, verified, amount, payer, payee, reference } of payment.movements) {
        const { resource, payment_id, receipts } = payment;
        const facts = {
          at,
          operation: receipts[0]?.operation,
          verified,
          payer,
          payee,
          resource,
          reference,
          payment_id,
        };
        const money = { ...moneyCells(amount, payment, glossary), money_state: state };
        yield { section: "payment", ...facts, ...money, reason: reasonOf(payment, source, owed) };
      }
    }
    for (const total of totals) {
      const money = { ...moneyCells(knownAmount(total), total, glossary), money_state: total.state };
      yield { section: "total", ...money, count: total.count };
    }
    for (const total of owed.beyond(totals)) {
      yield { section: "to_refund", ...moneyCells(total.amount, total, glossary), money_state: total.state };
    }
  }
  return csvRecords(COLUMNS, rows());
}

function moneyCells(amount: string | undefined, unit: Payment | Total, glossary: Glossary): Row {
  const { symbol, asset, network, test, direction } = unit;
  const value = wholeUnitsCell(amount, unit);
  const network_name = network && glossary.networkName(network);
  return { value, symbol, amount: { decimal: amount }, asset, network, network_name, test, direction };
}

/** The totals, each payment with its reference, and then the receipts as evidence. */
export async function* claimMarkdown(source: ExportSource): AsyncGenerator<string, void> {
  const owed = await firstCharges(source);
  yield `${(await openingBlocks(source, owed)).join("\n\n")}\n\n## Payments\n\n`;
  let number = 0;
  for await (const payment of source.payments()) {
    const reason = reasonOf(payment, source, owed);
    for (const movement of payment.movements) yield paymentItem(++number, payment, movement, reason, source.glossary);
  }
  for await (const receipt of source.receipts()) {
    yield namesOtherPayees(receipt.summary, source)
      ? `\n---\n\nThe receipt of ${quoted(receipt.summary.operation)} is left out, since it also tells of other payees.\n`
      : `\n---\n\n${receiptMarkdown(receipt, source.glossary)}`;
  }
}

async function openingBlocks(source: ExportSource, owed: FirstCharges): Promise<string[]> {
  const { view, filter, glossary } = source;
  const { finding = "", resourceHost, payee } = filter;
  const vendor = resourceHost ?? payee;
  const totals = await view.totals(filter);
  return [
    vendor === undefined ? "# Refund claim" : `# Refund claim to ${quoted(vendor)}`,
    `**${escaped(findingWording(finding).title)}.** Each reference below can be looked up on its network.`,
    ...cautionLines(source),
    ...(totals.length > 0 ? [totals.map((total) => totalItem(total, totals, glossary)).join("\n")] : []),
    ...owed.beyond(totals).map((total) => {
      const sum = sumText(total.amount, total, glossary);
      return `**To refund:** ${sum}, which is what was paid beyond the first charge of each purchase.`;
    }),
  ];
}

function totalItem(total: Total, totals: readonly Total[], glossary: Glossary): string {
  const { state, direction, count, verified, without_amount } = total;
  const way = totals.some((other) => other.direction !== direction) ? `, direction ${direction ?? "none"}` : "";
  const gaps = without_amount > 0 ? `, ${without_amount} of unknown amount` : "";
  const counts = `${counted(count, "payment")}, ${verified} verified${gaps}`;
  return `- **Total ${STATE_WORDING[state].label}${way}:** ${sumText(knownAmount(total), total, glossary)} (${counts})`;
}

function paymentItem(
  number: number,
  payment: Payment,
  movement: Movement,
  reason: string | undefined,
  glossary: Glossary,
): string {
  const { at, state, verified, amount, payer, payee, reference } = movement;
  const basis = `${STATE_WORDING[state].label}${verified ? ", verified" : ""}`;
  const facts = Object.entries({
    From: payer,
    To: payee,
    For: payment.resource,
    Payment: payment.payment_id,
    Reason: reason,
  });
  const lines = [
    `${number}. ${minuteText(at)} UTC: ${sumText(amount, payment, glossary)}, ${basis}`,
    `- Reference: ${reference === undefined ? "none was recorded" : quoted(reference)}`,
    ...facts.flatMap(([label, value]) => (value ? [`- ${label}: ${quoted(value)}`] : [])),
  ];
  return `${lines.join(`\n${" ".repeat(String(number).length + 2)}`)}\n`;
}

function sumText(amount: string | undefined, unit: Payment | Total, glossary: Glossary): string {
  const place = unit.network === null ? "" : ` on ${quoted(glossary.networkName(unit.network))}`;
  return quoted(amountText(amount, unit)) + place;
}

function reasonOf({ id, findings }: Payment, { filter }: ExportSource, owed: FirstCharges): string | undefined {
  if (owed.has(id)) return "the first charge of its purchase, which was owed";
  return findings.find(({ kind }) => kind === filter.finding)?.reason;
}
