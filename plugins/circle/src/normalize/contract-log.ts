import { decimalText } from "@haia-trace/core/adapter";
import type { NotificationEnvelope } from "./envelope.js";
import { escrowContextId, type Fields, idOf, payloadOf, SEQ, textOf, timeOf } from "./fields.js";
import type { NormalizedEvent } from "./notification.js";
import { decodeArguments, ESCROW_LOGS } from "./refund-protocol.js";

interface Meaning {
  name: string;
  fields: Fields;
  /** The chain cannot hold two of these that look alike. */
  isUnique?: boolean;
}

/** A contract's log, from a notification or from the chain. */
export interface ContractLog extends Meaning {
  blockchain: string;
  contract: string;
  txHash: string | undefined;
  time: string;
  /** Who reported it, and what that reporter tells two like logs of one transaction apart by. */
  report: Fields & { source: "webhook" | "chain" };
}

/** Undefined if the notification does not name a contract. */
export function notifiedLogEvent(envelope: NotificationEnvelope): NormalizedEvent | undefined {
  const { notification, notificationId, timestamp } = envelope;
  const [blockchain, contract] = [textOf(notification.blockchain), idOf(notification.contractAddress)];
  if (!blockchain || !contract) return undefined;
  const txHash = idOf(notification.txHash);
  const meaning = meaningOf(notification);
  const position = meaning.isUnique ? {} : positionOf(notification, txHash ? undefined : notificationId);
  const time = timeOf(notification.firstConfirmDate) ?? timestamp;
  return logEvent({ ...meaning, blockchain, contract, txHash, time, report: { source: "webhook", ...position } });
}

/**
 * The id holds all that the event says, so two reports of one log never clash. If they differ, as in their times, they
 * are two events, and the template's `copies` rule counts the log once.
 */
export function logEvent({ blockchain, contract, txHash, time, name, fields, report }: ContractLog): NormalizedEvent {
  const contextId = escrowContextId(blockchain, contract);
  const identity = [contextId, txHash, name, ...Object.values(fields), ...Object.values(report), time];
  return {
    event_id: `circle:${identity.filter((part) => part !== undefined).join(":")}`,
    event_type: `circle.contract.${name}`,
    occurred_at: time,
    context_id: contextId,
    seq: name === "payment_created" ? SEQ.deposit : SEQ.log,
    payload: payloadOf({
      blockchain,
      contract_address: contract,
      tx_hash: txHash,
      ...fields,
      nonzero: fields.amount === undefined ? undefined : fields.amount !== "0",
      payment_key: contextId,
      ...report,
    }),
  };
}

export function meaningOf({ eventSignature, eventName, topics, data }: Fields): Meaning {
  // Circle's guide shows the signature as `eventName`; live deliveries have `eventSignature`.
  const signature = textOf(eventSignature) ?? textOf(eventName);
  const log = ESCROW_LOGS.get(signature ?? "");
  if (signature && !log) return { name: "other_log", fields: { event_signature: signature } };
  const decoded = log && decodeArguments(log, topics, data);
  if (log && decoded) return { name: log.name, fields: decoded, isUnique: log.isUnique };
  const words = Array.isArray(topics) ? topics.filter(textOf) : undefined;
  return { name: "undecoded", fields: { event_signature: signature, topics: words, data: textOf(data) } };
}

/**
 * Live deliveries have no `logIndex`, but an `idempotencyKey` that is a name-based UUID. With neither, like logs count
 * once until the chain is read, which can leave an escrow held but cannot close it falsely.
 */
function positionOf({ logIndex, idempotencyKey }: Fields, lastResort: string | undefined): Fields {
  const log_index = decimalText(logIndex) ?? idOf(logIndex);
  return log_index ? { log_index } : { idempotency_key: textOf(idempotencyKey) ?? lastResort };
}
