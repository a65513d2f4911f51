export {
  assertNotificationEnvelope,
  type NotificationEnvelope,
  parseNotificationEnvelope,
  type RawBody,
} from "./normalize/envelope.js";
export { escrowContextId } from "./normalize/fields.js";
export { type NormalizedEvent, normalizeNotification } from "./normalize/notification.js";
export { createMemoryDedupeStore, type DedupeStore } from "./webhook/dedupe.js";
export {
  createWebhookHandler,
  type WebhookHandler,
  type WebhookHandlerOptions,
  type WebhookHeaders,
} from "./webhook/handler.js";
export { type CircleKeyResolverOptions, createCircleKeyResolver } from "./webhook/key-resolver.js";
export type { WebhookOutcome, WebhookResult } from "./webhook/result.js";
export { createVerifier, type KeyResolver, type Verifier } from "./webhook/verifier.js";
