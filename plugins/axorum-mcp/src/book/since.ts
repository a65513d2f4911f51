import { toUtcMilliseconds } from "@haia-trace/core/adapter";
import { LedgerError } from "../errors.js";

export const SINCE_FORMS = "today or a day such as 2027-01-31 (both UTC), a time with a zone, or 15m, 2h or 7d ago";

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

/** In epoch milliseconds. A model often does not know the time, so a span back from now is allowed. */
export function parseSince(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, count, unit = ""] = /^(\d{1,5})([mhd])(?: ago)?$/.exec(text) ?? [];
  if (count) return Date.now() - Number(count) * (UNIT_MS[unit] as number);
  const moment = text === "today" ? new Date().toISOString().slice(0, 10) : text;
  try {
    return Date.parse(toUtcMilliseconds(/^[\d-]{10}$/.test(moment) ? `${moment}T00:00:00Z` : moment));
  } catch {
    throw new LedgerError("invalid_arguments", `since: must be ${SINCE_FORMS}`);
  }
}
