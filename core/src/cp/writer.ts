import { TraceError } from "../errors.js";
import type { TraceEvent } from "../event/contract.js";
import { createReporter, type EventWriter } from "../event/sink.js";
import { deliverBatch } from "./deliver.js";
import { type CpWriterOptions, resolveSettings } from "./options.js";
import { encodeCpEvent, MOST_BYTES_A_REQUEST } from "./wire.js";

/** A character is at most three bytes, and the rest is room for the commas. */
const MOST_CHARACTERS_A_BATCH = MOST_BYTES_A_REQUEST / 4;

/** Sends events to `haia-trace serve` or a Haia Control Plane. `true` from `write` means queued, not delivered. */
export function createCpEventWriter(options: CpWriterOptions): Required<EventWriter> {
  const settings = resolveSettings(options);
  const report = createReporter(settings.onError);
  let batch: string[] = [];
  let characters = 0;
  let deliveries = Promise.resolve();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let unsettled = 0;
  let dropped = 0;
  let isClosed = false;

  function reportDropped(): void {
    if (dropped === 0) return;
    const message = `the Control Plane queue was full (${settings.maxQueue}), so ${dropped} event(s) were dropped`;
    dropped = 0;
    report(new TraceError("queue_full", message));
  }

  function sendBatch(): void {
    clearTimeout(timer);
    timer = undefined;
    if (batch.length === 0) return;
    const events = batch;
    batch = [];
    characters = 0;
    deliveries = deliveries.then(async () => {
      const fault = await deliverBatch(events, settings);
      unsettled -= events.length;
      if (fault) report(fault);
      reportDropped();
    });
  }

  function write(event: TraceEvent): boolean {
    try {
      if (isClosed) throw new TraceError("writer_closed", "an event was written to a closed Control Plane writer");
      if (unsettled >= settings.maxQueue) {
        dropped++;
        return false;
      }
      const encoded = encodeCpEvent(event, settings);
      if (characters + encoded.length > MOST_CHARACTERS_A_BATCH) sendBatch();
      batch.push(encoded);
      characters += encoded.length;
    } catch (error) {
      report(error);
      return false;
    }
    unsettled++;
    if (batch.length >= settings.batchSize) sendBatch();
    else if (timer === undefined) {
      timer = setTimeout(sendBatch, settings.flushIntervalMs);
      // Browsers return a number.
      timer.unref?.();
    }
    return true;
  }

  function flush(): Promise<void> {
    sendBatch();
    reportDropped();
    return deliveries;
  }

  function close(): void {
    isClosed = true;
    void flush();
  }

  return { write, flush, close };
}
