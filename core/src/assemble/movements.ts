import {
  compareDecimals,
  type Decimal,
  decimalText,
  formatDecimal,
  parseDecimal,
  subtractDecimals,
  ZERO,
} from "../decimal.js";
import { MOVEMENTS_CHECK, type MovementRule } from "../template/contract.js";
import type { Evidence, Question, Questionnaire } from "./evidence.js";
import type { Money, Movement, Violation } from "./receipt.js";
import { comparisonKey } from "./values.js";

/** One event's movement, while later ones may still take from it. */
interface Entry {
  rule: MovementRule;
  position: number;
  movement: Movement;
  /** Undefined if the event's amount is unusable. */
  left: Decimal | undefined;
}

export interface Moved {
  movements: Movement[];
  violation?: Violation;
}

const MOST_FIGURES = 10;

/** What a receipt moved. Where its template declares no movements, its money as a whole is the one. */
export function movementsOf({
  money,
  events,
}: {
  money?: Omit<Money, "events">;
  events: readonly { occurred_at: string }[];
}): Movement[] {
  return money ? (money.movements ?? [wholeMovement(money, events[0]?.occurred_at ?? "")]) : [];
}

export function wholeMovement(
  { state, verified, amount, payer, payee, reference }: Omit<Money, "events">,
  at: string,
): Movement {
  const movement: Movement = amount === undefined ? { state, verified, at } : { state, verified, amount, at };
  if (payer !== undefined) movement.payer = payer;
  if (payee !== undefined) movement.payee = payee;
  if (reference !== undefined) movement.reference = reference;
  return movement;
}

/** The result is undefined while no event fits a rule. */
export function compileMovements(
  rules: readonly MovementRule[],
  questionnaire: Questionnaire,
): (evidence: Evidence) => Moved | undefined {
  const readers = rules.map((rule) => compileRule(rule, questionnaire));
  const subjects = rules.map(({ same }) => (same ? questionnaire.ask(rules, { field: same }) : undefined));
  const loans = rules.map(({ or_later = [] }) => questionnaire.ask(or_later));

  return (evidence) => {
    const byPosition = new Map<number, Entry>();
    for (const entry of readers.flatMap((read) => read(evidence))) {
      if (!byPosition.has(entry.position)) byPosition.set(entry.position, entry);
    }
    if (byPosition.size === 0) return undefined;
    const entries = [...byPosition.values()].sort((left, right) => left.position - right.position);

    // Rule by rule, so that a template can let a refund of one named deposit go before a withdrawal from any.
    const shortfalls = rules.flatMap((rule, index) => {
      const subject = subjects[index];
      const inTurn = evidence.saw(loans[index] as Question)
        ? entries.toSorted((left, right) => Number(left.rule === rule) - Number(right.rule === rule))
        : entries;
      return rule.from ? takeFromEarlier(rule, inTurn, subject && evidence.valuesByPosition(subject)) : [];
    });
    const unusable = entries.filter(({ left }) => !left).map((entry): Shortfall => ({ entry, text: "unusable" }));
    return { movements: entries.flatMap(remainderOf), violation: violationOf([...shortfalls, ...unusable], evidence) };
  };
}

function compileRule(rule: MovementRule, questionnaire: Questionnaire): (evidence: Evidence) => Entry[] {
  const ask = (field: string | undefined): Question => questionnaire.ask(field ? [rule] : [], { field });
  const times = questionnaire.ask([rule], { envelope: "occurred_at" });
  const fields = [rule.field, rule.payer, rule.payee, rule.reference].map(ask);
  const proofWhere = typeof rule.verified === "object" ? { ...rule.where, ...rule.verified } : rule.where;
  const proofs = questionnaire.ask(rule.verified ? [{ ...rule, where: proofWhere }] : []);

  return (evidence) => {
    const columns = fields.map((question) => evidence.valuesByPosition(question));
    const proven = new Set(evidence.of(proofs).positions);
    return Array.from(evidence.valuesByPosition(times), ([position, at]): Entry => {
      const [amount, ...words] = columns.map((column) => column.get(position));
      const [payer, payee, reference] = words.map((word) =>
        typeof word === "string" ? word || undefined : decimalText(word),
      );
      const parsed = parseDecimal(amount);
      const left = parsed && parsed.units >= 0n ? parsed : undefined;
      const movement = { state: rule.state, verified: proven.has(position), at: at as string, payer, payee, reference };
      return { rule, position, movement, left };
    });
  };
}

interface Shortfall {
  entry: Entry;
  text: string;
}

/** Takes each of the rule's movements out of those before it, oldest first. */
function takeFromEarlier(rule: MovementRule, entries: readonly Entry[], subjects?: Map<number, unknown>): Shortfall[] {
  const pools = new Map<unknown, { sources: Entry[]; next: number }>();
  const shortfalls: Shortfall[] = [];
  for (const entry of entries) {
    const subject = subjects ? comparisonKey(subjects.get(entry.position)) : true;
    const pool = pools.get(subject) ?? { sources: [], next: 0 };
    if (subject !== undefined) pools.set(subject, pool);
    if (entry.rule !== rule) {
      if (entry.movement.state === rule.from && entry.left) pool.sources.push(entry);
      continue;
    }
    let wanted = entry.left ?? ZERO;
    const used: Movement[] = [];
    for (let source = pool.sources[pool.next]; source && wanted.units > 0n; source = pool.sources[pool.next]) {
      const left = source.left as Decimal;
      const taken = compareDecimals(left, wanted) < 0 ? left : wanted;
      source.left = subtractDecimals(left, taken);
      wanted = subtractDecimals(wanted, taken);
      if (taken.units > 0n) used.push(source.movement);
      if (source.left.units === 0n) pool.next++;
    }
    if (wanted.units > 0n) shortfalls.push({ entry, text: formatDecimal(wanted) });
    else for (const party of ["payer", "payee"] as const) entry.movement[party] ??= sharedParty(used, party);
  }
  return shortfalls;
}

function sharedParty(movements: readonly Movement[], party: "payer" | "payee"): string | undefined {
  const names = new Set(movements.map((movement) => comparisonKey(movement[party])));
  return names.size === 1 ? movements[0]?.[party] : undefined;
}

function remainderOf({ movement, left }: Entry): Movement[] {
  if (left?.units === 0n) return [];
  return [wholeMovement({ ...movement, amount: left && formatDecimal(left) }, movement.at)];
}

function violationOf(shortfalls: readonly Shortfall[], evidence: Evidence): Violation | undefined {
  if (shortfalls.length === 0) return undefined;
  return {
    check: MOVEMENTS_CHECK,
    why: "an amount is unusable, or more was taken out than had gone in before it",
    events: evidence.idsAt(shortfalls.map(({ entry }) => entry.position)),
    figures: shortfalls.slice(0, MOST_FIGURES).map(({ entry, text }) => ({
      label: `${evidence.typeAt(entry.position)}, not covered`,
      value: text,
      field: entry.rule.field,
    })),
  };
}
