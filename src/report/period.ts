import { toUtcMilliseconds } from "@haia-trace/core/internal";
import { CommandError, safeText } from "@haia-trace/kit";

/** Epoch milliseconds. Both ends are included. */
export interface Period {
  since?: number;
  until?: number;
}

const DAY = /^\d{4}-\d\d-\d\d$/;

/** A day is a whole UTC day, so `--since D --until D` covers D. */
export function parsePeriod(flags: { since?: string; until?: string }): Period {
  const since = parseMoment("--since", flags.since, "00:00:00.000");
  const until = parseMoment("--until", flags.until, "23:59:59.999");
  if ((since ?? -Infinity) > (until ?? Infinity)) {
    throw new CommandError("--since is later than --until", { suggestion: "Swap them." });
  }
  return { since, until };
}

function parseMoment(flag: string, text: string | undefined, clock: string): number | undefined {
  if (text === undefined) return undefined;
  try {
    return Date.parse(toUtcMilliseconds(DAY.test(text.trim()) ? `${text.trim()}T${clock}Z` : text));
  } catch (cause) {
    throw new CommandError(`${flag} "${safeText(text, 40)}" is neither a day nor a time with a zone`, {
      suggestion: "Write a UTC day as 2027-01-31, or a time as 2027-01-31T09:00Z or 2027-01-31T09:00+02:00.",
      cause,
    });
  }
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

/** `2027-01-31 09:00`, in UTC. */
export function minuteText(time: number): string {
  return isoTime(time).slice(0, 16).replace("T", " ");
}

export function dayText(time: number): string {
  return isoTime(time).slice(0, 10);
}
