import type { BookView, BookWriter } from "@haia-trace/book";
import { parseDecimal } from "@haia-trace/core/adapter";
import type { Charge } from "./budget.js";

/**
 * Outside `exact`, a seller may take all that was signed for and report less. The difference counts against budgets
 * until the chain gives the amount.
 */
export interface Margin extends Charge {
  operation: string;
}

const MARGINS = "guard.margins";
/** Longer than any period, and than any authorization should last. */
const KEPT_MS = 32 * 86_400_000;

export async function marginsIn(view: BookView): Promise<Margin[]> {
  return (await view.recall<Margin[]>(MARGINS)) ?? [];
}

/** Notes the margin of a payment that has been answered, if it has one. Gives how many there are then. */
export async function noteMargin(writer: BookWriter, operation: string, signed: Charge): Promise<number> {
  const reported = await reportedAmount(writer, operation);
  if (reported === undefined || reported >= BigInt(signed.amount)) return 0;
  const isKept = (margin: Margin): boolean => margin.operation !== operation && margin.at > Date.now() - KEPT_MS;
  const margins = (await marginsIn(writer)).filter(isKept);
  margins.push({ ...signed, operation, amount: String(BigInt(signed.amount) - reported) });
  await writer.remember(MARGINS, margins);
  return margins.length;
}

/** Drops the margins of payments that the chain has spoken of. */
export async function dropProvenMargins(writer: BookWriter): Promise<void> {
  const margins = await marginsIn(writer);
  const open: Margin[] = [];
  for (const margin of margins) if ((await reportedAmount(writer, margin.operation)) !== undefined) open.push(margin);
  if (open.length < margins.length) await writer.remember(MARGINS, open);
}

/** The amount, while it is only the seller's word. A batch has no transfer of its own, so nothing could correct its. */
async function reportedAmount(view: BookView, operation: string): Promise<bigint | undefined> {
  for await (const { receipt } of view.receipts({ operation, ownOnly: true, template: "x402-buyer" })) {
    const { money, events } = receipt;
    const isProven = money?.verified || (money?.state === "paid" && events.some(isSighting));
    const isBatched = events.some(({ payload }) => (payload.settle as { deferred?: boolean } | undefined)?.deferred);
    const amount = parseDecimal(money?.amount);
    if (!isProven && !isBatched && amount) return amount.units / 10n ** BigInt(amount.scale);
  }
  return undefined;
}

function isSighting({ event_type }: { event_type: string }): boolean {
  return event_type === "chain.transfer.seen";
}
