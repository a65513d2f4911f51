import { runIdFromPath } from "@haia-trace/core/file";
import { compareText } from "@haia-trace/core/internal";
import { counted } from "@haia-trace/kit";
import { listCaveats, unbuiltRuns } from "../store/caveats.js";
import type { Store, StoredRun } from "../store/store.js";
import { Findings } from "./findings.js";
import { distinct } from "./lists.js";
import { Lookalikes } from "./lookalikes.js";
import type { Payment } from "./payment.js";
import { Payments } from "./payments.js";
import { dayText, minuteText, type Period } from "./period.js";
import { ReceiptTable } from "./receipt-table.js";
import { leading, type Total, Totals } from "./totals.js";

export const GROUPINGS = ["payee", "resource", "payer", "day", "template"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface ReportOptions extends Period {
  run?: string;
  by: Grouping;
}

export interface Report {
  store: Store;
  options: ReportOptions;
  payments: Payments;
  /** The payments in the period, oldest first. Operations whose receipts say nothing of money are among them. */
  ids: number[];
  counts: { payments: number; receipts: number; runs: number; withoutMoney: number };
  totals: Total[];
  groups: Total[];
  findings: Findings;
  /** Every reason why this may not be the whole story. */
  caveats: string[];
}

const DAY_MS = 86_400_000;
const MOST_RUNS_NAMED = 5;

export function makeReport(store: Store, options: ReportOptions): Report {
  const runs = store.runs(options.run);
  const payments = new Payments(new ReceiptTable(store, runs));
  const ids = payments.during(options);

  const [totals, groups] = [new Totals(), new Totals(groupKeyReader(options.by))];
  const findings = new Findings(payments, options);
  const lookalikes = new Lookalikes(payments.table);
  const counts = { payments: 0, receipts: 0, runs: runs.length, withoutMoney: 0 };
  for (const id of ids) {
    const payment = payments.get(id);
    counts[payment.state ? "payments" : "withoutMoney"]++;
    counts.receipts += payment.sightings.length;
    totals.add(payment);
    groups.add(payment);
    findings.add(id, payment);
    lookalikes.add(payment);
  }

  const grouped = groups.list();
  if (options.by === "day") grouped.sort((left, right) => compareText(left.key ?? "", right.key ?? ""));
  const caveats = [
    ...(options.run === undefined ? unbuiltCaveats(store, runs) : []),
    ...lookalikes.caveats(),
    ...listCaveats(store, runs),
  ];
  return { store, options, payments, ids, counts, totals: totals.list(), groups: grouped, findings, caveats };
}

function groupKeyReader(by: Grouping): (payment: Payment) => string | undefined {
  if (by === "template") {
    return ({ sightings }) =>
      distinct(sightings, ({ template }) => template)
        .sort()
        .join(" + ");
  }
  if (by !== "day") return (payment) => payment[by];
  const names = new Map<number, string>();
  return ({ startedAt }) => {
    const day = Math.floor(startedAt / DAY_MS);
    if (!names.has(day)) names.set(day, dayText(startedAt));
    return names.get(day);
  };
}

function unbuiltCaveats(store: Store, runs: readonly StoredRun[]): string[] {
  const ids = unbuiltRuns(store, runs).map(runIdFromPath);
  if (ids.length === 0) return [];
  const names = ids.slice(-MOST_RUNS_NAMED).join(", ") + (ids.length > MOST_RUNS_NAMED ? ", and earlier ones" : "");
  const subject = `${counted(ids.length, "run has", "runs have")} not been built`;
  return [`${subject}, and ${ids.length > 1 ? "are" : "is"} left out: ${names}. Run \`haia-trace build --all\`.`];
}

/** `2027-01-02 09:00 to 2027-01-31 17:30 UTC`: what was asked for, and otherwise what was found. */
export function periodText({ options, ids, payments }: Report): string | undefined {
  const [first, last] = [ids[0], ids.at(-1)];
  if (first === undefined || last === undefined) return undefined;
  const [since, until] = [options.since ?? payments.startedAt(first), options.until ?? payments.startedAt(last)];
  const isWholeDays = since % DAY_MS === 0 && (until + 1) % DAY_MS === 0;
  return `${distinct([since, until], isWholeDays ? dayText : minuteText).join(" to ")} UTC`;
}

/** `40 payments, from 120 receipts in 3 runs`. */
export function scopeText({ counts, options }: Report): string {
  const runs = options.run === undefined ? counted(counts.runs, "run") : `the run ${options.run}`;
  const rest = counts.withoutMoney > 0 ? ` and ${counted(counts.withoutMoney, "operation")} with no money` : "";
  return `${counted(counts.payments, "payment")}${rest}, from ${counted(counts.receipts, "receipt")} in ${runs}`;
}

export function emptyText({ payments, store }: Report): string {
  if (payments.table.size > 0) return "No payments started in this period.";
  return store.unreadable.length > 0 ? "No readable receipts." : "No receipts yet. `haia-trace build` makes them.";
}

/** The groups worth a person's time: the latest days, or else the largest of each asset and state. */
export function mainGroups({ groups, options }: Report, most: number): Total[] {
  if (options.by === "day") return groups.slice(-most);
  const kinds = leading(groups, 1).length;
  return leading(groups, Math.max(1, Math.floor(most / kinds))).slice(0, most);
}
