import { setTimeout as sleep } from "node:timers/promises";
import { type BodyEnd, keptClone, onStreamEnd, refusalIn } from "../capture/bodies.js";
import type { PaidRequest } from "../capture/paid-requests.js";
import { identityOf } from "../wire/identity.js";
import type { PaymentKind } from "../wire/payment.js";
import { safeError } from "../wire/redact.js";
import { isErrorStatus, isSuccess, reasonIn } from "../wire/results.js";
import { type Loose, offerIn, settlementIn } from "../wire/values.js";
import { discard, type Order } from "./order.js";
import { paymentHeaders } from "./sdk.js";

export interface Sending {
  order: Order;
  signed: Loose;
  kind: PaymentKind;
  /** When the authorization ends, in epoch milliseconds. */
  endsAt: number;
  wire: PaidRequest;
  timeoutMs?: number;
  /** Told when a body that was still coming has ended, after capture has. */
  onLateEnd: BodyEnd;
}

export interface Reply {
  response?: Response;
  /** Why it is not an answer to hand to the program. */
  failure?: string;
  mayPass?: boolean;
}

const PAUSES_MS = [100, 400, 1200];
const LONGEST_PAUSE_MS = 30_000;
/** The mechanisms that are known to move money once, however often they are shown. */
const SINGLE_USE: readonly PaymentKind[] = ["eip3009", "permit2", "transaction", "gateway", "permit"];
const READ_AHEAD_MS = 100;
const READ_AHEAD_BYTES = 1024 * 1024;

/** Sends the one signed header, and sends it again while that is safe and may still bring the goods. */
export async function sendPayment(sending: Sending): Promise<Reply> {
  const { order, signed, kind, endsAt } = sending;
  const mayResend = order.isRepeatable && SINGLE_USE.includes(kind) && !identityOf(signed)?.isReusable;
  let reply = await sendOnce(sending);
  for (const usualPause of mayResend ? PAUSES_MS : []) {
    const pause = Math.max(usualPause, Number(reply.response?.headers.get("retry-after")) * 1000 || 0);
    if (!reply.mayPass || pause > LONGEST_PAUSE_MS || Date.now() + pause >= endsAt) break;
    if (!(await sleep(pause, true, { signal: order.signal }).catch(() => false))) break;
    discard(reply.response);
    reply = await sendOnce(sending);
  }
  return reply;
}

async function sendOnce({ order, signed, wire, timeoutMs, onLateEnd }: Sending): Promise<Reply> {
  let response: Response;
  try {
    response = await withDeadline(order.signal, timeoutMs, (signal) => order.sendWith(paymentHeaders(signed), signal));
  } catch (error) {
    wire.failed(error);
    return { failure: `The seller's answer did not come (${safeError(error)?.message}).`, mayPass: true };
  }
  const { status } = response;
  const header = (name: string): string | null => response.headers.get(name);
  const refusal = status === 402 ? await withinReadAhead(refusalIn(response)) : undefined;
  const end = isErrorStatus(status) ? undefined : await readAhead(response);
  function onBodyEnd(tell: BodyEnd): void {
    if (end) tell(end.cut);
    else {
      onStreamEnd(response.body, (cut) => {
        tell(cut);
        onLateEnd(cut);
      });
    }
  }
  wire.responded({ status, header, refusal: () => refusal, onBodyEnd });

  const settlement = settlementIn(header);
  if (status === 402) {
    const reason = reasonIn(settlement) ?? reasonIn(offerIn(header)) ?? reasonIn(refusal);
    return { response, failure: `The seller answered 402${reason ? ` (${reason})` : ""}.` };
  }
  const mayPass = !isSuccess(settlement);
  if (end?.cut) return { failure: "The seller's answer was cut short.", mayPass };
  const isTransient = status >= 500 || status === 408 || status === 429;
  return isTransient ? { response, failure: `The seller answered ${status}.`, mayPass } : { response };
}

/** Each joined signal, kept for as long as its response: Node would otherwise collect it, and the caller's abort with it. */
const signals = new WeakMap<Response, AbortSignal>();

/** The deadline is for the answer to begin. The caller's own signal also covers its body. */
async function withDeadline(
  own: AbortSignal | undefined,
  ms: number | undefined,
  send: (signal?: AbortSignal) => Promise<Response>,
): Promise<Response> {
  if (ms === undefined) return send(own);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new DOMException("the seller took too long", "TimeoutError")), ms);
  const signal = own ? AbortSignal.any([own, deadline.signal]) : deadline.signal;
  const response = await send(signal).finally(() => clearTimeout(timer));
  signals.set(response, signal);
  return response;
}

/**
 * Reads a copy of the body for a moment. Most bodies end within it, so their delivery is stored with the answer, and one
 * that is cut can be asked for again. Undefined if it is still coming.
 */
async function readAhead(response: Response): Promise<{ cut?: { error: unknown } } | undefined> {
  const reader = response.body && keptClone(response).body?.getReader();
  if (!reader) return {};
  const readToEnd = async (): Promise<object | undefined> => {
    for (let bytes = 0; bytes <= READ_AHEAD_BYTES; ) {
      const { done, value } = await reader.read();
      if (done) return {};
      bytes += value.length;
    }
    return undefined;
  };
  const end = await withinReadAhead(readToEnd().catch((error) => ({ cut: { error } })));
  // Not awaited: cancelling one copy of a body settles only when the other has ended too.
  reader.cancel().catch(() => {});
  return end;
}

function withinReadAhead<Value>(work: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), READ_AHEAD_MS);
    void work.then(resolve).finally(() => clearTimeout(timer));
  });
}
