import { codeOf } from "../errors.js";
import type { TraceEvent } from "./contract.js";

export type SinkErrorHandler = (error: Error) => void;

export interface EventWriter {
  /** Never throws. Says whether the sink accepted the event. */
  write(event: TraceEvent): boolean;
  /** Settles what has been accepted so far. Never rejects. */
  flush?(): Promise<void>;
  close(): void;
}

export interface EventReader {
  read(): TraceEvent[];
}

/**
 * A way to report faults from a payment path: it never throws, and with no handler each kind of fault goes to stderr
 * once.
 */
export function createReporter(onError?: SinkErrorHandler): (error: unknown) => void {
  const reportedKinds = new Set<string | undefined>();
  const warnOnce = (error: Error): void => {
    if (reportedKinds.has(codeOf(error))) return;
    reportedKinds.add(codeOf(error));
    console.error(`haia-trace: ${error.message.replace(/\p{Cc}/gu, " ")}`);
  };
  const handler = onError ?? warnOnce;
  return (error) => {
    try {
      // An async handler that rejects would otherwise end the process.
      Promise.resolve(handler(error instanceof Error ? error : new Error(String(error)))).catch(() => {});
    } catch {
      // The handler is the last place that a fault can go.
    }
  };
}

/** Offers an event to a writer that may break the contract by throwing. */
export function offerEvent(writer: EventWriter, event: TraceEvent, report: (error: unknown) => void): boolean {
  try {
    return writer.write(event) === true;
  } catch (error) {
    report(error);
    return false;
  }
}
