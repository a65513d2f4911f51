import type { Book, BookView, Total } from "@haia-trace/book";
import { Counter, Gauge, Registry } from "prom-client";
import { jobSuccessAges } from "./leases.js";

/** These are always there, so that a rule on them has a zero to start from. */
const COMMON_KINDS = ["unknown", "paid_not_delivered", "paid_more_than_once", "violation", "job_failed"];

/** The book's figures, which are the same on every replica. No label holds text that an event chose. */
export async function metricsText(view: BookView, { database, glossary }: Book): Promise<string> {
  const registry = new Registry();
  const describe = (name: string, help: string, labelNames: string[] = []) => ({
    name: `haia_trace_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const gauge = (name: string, help: string, labels?: string[]): Gauge => new Gauge(describe(name, help, labels));

  new Counter(describe("events_total", "Events in the book.")).inc(await view.eventCount());

  const byState = ["direction", "state", "test"];
  const payments = gauge("payments", "Payments. One that moved money several times counts each time.", byState);
  const verified = gauge("verified_payments", "Payments that an independent witness vouches for.", byState);
  const amounts = gauge("amount", "Money in whole units of an asset that a pack knows.", [
    ...byState,
    "asset",
    "network",
  ]);
  for (const total of await view.totals()) {
    const labels = { direction: total.direction ?? "none", state: total.state, test: String(total.test) };
    payments.inc(labels, total.count);
    verified.inc(labels, total.verified);
    const isKnownNetwork = total.network !== null && glossary.networkName(total.network) !== total.network;
    const network = isKnownNetwork ? (total.network as string) : "other";
    if (total.symbol) amounts.inc({ ...labels, asset: total.symbol, network }, wholeUnits(total));
  }

  const findings = gauge("open_findings", "Findings that need a person.", ["kind", "test"]);
  for (const kind of COMMON_KINDS) findings.set({ kind, test: "false" }, 0);
  for (const { kind, test, count } of await view.findingCounts()) findings.inc({ kind, test: String(test) }, count);

  const ages = gauge("job_success_age_seconds", "Time since a job, such as reconcile, last succeeded.", ["name"]);
  for (const { name, age } of await jobSuccessAges(database, view.sql)) ages.set({ name }, age / 1000);

  gauge("unreadable_runs", "Run files that are left out of every figure.").set(
    (await view.caveats()).unreadable.length,
  );
  const [outbox] = await view.sql.all<{ alerts: number }>("SELECT count(*) AS alerts FROM serve_outbox");
  gauge("waiting_alerts", "Alerts that their endpoint has not taken.").set(outbox?.alerts ?? 0);
  return registry.metrics();
}

/** Prometheus has only floats. The sum is exact up to here. */
function wholeUnits({ amount, decimals = 0 }: Total): number {
  return Number(`${amount}e-${decimals}`);
}
