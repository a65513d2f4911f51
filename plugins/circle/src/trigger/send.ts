import { type KeyObject, sign } from "node:crypto";
import { codeOf, messageOf } from "@haia-trace/core/adapter";
import { CommandError } from "@haia-trace/kit";
import type { NotificationEnvelope } from "../normalize/envelope.js";
import { TEST_KEY_ID } from "../webhook/test-events.js";
import { notificationsOf, type Scenario } from "./scenarios.js";
import { loadTestKey } from "./test-key.js";

export interface Delivery {
  notification_id: string;
  notification_type: string;
  /** The transaction's state, or the log's signature. */
  detail: string;
  status: number;
}

const TIMEOUT_MS = 10_000;
const LISTEN_ADVICE = "Start `haia-trace circle listen --trust-test-key` with the same --dir, and check --url.";

/** Sends a story in order, and stops at the first delivery that is not acknowledged. */
export async function sendScenario(scenario: Scenario, url: string, dir: string): Promise<Delivery[]> {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new CommandError("--url must be an http or https URL", {
      suggestion: "Give the one that the listener printed.",
    });
  }
  const key = loadTestKey(dir);
  const deliveries: Delivery[] = [];
  for (const envelope of notificationsOf(scenario)) {
    const { notificationId, notificationType, notification } = envelope;
    const status = await post(envelope, url, key);
    if (status !== 200) {
      const suggestion = status >= 500 ? "The listener's output says why." : LISTEN_ADVICE;
      throw new CommandError(`${new URL(url).origin} answered ${status} to ${notificationType}`, { suggestion });
    }
    const detail = String(notification.state ?? notification.eventSignature);
    deliveries.push({ notification_id: notificationId, notification_type: notificationType, detail, status });
  }
  return deliveries;
}

async function post(envelope: NotificationEnvelope, url: string, key: KeyObject): Promise<number> {
  const body = JSON.stringify(envelope);
  const headers = {
    "content-type": "application/json",
    "x-circle-key-id": TEST_KEY_ID,
    "x-circle-signature": sign("sha256", Buffer.from(body), key).toString("base64"),
  };
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(url, { method: "POST", body, headers, signal, redirect: "manual" });
    await response.body?.cancel();
    return response.status;
  } catch (cause) {
    const reason = codeOf((cause as Error).cause) ?? messageOf(cause);
    throw new CommandError(`cannot reach ${new URL(url).origin}: ${reason}`, { cause, suggestion: LISTEN_ADVICE });
  }
}
