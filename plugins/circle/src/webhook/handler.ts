import { createRecorder, type EventInput, TraceError, type TraceEvent } from "@haia-trace/core";
import { messageOf } from "@haia-trace/core/adapter";
import { type NotificationEnvelope, parseNotificationEnvelope, type RawBody } from "../normalize/envelope.js";
import { ADAPTER, signedEvents, unmappedEvent } from "../normalize/notification.js";
import { vouchedFor } from "../normalize/unsigned.js";
import { createMemoryDedupeStore, type DedupeStore, type WriteEvent, writingOnce } from "./dedupe.js";
import { resultOf, type WebhookResult } from "./result.js";
import { markedAsTest, TEST_KEY_ID } from "./test-events.js";
import type { Verifier } from "./verifier.js";

export type WebhookHeaders = Pick<Headers, "get"> | Record<string, string | string[] | undefined>;

export interface WebhookHandlerOptions {
  verifier: Verifier;
  write: WriteEvent;
  /** The subscription ids to accept. A signature shows that Circle sent a body, not that it was meant for you. */
  subscriptions?: readonly string[];
  /** Verifies what `circle trigger` sends. Its events are marked as tests. */
  testVerifier?: Verifier;
  normalize?: (envelope: NotificationEnvelope) => readonly (EventInput & { seq?: number })[];
  dedupe?: DedupeStore;
  /** The time of an event that `normalize` gave none. By default, the notification's. */
  now?: () => string;
  /** The id of an event that `normalize` gave none. By default, one derived from the notification's. */
  newId?: () => string;
}

export interface WebhookHandler {
  handle(rawBody: RawBody, headers: WebhookHeaders): Promise<WebhookResult>;
}

const CONNECTIVITY_CHECK = "webhooks.test";
const LONGEST_UNSIGNED_CHECK = 1024;

export function createWebhookHandler(options: WebhookHandlerOptions): WebhookHandler {
  if (typeof options.verifier?.verify !== "function" || typeof options.write !== "function") {
    throw new TypeError("createWebhookHandler needs a verifier and a write function");
  }
  const isAllowed = subscriptionTest(options.subscriptions);
  const record = createDeliveryRecorder(options);

  async function handle(rawBody: RawBody, headers: WebhookHeaders): Promise<WebhookResult> {
    const body = bytesOf(rawBody);
    const [signature, keyId] = [headerOf(headers, "x-circle-signature"), headerOf(headers, "x-circle-key-id")];
    if (!signature || !keyId) return answerUnsigned(body);

    const isTest = keyId === TEST_KEY_ID;
    const refusal = await refusalOf(isTest ? options.testVerifier : options.verifier, body, signature, keyId);
    if (refusal) return refusal;

    let envelope: NotificationEnvelope;
    try {
      envelope = parseNotificationEnvelope(body);
    } catch (error) {
      return resultOf("invalid_envelope", { reason: messageOf(error) });
    }
    if (envelope.notificationType === CONNECTIVITY_CHECK) return resultOf("connectivity_check", { envelope });
    if (isTest || isAllowed(envelope.subscriptionId)) return record(envelope, isTest);
    const reason = `subscription ${envelope.subscriptionId} is not on the allow-list`;
    return resultOf("unknown_subscription", { envelope, reason });
  }

  return { handle };
}

function subscriptionTest(subscriptions: readonly string[] | undefined): (subscriptionId: string) => boolean {
  if (subscriptions === undefined) return () => true;
  if (!Array.isArray(subscriptions) || subscriptions.length === 0 || subscriptions.some((id) => !id?.trim?.())) {
    throw new TraceError("invalid_option", "subscriptions must list one or more subscription ids");
  }
  const allowed = new Set(subscriptions.map((id) => id.trim().toLowerCase()));
  return (subscriptionId) => allowed.has(subscriptionId.toLowerCase());
}

/** Express leaves the body undefined when a request has none. */
function bytesOf(rawBody: RawBody | undefined): Uint8Array {
  if (typeof rawBody === "string" || rawBody === undefined) return new TextEncoder().encode(rawBody);
  if (ArrayBuffer.isView(rawBody)) return rawBody;
  if (rawBody instanceof ArrayBuffer) return new Uint8Array(rawBody);
  throw new TypeError("handle() needs the raw body, not parsed JSON: in Express, use express.raw() on this route");
}

function headerOf(headers: WebhookHeaders, name: string): string {
  if (typeof headers.get === "function") return headers.get(name) ?? "";
  const record = headers as Record<string, unknown>;
  return String(record[name] ?? Object.entries(record).find(([key]) => key.toLowerCase() === name)?.[1] ?? "");
}

/** Circle's check of a new endpoint can be unsigned. Its 200 keeps nothing, so it needs no proof. */
function answerUnsigned(body: Uint8Array): WebhookResult {
  if (body.length <= LONGEST_UNSIGNED_CHECK && claimsToBeCheck(body)) return resultOf("connectivity_check");
  return resultOf("missing_signature", { reason: "X-Circle-Signature or X-Circle-Key-Id is missing" });
}

function claimsToBeCheck(body: Uint8Array): boolean {
  try {
    return JSON.parse(new TextDecoder().decode(body)).notificationType === CONNECTIVITY_CHECK;
  } catch {
    return false;
  }
}

async function refusalOf(
  verifier: Verifier | undefined,
  body: Uint8Array,
  signature: string,
  keyId: string,
): Promise<WebhookResult | undefined> {
  if (!verifier) return resultOf("invalid_signature", { reason: "the test key is not trusted here" });
  try {
    if ((await verifier.verify(body, signature, keyId)) === true) return undefined;
    return resultOf("invalid_signature", { reason: "the key is unknown, or did not sign this body" });
  } catch (error) {
    return resultOf("key_resolution_failed", { reason: messageOf(error) });
  }
}

function createDeliveryRecorder(
  options: WebhookHandlerOptions,
): (envelope: NotificationEnvelope, isTest: boolean) => Promise<WebhookResult> {
  const { normalize = signedEvents, now, newId } = options;
  const recorder = createRecorder({ adapter: ADAPTER });
  const writeOnce = writingOnce(options.write, options.dedupe ?? createMemoryDedupeStore());

  function eventsOf(envelope: NotificationEnvelope): { event: TraceEvent; needsId: boolean }[] {
    const inputs: ReturnType<typeof normalize> = normalize(envelope).map(vouchedFor);
    return (inputs.length > 0 ? inputs : [unmappedEvent(envelope)]).map((input, index) => {
      const event = recorder.event({
        ...input,
        event_id: input.event_id ?? `circle:${envelope.notificationId}:${index}`,
        occurred_at: input.occurred_at ?? now?.() ?? envelope.timestamp,
      });
      event.seq = input.seq ?? event.seq;
      return { event, needsId: input.event_id === undefined };
    });
  }

  return async (envelope, isTest) => {
    try {
      const events: TraceEvent[] = [];
      let isNew = false;
      for (const { event: real, needsId } of eventsOf(envelope)) {
        const derived = isTest ? markedAsTest(real) : real;
        const event = needsId && newId ? { ...derived, event_id: newId() } : derived;
        if (await writeOnce(derived.event_id, event)) isNew = true;
        events.push(event);
      }
      return resultOf(isNew ? "recorded" : "duplicate", { envelope, events });
    } catch (error) {
      return resultOf("record_failed", { envelope, reason: messageOf(error) });
    }
  };
}
