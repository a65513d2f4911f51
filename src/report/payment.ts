import type { MoneyState } from "@haia-trace/core";
import { compareDecimals, parseDecimal, ZERO } from "@haia-trace/core/internal";
import { STATE_WORDING } from "../render/money.js";
import type { StoredRun } from "../store/store.js";
import { distinct, greatest, groupBy } from "./lists.js";
import type { Sighting } from "./receipt-table.js";

type Facts = "unit" | "amount" | "payer" | "payee" | "resource" | "reference" | "paymentId" | "purchaseId";

/** One payment, as all of its receipts tell it. Its state is undefined if none of them speaks of money. */
export interface Payment extends Pick<Sighting, Facts | "state" | "verified"> {
  /** Without those that a joined build has replaced. */
  sightings: Sighting[];
  startedAt: number;
  /** What its receipts contradict each other about. */
  disagreement: string | undefined;
}

/** The states of money that has left the payer's control, in the order that it passes through them. */
const PROGRESS: readonly (MoneyState | undefined)[] = ["promised", "held", "paid", "refunded"];

export function paymentOf(all: Sighting[], startedAt: number): Payment {
  const sightings = all.length === 1 ? all : withoutReplaced(all);
  const claims = sightings.length === 1 ? sightings : standingClaims(sightings);
  const { lead, state, verified } = decide(claims);
  const ranked = claims.length === 1 ? claims : [lead, ...claims];
  const priced = pricedBy(ranked) ?? lead;
  const fact = (name: Exclude<Facts, "unit">): string | undefined => ranked.find((claim) => claim[name])?.[name];
  return {
    sightings,
    startedAt,
    state,
    verified,
    unit: priced.unit,
    amount: priced.amount,
    payer: fact("payer"),
    payee: fact("payee"),
    resource: fact("resource"),
    reference: fact("reference"),
    paymentId: fact("paymentId"),
    purchaseId: fact("purchaseId"),
    disagreement: claims.length === 1 ? undefined : disagreementOf(claims),
  };
}

/** An amount with no asset would take the payment out of its asset's total. */
function pricedBy(ranked: readonly Sighting[]): Sighting | undefined {
  return (
    ranked.find(({ amount, unit }) => amount !== undefined && unit.asset !== undefined) ??
    ranked.find(({ amount }) => amount !== undefined)
  );
}

/** A template that is built with `--template` gives a receipt even for an operation that it sees nothing of. */
export function isBlank({ state, amount, payee, paymentId, reference, verified }: Sighting): boolean {
  return state === "unknown" && !verified && (amount ?? payee ?? paymentId ?? reference) === undefined;
}

function withoutReplaced(sightings: Sighting[]): Sighting[] {
  const joined = sightings.filter(({ run }) => run.manifest.sources.length > 1);
  if (joined.length === 0) return sightings;
  const keyOf = ({ template, operation }: Sighting): string => `${template}\n${operation}`;
  const rivals = groupBy(joined, keyOf);
  return sightings.filter((own) => !rivals.get(keyOf(own))?.some(({ run }) => sawMore(run, own.run)));
}

const builtBytes = new WeakMap<StoredRun, Map<string, number>>();

/** Whether a run was built from everything that another was, and from more files. */
function sawMore(run: StoredRun, other: StoredRun): boolean {
  const bytesOf = builtBytes.get(run) ?? new Map(run.manifest.sources.map(({ path, bytes }) => [path, bytes]));
  builtBytes.set(run, bytesOf);
  const { sources } = other.manifest;
  return bytesOf.size > sources.length && sources.every(({ path, bytes }) => (bytesOf.get(path) ?? -1) >= bytes);
}

/** Leaves out receipts that say nothing of the money, and a "not paid" after which the same side tried again. */
function standingClaims(sightings: Sighting[]): Sighting[] {
  const withMoney = sightings.filter(({ state }) => state !== undefined);
  const claims = [withMoney.filter((claim) => !isBlank(claim)), withMoney].find(({ length }) => length > 0);
  if (!claims?.some(({ state }) => state === "not_paid")) return claims ?? sightings;
  const attempts = latestOfEachSide(claims.filter(({ state }) => state !== "not_paid"));
  const wasRetried = ({ template, endedAt }: Sighting): boolean =>
    attempts.some((attempt) => attempt.template === template && attempt.endedAt > endedAt);
  return claims.filter((claim) => claim.state !== "not_paid" || !wasRetried(claim));
}

function latestOfEachSide(claims: readonly Sighting[]): Sighting[] {
  return [...groupBy(claims, ({ template }) => template).values()].map((side) =>
    greatest(side, (left, right) => left.endedAt - right.endedAt || byProgress(left, right)),
  );
}

/** Verified evidence outweighs what is only reported. Among equals, doubt is "unknown". */
function decide(claims: readonly Sighting[]): Pick<Payment, "state" | "verified"> & { lead: Sighting } {
  const first = claims[0] as Sighting;
  if (claims.length === 1) return { lead: first, state: first.state, verified: first.verified };

  const verified = claims.some((claim) => claim.verified);
  const trusted = claims.filter((claim) => claim.verified === verified);
  const moved = trusted.filter(hasMoved);
  const lead = greatest(moved.length > 0 ? latestOfEachSide(moved) : trusted, byProgress);
  // A side that never heard the outcome does not contradict one that did, but one with evidence against it does.
  const doubts = ({ state, isContested }: Sighting): boolean =>
    moved.length > 0 ? state === "not_paid" || (state === "unknown" && isContested) : state !== lead.state;
  return trusted.some(doubts) ? { lead, state: "unknown", verified: false } : { lead, state: lead.state, verified };
}

function hasMoved({ state }: Sighting): boolean {
  return PROGRESS.includes(state);
}

/** Of two that are as far along, the larger amount is the safer one to report. */
function byProgress(left: Sighting, right: Sighting): number {
  const further = PROGRESS.indexOf(left.state) - PROGRESS.indexOf(right.state);
  if (further !== 0 || left.amount === right.amount) return further;
  return compareDecimals(parseDecimal(left.amount) ?? ZERO, parseDecimal(right.amount) ?? ZERO);
}

function disagreementOf(claims: readonly Sighting[]): string | undefined {
  const moved = claims.find(hasMoved);
  const denial = claims.find(({ state }) => state === "not_paid");
  if (moved?.state && denial) {
    return `${moved.template} says ${STATE_WORDING[moved.state].label}, but ${denial.template} says not paid`;
  }
  const paid = claims.filter(({ state }) => state === "paid");
  if (paid.length < 2) return undefined;
  const sides = [...groupBy(paid, ({ template }) => template).values()];
  const differences = [
    ["assets", distinct(paid, ({ unit }) => (unit.asset === undefined ? undefined : unit)).map(({ asset }) => asset)],
    ["amounts", distinct(paid, ({ amount }) => amount)],
    ["payees", distinct(paid, ({ payee }) => payee)],
    // Two templates may each have their own kind of reference.
    ...sides.map((side) => ["references", distinct(side, ({ reference }) => reference)] as const),
  ] as const;
  const [what, values] = differences.find(([, { length }]) => length > 1) ?? [];
  return values && `its receipts give different ${what}: ${values.slice(0, 3).join(", ")}`;
}
