import { safeText } from "@haia-trace/core/text";
import { CommandError } from "@haia-trace/kit/errors";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** `15m` in milliseconds. Only 0 may go without a unit. */
export function parseDuration(flag: string, text: string): number {
  const [, count, unit = ""] = /^(\d{1,7}(?:\.\d+)?) ?(ms|[smhd])$/.exec(text.trim().replace(/^0$/, "0s")) ?? [];
  const unitMs = UNIT_MS[unit];
  if (unitMs !== undefined) return Math.round(Number(count) * unitMs);
  throw new CommandError(`${flag} "${safeText(text, 40)}" is not a length of time`, {
    suggestion: "Write a number and a unit, such as 90s, 15m, 2h or 1d.",
  });
}
