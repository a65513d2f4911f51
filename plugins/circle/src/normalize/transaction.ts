import { comparisonKey, decimalText } from "@haia-trace/core/adapter";
import type { NotificationEnvelope } from "./envelope.js";
import { escrowContextId, type Fields, idOf, payloadOf, SEQ, textOf, timeOf } from "./fields.js";
import type { NormalizedEvent } from "./notification.js";

/** Any other state is pending, including one that Circle adds later. */
const OUTCOMES = new Map<string, keyof typeof SEQ>([
  ["STUCK", "stuck"],
  ["CONFIRMED", "confirmed"],
  ["COMPLETE", "complete"],
  ["FAILED", "failed"],
  ["DENIED", "failed"],
  // Circle's API reference has both spellings.
  ["CANCELLED", "failed"],
  ["CANCELED", "failed"],
]);

type Direction = "inbound" | "outbound";

/** How a transaction came to be known. */
interface Origin {
  eventId: string;
  time: string;
  fields: Fields;
}

/** Undefined if the notification does not name a transaction and its state. */
export function notifiedTransactionEvent(
  { notification, notificationId, timestamp }: NotificationEnvelope,
  direction: Direction,
): NormalizedEvent | undefined {
  return transactionEvent(notification, direction, {
    eventId: `circle:${notificationId}`,
    time: timeOf(notification.updateDate) ?? timestamp,
    fields: { notification_id: notificationId },
  });
}

/** The event for a transaction as Circle's API gives it. Undefined if it lacks a field that the API always has. */
export function fetchedTransactionEvent(transaction: Fields): NormalizedEvent | undefined {
  const [direction, time] = [textOf(transaction.transactionType)?.toLowerCase(), timeOf(transaction.updateDate)];
  if (!time || !textOf(transaction.blockchain)) return undefined;
  if (direction !== "inbound" && direction !== "outbound") return undefined;
  const eventId = `circle:api:${textOf(transaction.id)}:${textOf(transaction.state)}:${time}`;
  return transactionEvent(transaction, direction, { eventId, time, fields: { source: "api" } });
}

function transactionEvent(transaction: Fields, direction: Direction, origin: Origin): NormalizedEvent | undefined {
  const [id, state] = [textOf(transaction.id), textOf(transaction.state)];
  if (!id || !state) return undefined;
  const outcome = OUTCOMES.get(state) ?? "pending";
  const fields = keptFields(transaction);
  const isCall = isContractCall(fields);
  const kind = isCall ? { kind: "contract_call" } : { kind: "transfer", payment_key: paymentKey(fields) };
  const source_key = direction === "inbound" && !isCall ? sourceKey(fields) : undefined;
  return {
    event_id: origin.eventId,
    event_type: `circle.transaction.${direction}.${outcome}`,
    occurred_at: origin.time,
    context_id: isCall ? callContext(id, fields) : id,
    seq: SEQ[outcome],
    payload: payloadOf({ id, state, ...kind, source_key, ...fields, ...origin.fields }),
  };
}

type KeptFields = Record<string, string | (string | null)[] | undefined>;

function keptFields(notification: Fields): KeptFields {
  const listed: unknown[] = Array.isArray(notification.amounts) ? notification.amounts : [];
  const amounts = listed.map((amount) => decimalText(amount) ?? null);
  return {
    ref_id: textOf(notification.refId),
    operation: textOf(notification.operation),
    blockchain: textOf(notification.blockchain),
    wallet_id: textOf(notification.walletId),
    token_id: textOf(notification.tokenId),
    amounts: amounts.length > 0 ? amounts : undefined,
    // Several amounts are of several NFTs, and have no total.
    amount: (amounts.length === 1 && amounts[0]) || undefined,
    amount_in_usd: decimalText(notification.amountInUSD),
    source_address: idOf(notification.sourceAddress),
    destination_address: idOf(notification.destinationAddress),
    contract_address: idOf(notification.contractAddress),
    function_signature: textOf(notification.abiFunctionSignature),
    tx_hash: idOf(notification.txHash),
    network_fee: decimalText(notification.networkFee),
    error_reason: textOf(notification.errorReason),
  };
}

/** Real deliveries can leave `operation` out. A transfer may name its token's contract, but has a token and amount. */
function isContractCall({ operation, contract_address, function_signature, token_id, amounts }: KeptFields): boolean {
  if (operation) return operation !== "TRANSFER";
  if (function_signature) return true;
  return contract_address ? !token_id || !amounts : !token_id && !amounts;
}

function callContext(id: string, fields: KeptFields): string | undefined {
  // Every deposit needs an approval first. It moves no money, so it must not leave an operation that has no receipt.
  if (fields.function_signature === "approve(address,uint256)") return undefined;
  const [blockchain, contract] = [
    textOf(fields.blockchain),
    textOf(fields.contract_address ?? fields.destination_address),
  ];
  return blockchain && contract ? escrowContextId(blockchain, contract) : id;
}

/** The sender's operation, should it be an escrow: a payout is then already in that escrow's receipt. */
function sourceKey({ blockchain, source_address }: KeptFields): string | undefined {
  const [chain, source] = [textOf(blockchain), textOf(source_address)];
  return chain && source ? escrowContextId(chain, source) : undefined;
}

/** What both ends of a transfer have in common. It names no payment: one hash can carry two like transfers. */
function paymentKey({
  blockchain,
  tx_hash,
  source_address,
  destination_address,
  amount,
}: KeptFields): string | undefined {
  const parts = [blockchain, tx_hash, source_address, destination_address, comparisonKey(amount)];
  return parts.every(Boolean) ? parts.join(":") : undefined;
}
