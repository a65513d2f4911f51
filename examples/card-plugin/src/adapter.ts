import { createRecorder, type EventInput, type EventWriter } from "haia-trace";
import { decimalText, isRecord } from "haia-trace/adapter";

/** A notice from the card processor, which this example makes up. */
export interface Notice {
  id: string;
  type: "authorized" | "captured" | "refunded" | "declined";
  at: string;
  charge: string;
  /** In cents. */
  amount: string | number;
  currency: string;
  merchant: string;
  reason?: string;
}

const TYPES = ["authorized", "captured", "refunded", "declined"];

export function isNotice(value: unknown): value is Notice {
  if (!isRecord(value) || !TYPES.includes(value.type as string)) return false;
  const texts = [value.id, value.at, value.charge, value.currency, value.merchant];
  return texts.every((text) => typeof text === "string" && text !== "") && decimalText(value.amount) !== undefined;
}

export function eventFor({ id, type, at, charge, amount, currency, merchant, reason }: Notice): EventInput {
  return {
    // Both ids come from the notice, so one that is delivered twice, or to another process, counts once.
    event_id: `card:${id}`,
    context_id: `card:${charge}`,
    event_type: `card.charge.${type}`,
    occurred_at: at,
    role: "payer",
    // Only these fields are kept: a notice may also hold the card's number.
    payload: { notice: id, charge, amount: decimalText(amount), currency, merchant, reason },
  };
}

/** For an app's webhook handler. The function says whether the notice was recorded. */
export function traceCards(writer: EventWriter): (notice: Notice) => boolean {
  const recorder = createRecorder({ adapter: "card", writer });
  return (notice) => recorder.record(eventFor(notice));
}
