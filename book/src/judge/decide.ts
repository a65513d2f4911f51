import type { Money, MoneyState } from "@haia-trace/core";
import { compareDecimals, compareText, comparisonKey, parseDecimal, ZERO } from "@haia-trace/core/adapter";
import type { Direction } from "../contract.js";
import { distinct, groupBy, identityKey } from "../keys.js";
import { paymentKeyOf, speaksOfMoney, wholeKeyOf } from "./link.js";
import type { Rules } from "./rules.js";
import type { Side } from "./side.js";

type Speaker = Side & Required<Pick<Side, "money">>;

/** What the sides of one payment come to. This is the one place where that is decided. */
export interface Decision {
  /** The side that decided comes first. */
  sides: Side[];
  lead: Side;
  startedAt: number;
  /** Undefined if no side speaks of money. */
  money?: Side["money"];
  direction: Direction | null;
  tags?: Side["tags"];
  /** The names of the templates that saw it. */
  templates: string;
  /** What the sides contradict each other about. */
  disagreement?: { reason: string; detail: string };
}

/** The states of money that has left the payer's control, in the order that it passes through them. */
const PROGRESS: readonly MoneyState[] = ["promised", "held", "paid", "refunded"];
const FACTS = ["payer", "payee", "resource", "reference", "payment_id", "purchase_id"] as const;

export function templateNameOf({ template }: Side, rules: Rules): string {
  return template === null ? "" : rules.template(template).template.template;
}

export function decidePayment(group: readonly Side[], rules: Rules): Decision {
  const nameOf = (side: Side): string => templateNameOf(side, rules);
  if (group.length === 1) {
    const lead = group[0] as Side;
    const money = speaksOfMoney(lead) ? lead.money : undefined;
    const { startedAt, tags } = lead;
    return {
      sides: [lead],
      lead,
      startedAt,
      money,
      direction: money?.direction ?? null,
      tags,
      templates: nameOf(lead),
    };
  }
  // The order must not depend on which side arrived first. The payer's own word on a fact comes before the others'.
  const isPayer = ({ money }: Side): number => Number(money?.direction === "out");
  const sides = group.toSorted(
    (left, right) =>
      isPayer(right) - isPayer(left) ||
      compareText(nameOf(left), nameOf(right)) ||
      left.startedAt - right.startedAt ||
      compareText(left.name, right.name),
  );
  const ids = new Set(sides.filter((side) => wholeKeyOf(side) === undefined).map(paymentKeyOf));
  const isPart = (side: Side): boolean => wholeKeyOf(side) !== undefined && ids.has(wholeKeyOf(side));
  const speakers = sides.filter((side): side is Speaker => speaksOfMoney(side) && !isPart(side));
  if (speakers.length === 0)
    return { ...decidePayment([sides.find(({ template }) => template) ?? (sides[0] as Side)], rules), sides };

  const standing = standingWords(speakers);
  const { lead, state, verified } = weigh(standing);
  const ranked = [lead, ...standing];
  const { amount, asset, network } = (pricedBy(ranked) ?? lead).money;
  const money: Side["money"] = { state, verified, amount, asset, network };
  for (const fact of FACTS) money[fact] = ranked.find((side) => side.money[fact])?.money[fact];
  if (state === lead.money.state) money.movements = lead.money.movements;
  const tags = Object.fromEntries(speakers.flatMap(({ tags = {} }) => Object.entries(tags)).reverse());
  return {
    sides: [lead, ...sides.filter((side) => side !== lead)],
    lead,
    startedAt: speakers.reduce((first, { startedAt }) => Math.min(first, startedAt), Infinity),
    money,
    direction: directionOf(standing),
    tags: Object.keys(tags).length > 0 ? Object.fromEntries(Object.entries(tags).sort()) : undefined,
    templates: distinct(speakers, nameOf).sort().join(" + "),
    disagreement: disagreementOf(standing, nameOf),
  };
}

function directionOf(speakers: readonly Speaker[]): Direction | null {
  const said = distinct(speakers, ({ money }) => money.direction);
  if (said.includes("out") && said.includes("in")) return "internal";
  return said.find((direction) => direction !== "relayed") ?? said[0] ?? null;
}

