import type { Filter } from "@haia-trace/book";

const DAY_MS = 86_400_000;

/** `2027-01-31 09:00`, in UTC. */
export function minuteText(time: number | string): string {
  return new Date(time).toISOString().slice(0, 16).replace("T", " ");
}

/** `2027-01-02 09:00 to 2027-01-31 17:30 UTC`, or just the days if it covers whole ones. */
export function periodText(since: number | string, until: number | string): string {
  const isWholeDays = new Date(since).getTime() % DAY_MS === 0 && (new Date(until).getTime() + 1) % DAY_MS === 0;
  const ends = [since, until].map((time) => minuteText(time).slice(0, isWholeDays ? 10 : undefined));
  return `${[...new Set(ends)].join(" to ")} UTC`;
}

/** Each condition but the period and the run, in a few words: `direction out`, `tag team=research`. Not yet made safe. */
export function conditionTexts({
  direction,
  money,
  payee,
  payer,
  resourceHost,
  tags,
  finding,
  test,
}: Filter): string[] {
  const anyOf = (values: string | null | (string | null)[]): string =>
    [values]
      .flat()
      .map((value) => value ?? "none")
      .join(" or ");
  return [
    direction !== undefined && `direction ${anyOf(direction)}`,
    money !== undefined && `money ${anyOf(money)}`,
    payee !== undefined && `payee ${payee}`,
    payer !== undefined && `payer ${payer}`,
    resourceHost !== undefined && `host ${resourceHost}`,
    ...Object.entries(tags ?? {}).map(([name, value]) => `tag ${name}=${value}`),
    finding !== undefined && `finding ${finding}`,
    test !== undefined && (test ? "test money" : "real money"),
  ].filter((text) => text !== false);
}
