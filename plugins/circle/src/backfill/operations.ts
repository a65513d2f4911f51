import type { AssembledReceipt, Book, BookView, BookWriter, ReceiptSummary } from "@haia-trace/book";
import { CommandError, safeText } from "@haia-trace/kit";
import { UUID } from "../api-access.js";
import { escrowContextId } from "../normalize/fields.js";
import { type NormalizedEvent, stamped } from "../normalize/notification.js";
import { NotChecked } from "./not-checked.js";

export type Target =
  { kind: "transfer"; operation: string } | { kind: "escrow"; operation: string; blockchain: string; contract: string };

const ESCROW_ID = /^([\w-]+):(0x[0-9a-f]{40})$/i;
/** Where the listener records by default. */
const RUN_FOR_NEW_OPERATIONS = "circle";

export function namedTarget(name: string): Target {
  const target = UUID.test(name) ? transferTarget(name.toLowerCase()) : escrowTarget(name);
  if (target) return target;
  const problem = name.startsWith("test:") ? "is simulated, so nobody can be asked about it" : "names no operation";
  throw new CommandError(`${safeText(name)} ${problem}`, {
    suggestion: "Give a transaction's id, or an escrow as BLOCKCHAIN:ADDRESS, such as ARC-TESTNET:0x…",
  });
}

/** Transfers with no final state and escrows that are not resolved, or with `all` every escrow. */
export async function openTargets(view: BookView, all: boolean): Promise<Target[]> {
  const targets = new Map<string, Target | undefined>();
  for await (const { operation, money } of view.summaries({ template: "circle-transfer", status: "partial" })) {
    const isOpen = money?.state === "unknown" && !operation.startsWith("test:");
    if (isOpen) targets.set(operation, transferTarget(operation));
  }
  for await (const { operation } of view.summaries({ template: "escrow-arc", status: all ? undefined : "partial" })) {
    targets.set(operation, escrowTarget(operation));
  }
  return [...targets.values()].filter((target) => target !== undefined);
}

export function transferTarget(operation: string): Target {
  return { kind: "transfer", operation };
}

function escrowTarget(name: string): Target | undefined {
  const [, blockchain, contract] = ESCROW_ID.exec(name) ?? [];
  if (!blockchain || !contract) return undefined;
  const operation = escrowContextId(blockchain, contract);
  return { kind: "escrow", operation, blockchain: blockchain.toUpperCase(), contract: contract.toLowerCase() };
}

export function receiptsOf(book: Book, operation: string): Promise<AssembledReceipt[]> {
  return book.read(async (view) => {
    const receipts: AssembledReceipt[] = [];
    for await (const receipt of view.receipts({ operation, ownOnly: true })) receipts.push(receipt);
    return receipts;
  });
}

/** Adds events to the operation's latest run, and gives how many were new. A refusal undoes the transaction. */
export async function record(
  writer: BookWriter,
  summary: ReceiptSummary | undefined,
  events: readonly NormalizedEvent[],
): Promise<number> {
  if (events.length === 0) return 0;
  const { accepted, rejections } = await writer.append(summary?.run ?? RUN_FOR_NEW_OPERATIONS, events.map(stamped));
  if (rejections[0]) throw new NotChecked(`the book refused an event: ${rejections[0].message}`);
  return accepted;
}
