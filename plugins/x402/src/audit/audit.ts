import type { Book, BookView, Unit } from "@haia-trace/book";
import { createRecorder, type EventInput, type TraceEvent } from "@haia-trace/core";
import { keepFault } from "@haia-trace/kit/rpc";
import { ADAPTER } from "../capture/destination.js";
import { transferFields } from "../chain/answers.js";
import { chunksOf, groupsOf } from "../chain/group.js";
import type { ChainReader, Statement, WalletTransfer } from "../chain/reader.js";
import type { Chains } from "../reconcile/connect.js";
import { AUDIT_TEMPLATES } from "../reconcile/operations.js";
import { reconcileOpen } from "../reconcile/reconcile.js";
import { appendAll } from "../reconcile/record.js";
import { digest } from "../wire/digest.js";
import { type Holding, holdingKey, isoTime, moveBookmark, rememberBalances } from "./bookmarks.js";
import { receiptById, withoutReceipts } from "./match.js";
import type { AuditPlan } from "./plan.js";

export const AUDIT_RUN = "x402-audit";
const TRANSACTIONS_AT_ONCE = 200;

export type Way = "in" | "out";

export interface Unrecorded {
  direction: Way;
  amount: bigint;
  counterparty?: string;
  reference: string;
}

export interface Audit {
  holding: Holding;
  unit: Unit;
  /** Absent if the endpoint failed. The transfers are then only those read until it did. */
  statement?: Statement;
  fault?: string;
  moved: Record<Way, { amount: bigint; count: number }>;
  unrecorded: Unrecorded[];
}

/** How far the closing balance is above what the transfers add up to. Undefined if a balance is not known. */
export function differenceOf({ statement, moved }: Audit): bigint | undefined {
  const [opening, closing] = [statement?.opening.balance, statement?.closing.balance];
  if (opening === undefined || closing === undefined) return undefined;
  return closing - (opening + moved.in.amount - moved.out.amount);
}

export async function auditHolding(
  book: Book,
  chains: Chains,
  { start, accounts, ...holding }: AuditPlan,
  onProgress: (audit: Audit) => void = () => {},
): Promise<Audit> {
  const { wallet, network, asset } = holding;
  const moved = { in: { amount: 0n, count: 0 }, out: { amount: 0n, count: 0 } };
  const audit: Audit = { holding, unit: book.glossary.unitOf(asset, network), moved, unrecorded: [] };

  // A payment whose answer was lost learns its transaction here, and is then matched like any other.
  for (const party of ["payer", "payee"]) {
    for await (const _outcomes of reconcileOpen(book, chains, { [party]: wallet, network })) onProgress(audit);
  }
  try {
    const reader = chains.readers.get(network) as ChainReader;
    audit.statement = await reader.readStatement({ wallet, asset, start, accounts }, async (transfers) => {
      // Anyone can log a transfer of nothing from any wallet, to plant a look-alike address in its history.
      const real = transfers.filter(({ amount }) => amount > 0n);
      const transactions = groupsOf(real, ({ transaction }) => transaction);
      for (const chunk of chunksOf(transactions, TRANSACTIONS_AT_ONCE)) await account(book, audit, chunk.flat());
      onProgress(audit);
    });
    await close(book, audit, audit.statement);
  } catch (error) {
    audit.fault = keepFault(error).message;
  }
  return audit;
}

/** Counts transfers, and records those with no receipt. */
async function account(book: Book, audit: Audit, transfers: WalletTransfer[]): Promise<void> {
  const { holding, unit, moved } = audit;
  const { wallet, network, asset } = holding;
  const wayOf = ({ payer }: WalletTransfer): Way => (payer === wallet ? "out" : "in");
  for (const transfer of transfers) {
    moved[wayOf(transfer)].amount += transfer.amount;
    moved[wayOf(transfer)].count++;
  }
  const events: TraceEvent[] = [];
  try {
    for (const transfer of await book.read((view) => withoutReceipts(view, wallet, unit, transfers))) {
      const { time, paymentId } = await transfer.describe();
      const known = paymentId && (await book.read((view) => receiptById(view, paymentId, unit, transfer)));
      if (known === "fitting") continue;
      const { amount, payer, payee, transaction: reference } = transfer;
      const direction = wayOf(transfer);
      audit.unrecorded.push({ direction, amount, counterparty: direction === "out" ? payee : payer, reference });

      const transferId = digest(`transfer ${network} ${asset} ${reference} ${transfer.index}`);
      const event_id = `${transferId}-${direction}`;
      const { isRecorded, isShared } = await book.read((view) => transactionIn(view, reference, event_id));
      if (isRecorded) continue;
      const id = paymentId && known === "none" ? paymentId : transferId;
      events.push(
        factEvent({
          event_id,
          event_type: direction === "out" ? "chain.audit.sent" : "chain.audit.received",
          context_id: id,
          occurred_at: isoTime(time),
          payload: {
            ...{ network, asset, block_number: transfer.block, ...transferFields(transfer) },
            // With no id the book would take it for another payment of its transaction that has the same terms.
            payment_id: isShared ? id : undefined,
          },
        }),
      );
    }
  } finally {
    if (events.length > 0) await appendAll(book, AUDIT_RUN, events);
  }
}

/** Whether an earlier audit recorded this event, and whether a receipt names its transaction. */
async function transactionIn(
  view: BookView,
  reference: string,
  eventId: string,
): Promise<{ isRecorded: boolean; isShared: boolean }> {
  const found = { isRecorded: false, isShared: false };
  for await (const { summary, receipt } of view.receipts({ reference })) {
    found.isRecorded ||= receipt.events.some(({ event_id }) => event_id === eventId);
    found.isShared ||= !AUDIT_TEMPLATES.includes(summary.template);
  }
  return found;
}

/** A sum that is off leaves the bookmark where it was, so that the next audit reads the same stretch again. */
async function close(book: Book, audit: Audit, statement: Statement): Promise<void> {
  const { holding } = audit;
  const { opening, closing } = statement;
  const difference = differenceOf(audit);
  if (difference) return;
  await book.write(async (writer) => {
    await moveBookmark(writer, holding, statement);
    if (difference === undefined || opening.block === closing.block) return;
    await rememberBalances(writer, holding, statement);
    const balances = {
      opening: String(opening.balance),
      opened_at: isoTime(opening.time),
      closing: String(closing.balance),
    };
    const event = factEvent({
      event_id: digest(`balanced ${holdingKey(holding)} ${opening.block} ${opening.time} ${closing.block}`),
      event_type: "chain.audit.balanced",
      occurred_at: isoTime(closing.time),
      payload: { ...holding, block_number: closing.block, ...balances },
    });
    await writer.append(AUDIT_RUN, [event]);
  });
}

/** The same to the byte whoever records it, so that two audits at once record it once. */
function factEvent(input: EventInput): TraceEvent {
  return createRecorder({ adapter: ADAPTER, tags: {} }).event(input);
}