/** An amount with no asset would take the payment out of its asset's total. */
function pricedBy(ranked: readonly Speaker[]): Speaker | undefined {
  const priced = ranked.filter(({ money }) => money.amount !== undefined);
  return priced.find(({ money }) => money.asset !== undefined) ?? priced[0];
}

/** Leaves out sides that saw nothing of the money, and a "not paid" after which the same side tried again. */
function standingWords(speakers: Speaker[]): Speaker[] {
  const informed = speakers.filter(
    ({ money: { state, amount, payee, payment_id, reference } }) =>
      state !== "unknown" || (amount ?? payee ?? payment_id ?? reference) !== undefined,
  );
  const words = informed.length > 0 ? informed : speakers;
  const wasRetried = ({ template, endedAt }: Side): boolean =>
    words.some((later) => later.money.state !== "not_paid" && later.template === template && later.endedAt > endedAt);
  return words.filter((side) => side.money.state !== "not_paid" || !wasRetried(side));
}

/** Verified evidence outweighs what is only reported. Among equals, doubt is "unknown". */
function weigh(words: readonly Speaker[]): Pick<Money, "state" | "verified"> & { lead: Speaker } {
  const verified = words.some(({ money }) => money.verified);
  const trusted = words.filter(({ money }) => money.verified === verified);
  const moved = trusted.filter(hasMoved);
  const latestOfEach = [...groupBy(moved, ({ template }) => template).values()].map((own) =>
    greatest(own, (left, right) => left.endedAt - right.endedAt || byProgress(left, right)),
  );
  const lead = greatest(moved.length > 0 ? latestOfEach : trusted, byProgress);
  // A side that never heard the outcome does not contradict one that did, but one with evidence against it does.
  const isContested = ({ notes }: Side): boolean => Boolean(notes?.violations || (notes?.faults && !notes.missing));
  const doubts = (side: Speaker): boolean =>
    moved.length > 0
      ? side.money.state === "not_paid" || (side.money.state === "unknown" && isContested(side))
      : side.money.state !== lead.money.state;
  return trusted.some(doubts)
    ? { lead, state: "unknown", verified: false }
    : { lead, state: lead.money.state, verified };
}

function hasMoved({ money }: Speaker): boolean {
  return PROGRESS.includes(money.state);
}

/** Of two that are as far along, one that saw the money split has seen more. Otherwise the larger amount is safer to report. */
function byProgress({ money: left }: Speaker, { money: right }: Speaker): number {
  return (
    PROGRESS.indexOf(left.state) - PROGRESS.indexOf(right.state) ||
    (left.movements?.length ?? 1) - (right.movements?.length ?? 1) ||
    compareDecimals(parseDecimal(left.amount) ?? ZERO, parseDecimal(right.amount) ?? ZERO)
  );
}

function greatest<Item>(items: readonly Item[], compare: (left: Item, right: Item) => number): Item {
  return items.reduce((best, item) => (compare(item, best) > 0 ? item : best));
}

function disagreementOf(words: readonly Speaker[], nameOf: (side: Side) => string): Decision["disagreement"] {
  const moved = words.find(hasMoved);
  const denial = words.find(({ money }) => money.state === "not_paid");
  if (moved && denial) {
    const reason = `${nameOf(moved)} says ${moved.money.state}, but ${nameOf(denial)} says not paid`;
    return { reason, detail: reason };
  }
  const paid = words.filter(({ money }) => money.state === "paid");
  const valuesOf = (fact: "asset" | "payee" | "reference", sides: readonly Speaker[]): unknown[] =>
    distinct(sides, ({ money }) => money[fact] && identityKey(money[fact]));
  const differences: [string, unknown[]][] = [
    ["assets", valuesOf("asset", paid)],
    ["amounts", distinct(paid, ({ money }) => comparisonKey(money.amount))],
    ["payees", valuesOf("payee", paid)],
    // Two templates may each have their own kind of reference.
    ...[...groupBy(paid, ({ template }) => template).values()].map((own): [string, unknown[]] => [
      "references",
      valuesOf("reference", own),
    ]),
  ];
  const [what, values] = differences.find(([, { length }]) => length > 1) ?? [];
  const reason = `its receipts give different ${what}`;
  return values && { reason, detail: `${reason}: ${values.slice(0, 3).join(", ")}` };
}
