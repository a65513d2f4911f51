export type { Budget } from "./budget.js";
export { type GuardCode, GuardError, type GuardedPayment } from "./error.js";
export { type GuardedFetch, guardFetch } from "./guard-fetch.js";
export type { GuardOptions, PurchaseInit } from "./options.js";
export type { PaymentClient } from "./sdk.js";
