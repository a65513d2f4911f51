import { warn } from "@haia-trace/kit/output";
import { safeText } from "@haia-trace/kit/text";

const QUIET_MS = 60_000;
const MOST_A_MINUTE = 20;

const said = new Set<string>();

/** Warns without flooding the log: an outage fails every request in the same words. */
export function logFault(message: string): void {
  if (said.has(message) || said.size === MOST_A_MINUTE) return;
  said.add(message);
  setTimeout(() => said.delete(message), QUIET_MS).unref();
  warn(safeText(message, 1000));
}
