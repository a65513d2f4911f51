import { TraceError } from "../errors.js";
import type { SinkErrorHandler } from "../event/sink.js";
import { LONGEST_IDENTITY, MOST_EVENTS_A_REQUEST } from "./wire.js";

export interface CpWriterOptions {
  /** Where `haia-trace serve` or the Control Plane listens. */
  url: string;
  /** An ingest key. The Control Plane calls that scope `ingest:write`. */
  apiKey: string;
  /** Who the events belong to. It must stay the same across restarts. */
  agentId: string;
  userId?: string;
  runId?: string;
  onError?: SinkErrorHandler;
  /** Default 100; the API takes at most 500. */
  batchSize?: number;
  /** Default 2000. */
  flushIntervalMs?: number;
  /** Default 10000 events, counting those in flight. */
  maxQueue?: number;
  /** Default 2. */
  maxRetries?: number;
  /** Default 10000, for each attempt. */
  timeoutMs?: number;
  fetch?: typeof fetch;
}

export type CpSettings = Required<Omit<CpWriterOptions, "userId" | "runId" | "onError">> &
  CpWriterOptions & { writerId: string };

/** Timers fire at once beyond this. */
const LARGEST_COUNT = 2 ** 31 - 1;

/** Fills in the defaults, and throws for a wiring mistake. No message repeats the URL or the key. */
export function resolveSettings(options: CpWriterOptions): CpSettings {
  const apiKey = typeof options.apiKey === "string" ? options.apiKey.trim() : "";
  if (!/^[\x20-\x7e]+$/.test(apiKey)) throw optionError("apiKey", "an ingest key, on one line");
  assertIdentity("agentId", options.agentId);
  if (options.userId !== undefined) assertIdentity("userId", options.userId);
  return {
    ...options,
    url: ingestUrl(options.url),
    apiKey,
    writerId: `${Date.now()}-${Math.random().toString(36).slice(2, 10)}`,
    batchSize: Math.min(count("batchSize", options.batchSize ?? 100, 1), MOST_EVENTS_A_REQUEST),
    flushIntervalMs: count("flushIntervalMs", options.flushIntervalMs ?? 2000, 0),
    maxQueue: count("maxQueue", options.maxQueue ?? 10_000, 1),
    maxRetries: count("maxRetries", options.maxRetries ?? 2, 0),
    timeoutMs: count("timeoutMs", options.timeoutMs ?? 10_000, 1),
    fetch: options.fetch ?? ((input, init): Promise<Response> => fetch(input, init)),
  };
}

function ingestUrl(base: string): string {
  const url = URL.canParse(base) ? new URL(base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw optionError("url", "an http or https URL with no credentials or query");
  }
  return `${url.origin}${url.pathname.replace(/\/+$/, "")}/v1/events:batch`;
}

function assertIdentity(name: string, value: unknown): void {
  if (typeof value !== "string" || value.trim() === "" || value.length > LONGEST_IDENTITY) {
    throw optionError(name, `text of 1 to ${LONGEST_IDENTITY} characters`);
  }
}

function count(name: string, value: number, least: number): number {
  if (Number.isInteger(value) && value >= least && value <= LARGEST_COUNT) return value;
  throw optionError(name, `a whole number from ${least} to ${LARGEST_COUNT}`);
}

function optionError(name: string, expected: string): TraceError {
  return new TraceError("invalid_option", `createCpEventWriter: ${name} must be ${expected}`);
}
