export { type ChainOptions, type Chains, connect } from "./connect.js";
export type { Outcome } from "./outcome.js";
export { reconcileOpen, reconcilePayments } from "./reconcile.js";
