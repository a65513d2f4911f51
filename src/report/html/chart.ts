import { formatDecimal } from "@haia-trace/core/internal";
import { groupBy } from "../lists.js";
import { isoTime } from "../period.js";
import type { Report } from "../report.js";
import { STATE_ORDER, sumOf, type Total, Totals } from "../totals.js";
import { type Unit, unitText } from "../units.js";
import { accountingText, shown } from "./markup.js";

const MOST_BARS = 100;
/** Each step is named by the first `length` characters of an ISO time. `ms` is the least that one lasts. */
const STEPS = [
  { name: "minute", length: 16, ms: 60_000, suffix: "" },
  { name: "ten minutes", length: 15, ms: 600_000, suffix: "0" },
  { name: "hour", length: 13, ms: 3_600_000, suffix: ":00" },
  { name: "day", length: 10, ms: 86_400_000, suffix: "" },
  { name: "month", length: 7, ms: 28 * 86_400_000, suffix: "" },
  { name: "year", length: 4, ms: 365 * 86_400_000, suffix: "" },
] as const;
type Step = (typeof STEPS)[number];

/** Spend over time, as one chart for each unit. Heights are floats, but every figure that is shown is exact text. */
export function chartData({ ids, payments }: Report, units: readonly Unit[]): object {
  const [first, last] = [payments.startedAt(ids[0] as number), payments.startedAt(ids.at(-1) as number)];
  const step = STEPS.find(({ ms }) => last - first <= ms * MOST_BARS) ?? (STEPS.at(-1) as Step);
  const labelOf = labeller(step);
  const totals = new Totals(({ startedAt }) => labelOf(startedAt));
  for (const id of ids) totals.add(payments.get(id));

  const labels = new Set<string>();
  for (let time = first; time < last; time += step.ms) labels.add(labelOf(time));
  labels.add(labelOf(last));
  const byUnit = groupBy(totals.list(), ({ unit }) => unit);
  return { step: step.name, labels: [...labels], charts: units.map((unit) => chartOf(unit, byUnit.get(unit) ?? [])) };
}

function labeller({ length, suffix }: Step): (time: number) => string {
  let [minute, label] = [Number.NaN, ""];
  return (time) => {
    // Times come in order, and formatting one costs more than the rest of totalling it.
    if (Math.floor(time / 60_000) !== minute) label = isoTime(time).slice(0, length).replace("T", " ") + suffix;
    minute = Math.floor(time / 60_000);
    return label;
  };
}

function chartOf(unit: Unit, totals: readonly Total[]): object {
  const series = STATE_ORDER.filter((state) => state !== "not_paid").map((state) => ({
    state,
    bars: totals
      .filter((total) => total.state === state)
      .map((total) => ({
        x: total.key,
        y: Number(formatDecimal(total.amount, unit.known?.decimals)),
        text: accountingText(sumOf(total)),
        count: total.count,
      })),
  }));
  return { name: shown(unitText(unit)), series: series.filter(({ bars }) => bars.length > 0) };
}
