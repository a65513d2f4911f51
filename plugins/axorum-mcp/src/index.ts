export { createLedgerClient, type LedgerClient, type LedgerClientOptions } from "./client/client.js";
export { configFromEnv, type EnvOptions, type LedgerConfig } from "./client/config.js";
export type {
  Balance,
  FailedSubmission,
  JudgedSubmission,
  Obligation,
  Obligations,
  RecentIntent,
  Submission,
  TransactionRecord,
  Usage,
} from "./client/results.js";
export type { SubmitOptions } from "./client/submit.js";
export { LedgerError } from "./errors.js";
export { mintTransactionId } from "./ids.js";
export type { Amount, Binding, Entry, Intent, UsageMove } from "./intent/contract.js";
export { INTENT_SCHEMA } from "./intent/schema.js";
export { type AxorumPermitOptions, axorumPermit } from "./permit.js";
export { describeSubmission } from "./wording/submission.js";
