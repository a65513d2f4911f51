import { decimalText } from "@haia-trace/core/adapter";
import type { NotificationEnvelope } from "../webhook/envelope.js";
import { escrowContextId, type Fields, idOf, payloadOf, SEQ, textOf, timeOf } from "./fields.js";
import type { NormalizedEvent } from "./notification.js";
import { decodeArguments, ESCROW_LOGS } from "./refund-protocol.js";

interface Meaning {
  name: string;
  fields: Fields;
  /** The chain cannot hold two of these that look alike. */
  isUnique?: boolean;
}

/**
 * A log's event is made from the log alone, with nothing of the notification that carried it: two subscriptions can
 * each deliver one log, and amounts are summed. Undefined if the notification does not name a contract.
 */
export function contractLogEvent(envelope: NotificationEnvelope): NormalizedEvent | undefined {
  const { notification, notificationId, timestamp } = envelope;
  const [blockchain, contract] = [textOf(notification.blockchain), idOf(notification.contractAddress)];
  if (!blockchain || !contract) return undefined;
  const contextId = escrowContextId(blockchain, contract);
  const txHash = idOf(notification.txHash);
  const { name, fields, isUnique } = meaningOf(notification);
  const position = isUnique ? undefined : positionOf(notification);
  const identity = [contextId, txHash ?? notificationId, name, ...Object.values(fields), position];
  return {
    event_id: `circle:${identity.filter((part) => part !== undefined).join(":")}`,
    event_type: `circle.contract.${name}`,
    occurred_at: timeOf(notification.firstConfirmDate) ?? timestamp,
    context_id: contextId,
    seq: name === "payment_created" ? SEQ.deposit : SEQ.log,
    payload: payloadOf({
      blockchain,
      contract_address: contract,
      tx_hash: txHash,
      ...fields,
      nonzero: fields.amount === undefined ? undefined : fields.amount !== "0",
      payment_key: contextId,
    }),
  };
}

function meaningOf({ eventSignature, eventName, topics, data }: Fields): Meaning {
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
 * What tells two like logs of one transaction apart. Live deliveries have no `logIndex`, but an `idempotencyKey` that is
 * a name-based UUID. With neither they count once, which can leave an escrow held but cannot close it falsely.
 */
function positionOf({ logIndex, idempotencyKey }: Fields): string | undefined {
  return decimalText(logIndex) ?? idOf(logIndex) ?? textOf(idempotencyKey);
}
