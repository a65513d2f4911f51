import { decimalText, formatDecimal, subtractDecimals } from "../decimal.js";
import {
  type FactSource,
  MONEY_FACTS,
  type MoneyFact,
  type MoneyRule,
  type TemplateMoney,
} from "../template/contract.js";
import type { Evidence, Question, Questionnaire } from "./evidence.js";
import { wholeMovement } from "./movements.js";
import { readingsOf, totalOf } from "./readings.js";
import type { Money, Movement, Violation } from "./receipt.js";
import { comparisonKey } from "./values.js";

interface CompiledRule {
  rule: MoneyRule;
  /** Each of these must have been observed. */
  needed: Question[];
  barred: Question;
  facts: Partial<Record<MoneyFact, FactReader[]>>;
}

/** Undefined if the source was not observed. */
type FactReader = (evidence: Evidence) => unknown;

const UNUSABLE = Number.NaN;

export function compileMoney(
  money: TemplateMoney,
  questionnaire: Questionnaire,
): (evidence: Evidence, violations: readonly Violation[], movements: Movement[] | undefined) => Money {
  const rules = money.states.map((rule) => compileRule(rule, questionnaire));
  const facts = MONEY_FACTS.map((fact) => ({
    fact,
    readers: (money[fact] ?? []).map((source) => compileSource(source, questionnaire)),
  }));

  const { direction = [] } = money;
  const directions =
    typeof direction === "string" ? [] : direction.map(({ is, when }) => ({ is, question: questionnaire.ask(when) }));

  return (evidence, violations, movements) => {
    const fitting = rules.find((rule) => fits(rule, evidence, violations));
    const result: Partial<Money> = {
      state: fitting?.rule.state ?? "unknown",
      verified: fitting?.rule.verified ?? false,
    };
    for (const { fact, readers } of facts) {
      const value = firstObserved(fitting?.facts[fact] ?? readers, evidence);
      const text = value === undefined ? undefined : factText(fact, value);
      if (text !== undefined) result[fact] = text;
    }
    const side =
      typeof direction === "string" ? direction : directions.find(({ question }) => evidence.saw(question))?.is;
    if (side) result.direction = side;
    if (money.movements) result.movements = movements ?? [wholeMovement(result as Money, evidence.startedAt)];
    result.events = evidence.idsOf(fitting?.needed ?? []);
    return result as Money;
  };
}

function compileRule(rule: MoneyRule, questionnaire: Questionnaire): CompiledRule {
  const groups = [...(rule.when ? [rule.when] : []), ...(rule.when_all ?? []).map((witness) => [witness])];
  const compile = (source: FactSource): FactReader => compileSource(source, questionnaire);
  return {
    rule,
    needed: groups.map((group) => questionnaire.ask(group)),
    barred: questionnaire.ask(rule.unless ?? []),
    facts: { amount: rule.amount?.map(compile), payee: rule.payee?.map(compile) },
  };
}

function fits({ rule, needed, barred }: CompiledRule, evidence: Evidence, violations: readonly Violation[]): boolean {
  for (const question of needed) if (!evidence.saw(question)) return false;
  const anyBroken = (ids: string[]): boolean => violations.some(({ check }) => ids.includes(check));
  return !evidence.saw(barred) && !(rule.holds && anyBroken(rule.holds)) && (!rule.broken || anyBroken(rule.broken));
}

function compileSource(source: FactSource, questionnaire: Questionnaire): FactReader {
  if ("constant" in source) return () => source.constant;
  if ("only" in source) {
    const questions = questionnaire.askValues(source.only);
    return (evidence) => onlyValueOf(questions.flatMap((question) => evidence.of(question).values));
  }
  if ("sum" in source) {
    const added = questionnaire.askValues(source.sum);
    const subtracted = questionnaire.askValues(source.minus ?? []);
    return (evidence) => {
      const readings = readingsOf(evidence, added);
      if (readings.length === 0) return undefined;
      const [total, less] = [totalOf(readings), totalOf(readingsOf(evidence, subtracted))];
      return total && less ? formatDecimal(subtractDecimals(total, less)) : UNUSABLE;
    };
  }
  const question = questionnaire.ask([source], { field: source.field, firstOnly: true });
  if (!source.spelt_as) return (evidence) => evidence.of(question).values[0];
  const spellings = questionnaire.askValues(source.spelt_as);
  return (evidence) => {
    const [value] = evidence.of(question).values;
    const key = comparisonKey(value);
    if (key === undefined) return value;
    for (const spelling of spellings) {
      const equal = evidence.of(spelling).values.find((other) => other === value || comparisonKey(other) === key);
      if (equal !== undefined) return equal;
    }
    return value;
  };
}

function onlyValueOf(values: readonly unknown[]): unknown {
  const [first] = values;
  return values.every((value) => value === first || comparisonKey(value) === comparisonKey(first)) ? first : UNUSABLE;
}

function firstObserved(readers: readonly FactReader[], evidence: Evidence): unknown {
  for (const read of readers) {
    const value = read(evidence);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** An unusable value leaves the fact out: falling back to the next source would show the quote as the charge. */
function factText(fact: MoneyFact, value: unknown): string | undefined {
  return fact !== "amount" && typeof value === "string" ? value : decimalText(value);
}
