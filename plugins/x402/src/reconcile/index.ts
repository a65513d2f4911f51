export { reconcile } from "./reconcile.js";
export { reconciledJson, renderReconciled, shortfallOf } from "./render.js";
