import { codeOf, messageOf, TraceError } from "../errors.js";
import { isRecord } from "../json.js";
import type { CpSettings } from "./options.js";
import { KEY_HEADER, WRITER_HEADER } from "./wire.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;
const LONGEST_ANSWER_BYTES = 1024 * 1024;
const LONGEST_QUOTE = 300;

type Attempt = { answer: string } | { fault: string; retry: boolean; retryAfterMs?: number };

/** Sends one batch, and gives the fault to report if the API did not confirm all of it. Never rejects. */
export async function deliverBatch(events: string[], settings: CpSettings): Promise<TraceError | undefined> {
  const body = `{"events":[${events.join(",")}]}`;
  // The other side's words may echo the request's headers.
  const quote = (text: string): string => text.replaceAll(settings.apiKey, "[key]").slice(0, LONGEST_QUOTE);

  for (let retries = 0; ; retries++) {
    const attempt = await post(body, settings);
    if ("answer" in attempt) return judgeAnswer(attempt.answer, events.length, quote);
    if (!attempt.retry || retries === settings.maxRetries) {
      const message = `${events.length} event(s) were not delivered to the Control Plane: ${quote(attempt.fault)}`;
      return new TraceError("delivery_failed", message);
    }
    const delay = Math.min(attempt.retryAfterMs ?? FIRST_RETRY_MS * 2 ** retries, LONGEST_RETRY_MS);
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
}

async function post(body: string, settings: CpSettings): Promise<Attempt> {
  const abort = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  // A race, because a caller's `fetch` may ignore the signal.
  const timedOut = new Promise<Attempt>((resolve) => {
    timer = setTimeout(resolve, settings.timeoutMs, { fault: `timed out after ${settings.timeoutMs} ms`, retry: true });
  });
  try {
    return await Promise.race([exchange(body, settings, abort.signal), timedOut]);
  } catch (error) {
    const cause = error instanceof Error && codeOf(error.cause);
    return { fault: `${messageOf(error)}${cause ? ` (${cause})` : ""}`, retry: true };
  } finally {
    clearTimeout(timer);
    abort.abort();
  }
}

async function exchange(body: string, settings: CpSettings, signal: AbortSignal): Promise<Attempt> {
  const { url, apiKey, runId, writerId, fetch } = settings;
  const headers: Record<string, string> = { "content-type": "application/json", [KEY_HEADER]: apiKey };
  if (!runId) headers[WRITER_HEADER] = writerId;
  // A redirect would carry the key to another host.
  const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "manual" });
  const answer = await readAnswer(response);
  if (response.ok) return { answer };
  return {
    fault: `HTTP ${response.status} ${answer}`.trim(),
    retry: response.status === 429 || response.status >= 500,
    retryAfterMs: parseRetryAfter(response.headers.get("retry-after")),
  };
}

async function readAnswer({ body }: Response): Promise<string> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let answer = "";
  while (reader && answer.length < LONGEST_ANSWER_BYTES) {
    const { done, value } = await reader.read();
    if (done) break;
    answer += value;
  }
  return answer;
}

function parseRetryAfter(header: string | null): number | undefined {
  if (!header) return undefined;
  const delay = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(delay, 0);
}

function judgeAnswer(text: string, sent: number, quote: (text: string) => string): TraceError | undefined {
  const { accepted, duplicates = 0, rejections } = parseObject(text);
  if (Array.isArray(rejections) && rejections.length > 0) {
    const message = `the Control Plane rejected ${rejections.length} of ${sent} event(s)`;
    return new TraceError("events_rejected", `${message}: ${quote(JSON.stringify(rejections))}`);
  }
  if (typeof accepted === "number" && typeof duplicates === "number" && accepted + duplicates >= sent) return undefined;
  return new TraceError(
    "delivery_failed",
    `the Control Plane did not confirm ${sent} event(s); it said: ${quote(text)}`,
  );
}

function parseObject(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}
