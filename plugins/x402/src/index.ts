export { type AxiosRequest, traceAxios } from "./capture/axios.js";
export { traceFetch } from "./capture/fetch.js";
export { traceHandler } from "./capture/handler.js";
export { type TraceMiddleware, traceMiddleware } from "./capture/middleware.js";
export type { CaptureOptions } from "./capture/options.js";
export { type TracedRequest, type TraceKind, type TraceOptions, type TraceResult, trace } from "./capture/trace.js";
export { type McpRequest, traceTransport } from "./capture/transport.js";
