import { createRecorder, type EventInput, type TraceEvent } from "@haia-trace/core";
import { decimalText } from "@haia-trace/core/adapter";
import { notifiedLogEvent } from "./contract-log.js";
import type { NotificationEnvelope } from "./envelope.js";
import { idOf, payloadOf, SEQ, textOf } from "./fields.js";
import { notifiedTransactionEvent } from "./transaction.js";
import { markedAsUnsigned } from "./unsigned.js";

/** Every field comes from the notification, so a redelivery to any process gives the same event. */
export interface NormalizedEvent extends EventInput {
  event_id: string;
  occurred_at: string;
  seq: number;
}

/**
 * A notification's events. There is always one, even if it only names a notification that has no mapping. They are
 * marked `unsigned`, since anyone can make up an envelope. A webhook handler lifts the mark from those that it verified.
 */
export function normalizeNotification(envelope: NotificationEnvelope): NormalizedEvent[] {
  return signedEvents(envelope).map(markedAsUnsigned);
}

export function signedEvents(envelope: NotificationEnvelope): NormalizedEvent[] {
  return [mappedEvent(envelope) ?? unmappedEvent(envelope)];
}

export const ADAPTER = "trace-circle";

/** The event as a run holds it. */
export function stamped(event: NormalizedEvent): TraceEvent {
  return { ...createRecorder({ adapter: ADAPTER }).event(event), seq: event.seq };
}

function mappedEvent(envelope: NotificationEnvelope): NormalizedEvent | undefined {
  switch (envelope.notificationType) {
    case "transactions.inbound":
      return notifiedTransactionEvent(envelope, "inbound");
    case "transactions.outbound":
      return notifiedTransactionEvent(envelope, "outbound");
    case "contracts.eventLog":
      return notifiedLogEvent(envelope);
    default:
      return undefined;
  }
}

/** Only named fields are kept: other products' notifications can carry personal details. */
export function unmappedEvent(envelope: NotificationEnvelope): NormalizedEvent {
  const { notification } = envelope;
  return {
    event_id: `circle:${envelope.notificationId}`,
    event_type: "circle.notification.unmapped",
    occurred_at: envelope.timestamp,
    seq: SEQ.pending,
    payload: payloadOf({
      notification_type: envelope.notificationType,
      notification_id: envelope.notificationId,
      id: textOf(notification.id),
      state: textOf(notification.state),
      wallet_address: idOf(notification.walletAddress),
      domain: decimalText(notification.domain),
      token_address: idOf(notification.tokenAddress),
      amount: decimalText(notification.amount),
      tx_hash: idOf(notification.txHash),
    }),
  };
}
