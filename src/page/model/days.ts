const MONTHS = "January February March April May June July August September October November December".split(" ");
const FORMS = [
  /^(?<year>\d{4})-(?<month>\d\d?)-(?<day>\d\d?)$/,
  /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?(?:,? (?<year>\d{4}))?$/,
  /^(?<day>\d\d?)(?:st|nd|rd|th|\.)? (?<month>[a-z]{3,9})\.?(?:,? (?<year>\d{4}))?$/,
];

/** The day that a search such as `Nov 18` names: how its ISO date ends, and its name. */
export function dayIn(search: string): { ending: string; name: string } | undefined {
  const text = search.trim().toLowerCase().replace(/\s+/g, " ");
  const { year = "", month, day = "" } = FORMS.map((form) => form.exec(text)?.groups).find(Boolean) ?? {};
  if (month === undefined) return undefined;
  const number = Number(month) || MONTHS.findIndex((name) => name.toLowerCase().startsWith(month)) + 1;
  const monthName = MONTHS[number - 1];
  if (monthName === undefined) return undefined;
  return {
    ending: `${year}-${String(number).padStart(2, "0")}-${day.padStart(2, "0")}`,
    name: `${Number(day)} ${monthName} ${year || "of any year"}`,
  };
}

/** The first and last millisecond of a month, day or hour, such as `2026-11`, `2026-11-18` or `2026-11-18T09`. */
export function spanOf(key: string): [since: number, until: number] {
  const since = Date.parse(key + "0000-01-01T00:00:00Z".slice(key.length));
  const next = new Date(since);
  if (key.length > 10) next.setUTCHours(next.getUTCHours() + 1);
  else if (key.length > 7) next.setUTCDate(next.getUTCDate() + 1);
  else next.setUTCMonth(next.getUTCMonth() + 1);
  return [since, next.getTime() - 1];
}

/** Every month, day or hour from one to another. */
export function keysBetween(first: string, last: string): string[] {
  const keys = [first];
  for (let key = first; key < last; keys.push(key)) {
    key = new Date(spanOf(key)[1] + 1).toISOString().slice(0, first.length);
  }
  return keys;
}
