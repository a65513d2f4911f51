import { compareText } from "@haia-trace/core/adapter";
import type { BookView, ChallengeCount, Filter } from "../contract.js";
import { isoTime } from "../judge/side.js";
import { fromColumn } from "../keys.js";
import { recall } from "../sql/schema.js";
import { runNames } from "../store/runs.js";
import { tallyOf } from "../store/tallies.js";
import { hostOf } from "../store/terms.js";
import { FINDING_KINDS } from "../wording.js";
import { caveatsOf } from "./caveats.js";
import { type Context, runIdsOf, timeWhere, wholeWhere } from "./filter.js";
import { findingCountsOf, findingsOf } from "./findings.js";
import { paymentsOf } from "./payments.js";
import { operationIdsOf, receiptsOf, summariesOf } from "./receipts.js";
import { totalsOf } from "./totals.js";

export function createView(context: Context): BookView {
  const { sql } = context;
  return {
    sql,
    totals: (filter = {}, by) => totalsOf(context, filter, by),
    payments: (filter = {}, page = {}) => paymentsOf(context, filter, page),
    extent: (filter = {}) => extentOf(context, filter),
    findings: (filter = {}, page = {}) => findingsOf(context, filter, page),
    findingCounts: (filter = {}) => findingCountsOf(context, filter),
    summaries: (filter = {}, page = {}) => summariesOf(context, filter, page),
    receipts: (filter = {}, page = {}) => receiptsOf(context, filter, page),
    operationIds: (prefix, most = 6) => operationIdsOf(context, prefix, most),
    challenges: (filter = {}) => challengesOf(context, filter),
    knownValues: (field) => knownValuesOf(context, field),
    caveats: (run) => caveatsOf(context, run),
    latestRun: () => latestRunOf(context),
    eventCount: async () => (await tallyOf(sql)).get("events"),
    recall: (name) => recall(sql, name),
  };
}

async function extentOf(context: Context, filter: Filter): ReturnType<BookView["extent"]> {
  const where = await wholeWhere(filter, context);
  const count = async (query: string): Promise<number | undefined> =>
    (await context.sql.all<{ answer: number | null }>(query, ...where.parameters))[0]?.answer ?? undefined;
  const [first, last] = [
    await count(`SELECT MIN(m.at) AS answer FROM movements m WHERE ${where}`),
    await count(`SELECT MAX(m.at) AS answer FROM movements m WHERE ${where}`),
  ];
  const times = first === undefined || last === undefined ? {} : { first: isoTime(first), last: isoTime(last) };
  if (where.isEmpty) {
    const tally = await tallyOf(context.sql);
    const receipts = (["full", "partial", "full-named", "partial-named"] as const).flatMap((kind) => tally.all(kind));
    return {
      payments: (await count("SELECT SUM(payments) AS answer FROM hourly_totals")) ?? 0,
      receipts: receipts.reduce((total, [, own]) => total + own, 0),
      runs:
        (await count(
          "SELECT COUNT(*) AS answer FROM runs WHERE EXISTS (SELECT 1 FROM run_receipts WHERE run = runs.id)",
        )) ?? 0,
      ...times,
    };
  }
  const sets = await context.sql.all<{ runs: string; receipts: number; payments: number }>(
    `SELECT runs, COUNT(template) AS receipts, SUM(CASE WHEN id = payment THEN 1 ELSE 0 END) AS payments FROM receipts
     WHERE payment IN (SELECT m.payment FROM movements m WHERE ${where}) GROUP BY runs`,
    ...where.parameters,
  );
  const total = (key: "payments" | "receipts"): number => sets.reduce((sum, set) => sum + set[key], 0);
  return {
    payments: total("payments"),
    receipts: total("receipts"),
    runs: new Set(sets.flatMap(({ runs }) => runs.split(","))).size,
    ...times,
  };
}

async function challengesOf(context: Context, filter: Filter): Promise<ChallengeCount[]> {
  const where = timeWhere("at", filter).and("run IN (?)", await runIdsOf(filter, context));
  const rows = await context.sql.all<{ resource: string | null; seen: number; answered: number }>(
    `SELECT resource, COUNT(*) AS seen, SUM(is_answer) AS answered
     FROM (SELECT DISTINCT at, event, resource, is_answer FROM challenges WHERE ${where}) once GROUP BY resource`,
    ...where.parameters,
  );
  return rows
    .map(({ resource, seen, answered }) => {
      const challenges = seen - answered;
      return {
        resource: fromColumn(resource) ?? null,
        challenges,
        answered,
        unpaid: Math.max(0, challenges - answered),
      };
    })
    .filter(
      ({ resource, challenges }) =>
        challenges > 0 && (!filter.resourceHost || hostOf(resource ?? "") === filter.resourceHost),
    )
    .sort((left, right) => right.unpaid - left.unpaid || compareText(left.resource ?? "", right.resource ?? ""));
}

async function knownValuesOf(
  { sql, rules }: Context,
  field: Parameters<BookView["knownValues"]>[0],
): Promise<string[]> {
  const valuesOf = async (query: string): Promise<string[]> =>
    (await sql.all<{ value: string | null }>(query)).flatMap(({ value }) => fromColumn(value) ?? []);
  if (field === "run")
    return [...(await runNames(sql)), ...(await valuesOf("SELECT DISTINCT joined_as AS value FROM runs"))];
  if (field === "tag") {
    const tags = await sql.all<{ name: string; value: string }>("SELECT DISTINCT name, value FROM tags");
    return tags.map(({ name, value }) => `${fromColumn(name)}=${fromColumn(value)}`);
  }
  if (field !== "finding")
    return valuesOf(`SELECT DISTINCT ${{ payee: "payee", payer: "payer", host: "host" }[field]} AS value FROM terms`);
  const declared = rules.source.templates
    .flatMap(({ template: { exceptions = [], checks = [] } }) => [...exceptions, ...checks])
    .flatMap((rule) => (typeof rule === "object" && rule.finding !== "none" && rule.finding) || []);
  return [
    ...new Set([
      ...FINDING_KINDS,
      ...declared,
      ...(await valuesOf("SELECT kind AS value FROM payment_findings WHERE payment = 0")),
    ]),
  ];
}

/** A joined run is given by the name of the whole. */
async function latestRunOf({ sql }: Context): Promise<string | undefined> {
  const [latest] = await sql.all<{ name: string }>(
    `SELECT COALESCE(joined_as, name) AS name FROM runs
     WHERE EXISTS (SELECT 1 FROM blocks WHERE run = runs.id) AND (folder IS NOT NULL OR EXISTS (SELECT 1 FROM run_receipts WHERE run = runs.id))
     ORDER BY CASE WHEN folder IS NULL THEN 1 ELSE 0 END, started_at DESC, runs.name DESC LIMIT 1`,
  );
  return latest && fromColumn(latest.name);
}
