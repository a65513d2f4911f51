export type { CaptureOptions } from "./capture/destination.js";
export { traceFetch } from "./capture/fetch.js";
export { type TraceMiddleware, traceMiddleware } from "./capture/middleware.js";
export { type TraceKind, type TraceOptions, type TraceResult, trace } from "./capture/trace.js";
