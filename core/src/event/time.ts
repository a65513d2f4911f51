import { TraceError } from "../errors.js";

const DAY_OF_ANY_YEAR = String.raw`(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31`;
const NORMAL_TIME = new RegExp(String.raw`^\d{4}-(?:${DAY_OF_ANY_YEAR})T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$`);
const ISO_TIME =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:(Z|UTC|GMT)|([+-]\d\d)(?::?(\d\d))?)?$/i;

/** The same instant as `2027-01-02T16:59:43.386Z`. Further decimals are cut; a time with no zone is refused. */
export function toUtcMilliseconds(time: string): string {
  if (NORMAL_TIME.test(time)) return time;
  const parts = ISO_TIME.exec(time.trim());
  if (!parts) throw timeError(time, "is not an ISO-8601 time such as 2027-01-02T16:59:43.386Z");
  const [, day, minute, second = "00", fraction = "", utc, offsetHours, offsetMinutes = "00"] = parts;
  if (!utc && !offsetHours) throw timeError(time, 'has no time zone; end it with "Z" or an offset such as +02:00');

  const clock = `${day}T${minute}:${second}.${fraction.padEnd(3, "0").slice(0, 3)}`;
  const instant: string | null = new Date(utc ? `${clock}Z` : `${clock}${offsetHours}:${offsetMinutes}`).toJSON();
  // Date turns 30 February into 2 March rather than refusing it.
  const exists = new Date(`${clock}Z`).toJSON() === `${clock}Z`;
  if (!exists || instant?.length !== clock.length + 1) throw timeError(time, "is not a time that exists");
  return instant;
}

function timeError(time: string, problem: string): TraceError {
  return new TraceError("invalid_event", `"occurred_at" ${JSON.stringify(time.slice(0, 40))} ${problem}`);
}
