import type { ChallengeCount, Grouping } from "@haia-trace/book";
import { groupBy } from "@haia-trace/book/keys";
import { compareText } from "@haia-trace/core/adapter";
import type { Address } from "./address.js";
import type { Breakdown, Chart, Cut, Flow, Group, KindFigures, Overview, Source, Sum } from "./contract.js";
import { keysBetween, spanOf } from "./days.js";
import { TIME_KEY_LENGTH } from "./match.js";
import { compareSums, drawn, flowKey, merged, sizeOf } from "./sums.js";
import { countIn } from "./tally.js";

/** How many items each part shows, until the address asks for `all` of that part. */
const MOST_AT_FIRST = { totals: 12, groups: 10, reasons: 4, challenges: 8 } as const;
export type Part = keyof typeof MOST_AT_FIRST;
const MOST_EVER = 2000;
const MOST_DAYS_BY_HOUR = 3;
const MOST_DAYS_BY_DAY = 100;

export async function overviewOf(source: Source, address: Address): Promise<Overview> {
  const about = await source.about();
  const by = address.by ?? about.by;
  const { payments, totals, overTime, groups, findings } = await source.figures(address, by);
  const challenges = await source.challenges(address);
  const cut = <Item>(part: Part, items: Item[]): Cut<Item> => {
    const most = address.params.getAll("all").includes(part) ? MOST_EVER : MOST_AT_FIRST[part];
    return { items: items.slice(0, most), more: Math.max(0, items.length - most) };
  };
  const flows = cut("totals", flowsIn(totals));
  const groupsByFlow = groupBy(groups, flowKey);
  const charted = flows.items.find((flow) => flowKey(flow) === address.params.get("chart")) ?? busiest(flows.items);
  return {
    about,
    payments,
    days: daysIn(overTime),
    flows,
    chart: charted && chartOf(charted, overTime),
    findings: mostPressingFirst(findings, about.findingKinds).map((kind) => ({
      ...kind,
      totals: kind.totals.toSorted(compareSums),
      reasons: cut("reasons", kind.reasons),
    })),
    by,
    breakdowns: flows.items.map((flow): Breakdown => {
      const all = orderedGroups(groupsByFlow.get(flowKey(flow)) ?? [], by);
      const shown = cut("groups", all);
      const rest = merged(all.slice(shown.items.length).flatMap(({ sums }) => sums));
      return { unit: flow.unit, direction: flow.direction, groups: shown, rest };
    }),
    challenges: { ...cut("challenges", unpaidAmong(challenges)), total: challengeTotal(unpaidAmong(challenges)) },
  };
}

export function flowsIn(sums: readonly Sum[]): (Flow & { sums: Sum[] })[] {
  return Array.from(groupBy(sums.toSorted(compareSums), flowKey).values(), (alike) => ({
    unit: alike[0].unit,
    direction: alike[0].direction,
    sums: alike,
  }));
}

function busiest(flows: ReturnType<typeof flowsIn>): Flow | undefined {
  const first = flows[0];
  return flows
    .filter(({ unit, direction }) => unit.test === first?.unit.test && direction === first.direction)
    .toSorted((left, right) => countIn(right.sums) - countIn(left.sums))[0];
}

function mostPressingFirst(findings: readonly KindFigures[], kinds: readonly string[]): KindFigures[] {
  return findings.toSorted(
    (left, right) => Number(left.test) - Number(right.test) || kinds.indexOf(left.kind) - kinds.indexOf(right.kind),
  );
}

/** One flow's groups: the latest first if they are periods, or else the largest. */
export function orderedGroups(sums: readonly Sum[], by: Grouping): Group[] {
  const sized = Array.from(
    groupBy(sums.toSorted(compareSums), ({ key }) => key ?? null),
    ([key, alike]) => ({
      group: { key, hosts: [...new Set(alike.flatMap(({ hosts }) => hosts ?? []))].sort(), sums: alike },
      size: sizeOf(drawn(alike)),
    }),
  );
  sized.sort((left, right) => {
    const byKey = compareText(left.group.key ?? "", right.group.key ?? "");
    return by in TIME_KEY_LENGTH ? -byKey : right.size - left.size || byKey;
  });
  return sized.map(({ group }) => group);
}

function daysIn(overTime: readonly Sum[]): [string, string] | undefined {
  const days = overTime.map(({ key }) => (key ?? "").slice(0, TIME_KEY_LENGTH.day)).sort();
  return days.length > 0 ? [days[0] as string, days.at(-1) as string] : undefined;
}

export function stepFor(overTime: readonly Sum[]): Chart["step"] {
  const days = daysIn(overTime);
  const length = days ? (spanOf(days[1])[1] - spanOf(days[0])[0]) / 86_400_000 : Infinity;
  if (length <= MOST_DAYS_BY_HOUR) return "hour";
  return length <= MOST_DAYS_BY_DAY ? "day" : "month";
}

function chartOf({ unit, direction }: Flow, overTime: readonly Sum[]): Chart {
  const step = stepFor(overTime);
  const keyOf = ({ key }: Sum): string => (key ?? "").slice(0, TIME_KEY_LENGTH[step]);
  const own = overTime.filter((sum) => sum.direction === direction && sum.unit.key === unit.key);
  const byKey = groupBy(merged(own, keyOf), keyOf);
  const used = [...byKey.keys()].sort();
  const [first = "", last = ""] = [used[0], used.at(-1)];
  // A lone hour is easier to place among the hours of its day.
  const keys =
    step === "hour" ? keysBetween(`${first.slice(0, 11)}00`, `${last.slice(0, 11)}23`) : keysBetween(first, last);
  return { unit, direction, step, bars: keys.map((key) => ({ key, hosts: [], sums: byKey.get(key) ?? [] })) };
}

export function unpaidAmong(challenges: readonly ChallengeCount[]): ChallengeCount[] {
  return challenges.filter(({ unpaid }) => unpaid > 0).sort((left, right) => right.unpaid - left.unpaid);
}

function challengeTotal(counts: readonly ChallengeCount[]): ChallengeCount {
  const sum = (field: Exclude<keyof ChallengeCount, "resource">): number =>
    counts.reduce((total, count) => total + count[field], 0);
  return { resource: null, challenges: sum("challenges"), answered: sum("answered"), unpaid: sum("unpaid") };
}
