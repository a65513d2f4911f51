import { comparisonKey } from "@haia-trace/core/adapter";
import type { Glossary } from "../contract.js";
import { distinct, groupBy, identityKey } from "../keys.js";
import type { Side } from "./side.js";

type Group = Side[];

/** Pairing off is quadratic, and no real transaction holds this many equal payments. */
const MOST_PAIRED = 2000;

export function paymentKeyOf({ money }: Side): string | undefined {
  return money?.payment_id ? identityKey(money.payment_id) : undefined;
}

export function transferKeyOf({ money }: Side): string | undefined {
  if (!money?.reference || money.amount === undefined) return undefined;
  return `${identityKey(money.reference)} ${comparisonKey(money.amount)} ${identityKey(money.asset ?? "")}`;
}

export function wholeKeyOf({ money }: Side): string | undefined {
  return money?.part_of ? identityKey(money.part_of) : undefined;
}

export function speaksOfMoney({ money, notes }: Side): boolean {
  return money !== undefined && !notes?.isAside;
}

/** Sorts sides into payments: by payment id, else by reference and terms, else by operation. Time is never used. */
export function linkSides(sides: readonly Side[], glossary: Glossary): Group[] {
  const groups = new Groups(sides);
  const speaking = sides.filter(speaksOfMoney);
  for (const alike of groupBy(speaking, paymentKeyOf).values()) {
    if (alike.length > 1) for (const payment of byNetwork(alike, glossary)) groups.join(payment);
  }
  const operations = [...groupBy(sides, ({ operation }) => operation).values()].filter(({ length }) => length > 1);
  for (const operation of operations) {
    const own = operation.filter(speaksOfMoney);
    // One operation's transfer is one payment, whatever id a side claims for it.
    for (const alike of groupBy(own, transferKeyOf).values()) groups.join(alike);
    pairOff(own, groups, isOneAsset);
  }
  // Sorting by the reference alone is cheap, and leaves few sides to compare further.
  const sharing = [...groupBy(speaking, ({ money }) => money?.reference?.toLowerCase()).values()].filter(
    ({ length }) => length > 1,
  );
  for (const alike of groupBy(sharing.flat(), transferKeyOf).values()) {
    if (alike.length > 1 && alike.length <= MOST_PAIRED) pairOff(alike, groups, areOtherSides);
  }
  // What says nothing of the money is still listed with its operation's payment.
  for (const operation of operations) {
    const host = operation.find(speaksOfMoney) ?? (operation[0] as Side);
    groups.join([host, ...operation.filter((side) => !speaksOfMoney(side))]);
  }
  const wholes = groupBy(speaking, (side) => (wholeKeyOf(side) === undefined ? paymentKeyOf(side) : undefined));
  for (const side of speaking) {
    const whole = wholes.get(wholeKeyOf(side) ?? "")?.[0];
    if (whole) groups.join([whole, side]);
  }
  return groups.list();
}

/** An id that one template saw on two networks is a payment on each. */
function byNetwork(sides: Group, glossary: Glossary): Group[] {
  const networkOf = ({ money }: Side): string | null => glossary.unitOf(money?.asset, money?.network).network;
  const isSplit = [...groupBy(sides, ({ template }) => template).values()].some(
    (own) => distinct(own, networkOf).length > 1,
  );
  return isSplit ? [...groupBy(sides, networkOf).values()] : [sides];
}

/** Joins each side that has no payment id to the first other that fits. Two ids are never joined. */
function pairOff(sides: readonly Side[], groups: Groups, fit: (one: Group, other: Group) => boolean): void {
  const hasId = (group: Group): boolean => group.some(paymentKeyOf);
  const ordered = sides.toSorted((left, right) => left.startedAt - right.startedAt || left.id - right.id);
  for (const side of ordered) {
    for (const other of ordered) {
      const [own, theirs] = [groups.of(side), groups.of(other)];
      if (own[0] !== theirs[0] && !(hasId(own) && hasId(theirs)) && fit(own, theirs)) groups.join([side, other]);
    }
  }
}

function agreeOn(fact: "asset" | "payer" | "payee", sides: Group): boolean {
  return distinct(sides, ({ money }) => money?.[fact] && identityKey(money[fact])).length <= 1;
}

function isOneAsset(one: Group, other: Group): boolean {
  return agreeOn("asset", [...one, ...other]);
}

/** One side that saw two equal transfers in a transaction saw two payments, unless it gave them one operation id. */
function areOtherSides(one: Group, other: Group): boolean {
  const isRival = (left: Side, right: Side): boolean =>
    left.template === right.template &&
    left.money?.direction === right.money?.direction &&
    left.name !== right.name &&
    transferKeyOf(left) === transferKeyOf(right);
  if (one.some((left) => other.some((right) => isRival(left, right)))) return false;
  const both = [...one, ...other];
  return agreeOn("payer", both) && agreeOn("payee", both);
}

/** Nearly every side stays alone, so only those that were joined take any room. */
class Groups {
  readonly #sides: readonly Side[];
  readonly #joined = new Map<Side, Group>();

  constructor(sides: readonly Side[]) {
    this.#sides = sides;
  }

  of(side: Side): Group {
    return this.#joined.get(side) ?? [side];
  }

  join([first, ...others]: readonly Side[]): void {
    if (!first) return;
    const group = this.of(first);
    this.#joined.set(first, group);
    for (const other of others) {
      if (this.#joined.get(other) === group) continue;
      for (const member of this.of(other)) {
        group.push(member);
        this.#joined.set(member, group);
      }
    }
  }

  list(): Group[] {
    return this.#sides.map((side) => this.of(side)).filter((group, at) => group[0] === this.#sides[at]);
  }
}
