import { STATUS_CODES } from "node:http";
import { codeOf, messageOf } from "@haia-trace/core/internal";
import { CommandError, counted, safeText, warn, withCommas } from "@haia-trace/kit";
import { DiagLogLevel, diag } from "@opentelemetry/api";
import { type ExportResult, ExportResultCode } from "@opentelemetry/core";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { chooseEndpoint, withoutCredentials } from "./endpoint.js";
import type { ExportSource } from "./source.js";
import { type Emitter, spansOf } from "./spans.js";

const SPANS_A_REQUEST = 512;

export interface Delivery {
  /** Its origin alone. */
  endpoint: string;
  spans: number;
}

interface PartialSuccess {
  rejectedSpans?: number | string;
  errorMessage?: string;
}

/** Sends a request at a time, and stops at the first that is not accepted whole. */
export async function sendReceipts(
  source: ExportSource,
  endpoint: string | undefined,
  version: string,
): Promise<Delivery> {
  const url = chooseEndpoint(endpoint);
  const exporter = new OTLPTraceExporter({ url: url.href });
  const notes = new Set<string>();
  let accepted = 0;
  try {
    for await (const batch of batchesOf(source, emitterOf(version))) {
      const outcome = await sendBatch(exporter, batch);
      const note = outcome.note && safeText(withoutCredentials(outcome.note, url));
      accepted += outcome.accepted;
      if (outcome.problem) throw undelivered(url, note ? `${outcome.problem}: ${note}` : outcome.problem, accepted);
      if (note && notes.size < 5) notes.add(note);
    }
  } finally {
    await exporter.shutdown();
  }
  for (const note of notes) warn(`${url.origin} took the spans, and said: ${note}`);
  return { endpoint: url.origin, spans: accepted };
}

function emitterOf(version: string): Emitter {
  const ours = resourceFromAttributes({ "service.name": "haia-trace" });
  return {
    resource: ours.merge(detectResources({ detectors: [envDetector] })),
    instrumentationScope: { name: "haia-trace", version },
  };
}

async function* batchesOf(source: ExportSource, emitter: Emitter): AsyncGenerator<ReadableSpan[], void> {
  let batch: ReadableSpan[] = [];
  for await (const receipt of source.receipts()) {
    if (batch.push(...spansOf(receipt, emitter)) < SPANS_A_REQUEST) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

async function sendBatch(
  exporter: OTLPTraceExporter,
  spans: ReadableSpan[],
): Promise<{ accepted: number; problem?: string; note?: string }> {
  // The exporter calls any 2xx answer a success. Rejected spans, or an answer that is not OTLP, reach only its logger.
  const logged: unknown[][] = [];
  const log = (...parts: unknown[]): void => void logged.push(parts);
  diag.setLogger({ error: log, warn: log, info: log, debug: log, verbose: log }, DiagLogLevel.WARN);
  const { code, error } = await new Promise<ExportResult>((resolve) => exporter.export(spans, resolve));
  diag.disable();
  if (code !== ExportResultCode.SUCCESS) return { accepted: 0, problem: describeFailure(error) };

  const answer = partialSuccessIn(logged);
  if (!answer) return { accepted: 0, problem: "its answer is not OTLP, so the spans may not have been stored" };
  const rejected = Math.min(Number(answer.rejectedSpans) || 0, spans.length);
  const problem =
    rejected > 0
      ? `it rejected ${counted(rejected, "span")} of the ${withCommas(spans.length)} in one request`
      : undefined;
  return { accepted: spans.length - rejected, problem, note: answer.errorMessage && String(answer.errorMessage) };
}

/** Undefined if the answer is not OTLP. One in OTLP's JSON encoding is understood, though the exporter logs it raw. */
function partialSuccessIn(logged: readonly unknown[][]): PartialSuccess | undefined {
  const partial = logged.find(([message]) => String(message).includes("Partial Success"));
  if (partial) return JSON.parse(String(partial[1]));
  const body = logged.flat().find((part) => part instanceof Uint8Array);
  try {
    return body ? (JSON.parse(new TextDecoder().decode(body)).partialSuccess ?? {}) : {};
  } catch {
    return undefined;
  }
}

/** Statuses and codes only, since the messages that come with them can quote a header. */
function describeFailure(error: (Error & { code?: unknown }) | undefined): string {
  if (typeof error?.code === "number") return `it answered ${error.code} ${STATUS_CODES[error.code] ?? ""}`.trimEnd();
  if (codeOf(error)) return `the request failed with ${codeOf(error)}`;
  if (messageOf(error).includes("retryable")) return "it stayed busy or unavailable (429, 502, 503 or 504)";
  return messageOf(error).includes("timed out") ? "it did not answer in time" : "the request failed";
}

function undelivered(url: URL, problem: string, accepted: number): CommandError {
  return new CommandError(`sending to ${url.origin} stopped after ${counted(accepted, "accepted span")}: ${problem}`, {
    suggestion:
      "Check that it is an OTLP/HTTP receiver (usually port 4318), and any credentials in OTEL_EXPORTER_OTLP_HEADERS. " +
      "Sending again uses the same ids.",
  });
}
