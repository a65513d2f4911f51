import { compareDecimals, type Decimal, decimalText, formatDecimal, parseDecimal } from "../decimal.js";
import type { CheckKinds, FieldValue, Sum, TemplateCheck } from "../template/contract.js";
import type { Evidence, Question, Questionnaire } from "./evidence.js";
import { grouping } from "./groups.js";
import { type Reading, readingsOf, totalOf } from "./readings.js";
import type { Figure, Violation } from "./receipt.js";
import { comparisonKey, displayValue } from "./values.js";

interface Breach {
  why: string;
  positions: number[];
  figures: Figure[];
}

type Judge = (evidence: Evidence) => Breach | undefined;

const MOST_FIGURES = 10;

export function compileCheck(
  check: TemplateCheck,
  questionnaire: Questionnaire,
): (evidence: Evidence) => Violation | undefined {
  const judge = compileJudge(check, questionnaire);
  return (evidence) => {
    const breach = judge(evidence);
    if (!breach) return undefined;
    const why = breach.why === UNUSABLE ? UNUSABLE : (check.explanation ?? breach.why);
    return { check: check.id, why, events: evidence.idsAt(breach.positions), figures: breach.figures };
  };
}

function compileJudge(check: TemplateCheck, questionnaire: Questionnaire): Judge {
  if (check.same) return allEqual(questionnaire.askValues(check.same), "values that should be equal differ");
  if (check.at_most) return atMost(check.at_most, questionnaire);
  if (check.balance) return balance(check.balance, questionnaire);
  if (check.covered) return covered(check.covered, questionnaire);
  if (check.consecutive) return consecutive(check.consecutive, questionnaire);
  if (check.before) return before(check.before, questionnaire);
  return once(check.once as CheckKinds["once"], questionnaire);
}

const UNUSABLE = "a value is unusable: it is not an exact number, or cannot be compared";

function unusable(evidence: Evidence, readings: Reading[], convert: (value: unknown) => unknown): Breach | undefined {
  const bad = readings.filter(({ value }) => convert(value) === undefined);
  return bad.length > 0 ? breachOf(UNUSABLE, bad, figuresOf(evidence, bad)) : undefined;
}

function breachOf(why: string, readings: Reading[], figures: Figure[]): Breach {
  return { why, positions: readings.map(({ position }) => position), figures };
}

function figuresOf(evidence: Evidence, readings: Reading[]): Figure[] {
  return readings.slice(0, MOST_FIGURES).map(({ position, field, value }) => ({
    label: evidence.typeAt(position),
    value: displayValue(value),
    field,
  }));
}

function allEqual(questions: Question[], why: string): Judge {
  return (evidence) => {
    if (isOneRepeatedString(evidence, questions)) return undefined;
    const readings = readingsOf(evidence, questions).sort((left, right) => left.position - right.position);
    const distinct = new Map<unknown, Reading>();
    for (const reading of readings) {
      const key = comparisonKey(reading.value);
      if (key === undefined) return unusable(evidence, readings, comparisonKey);
      if (!distinct.has(key)) distinct.set(key, reading);
    }
    return distinct.size > 1 ? breachOf(why, readings, figuresOf(evidence, [...distinct.values()])) : undefined;
  };
}

/** The usual case, which needs no parsing. */
function isOneRepeatedString(evidence: Evidence, questions: Question[]): boolean {
  let first: unknown;
  for (const question of questions) {
    for (const value of evidence.of(question).values) {
      first ??= value;
      if (value !== first || typeof value !== "string") return false;
    }
  }
  return true;
}

function once(witness: CheckKinds["once"], questionnaire: Questionnaire): Judge {
  const why = "it happened more than once";
  if ("field" in witness && witness.field) return allEqual(questionnaire.askValues([witness]), why);
  const question = questionnaire.ask([witness]);
  return (evidence) => {
    const { positions } = evidence.of(question);
    if (positions.length <= 1) return undefined;
    return { why, positions, figures: [{ label: "times observed", value: String(positions.length) }] };
  };
}

/** An amount to compare, and the readings that it came from. */
interface Quantity {
  amount: Decimal;
  readings: Reading[];
}

function quantityFigure(label: string, { amount, readings }: Quantity): Figure {
  return { label, value: formatDecimal(amount), ...(readings[0] && { field: readings[0].field }) };
}

function summed(readings: Reading[]): Quantity {
  return { amount: totalOf(readings) as Decimal, readings };
}

type Source = FieldValue | Sum | { max: FieldValue[] };

function quantitiesOf(source: Source, readings: Reading[]): Quantity[] {
  if (readings.length > 0 && "sum" in source) return [summed(readings)];
  const each = readings.map((reading) => summed([reading]));
  return "max" in source ? each.sort((left, right) => compareDecimals(right.amount, left.amount)).slice(0, 1) : each;
}

function atMost({ value, limit }: CheckKinds["at_most"], questionnaire: Questionnaire): Judge {
  const ask = (source: Source): Question[] =>
    questionnaire.askValues("sum" in source ? source.sum : "max" in source ? source.max : [source]);
  const valueQuestions = ask(value);
  const limitQuestions = typeof limit === "object" ? ask(limit) : [];
  const limitsFrom = (readings: Reading[]): Quantity[] =>
    typeof limit === "object" ? quantitiesOf(limit, readings) : [{ amount: parseDecimal(limit) as Decimal, readings }];

  return (evidence) => {
    const values = readingsOf(evidence, valueQuestions);
    const limits = readingsOf(evidence, limitQuestions);
    const fault = unusable(evidence, values.concat(limits), decimalText);
    if (fault || values.length === 0) return fault;

    const [tightest] = limitsFrom(limits).sort((left, right) => compareDecimals(left.amount, right.amount));
    if (!tightest) return undefined;
    const over = quantitiesOf(value, values).filter(({ amount }) => compareDecimals(amount, tightest.amount) > 0);
    if (over.length === 0) return undefined;
    const figures = over.slice(0, MOST_FIGURES).map((quantity) => quantityFigure("value", quantity));
    const readings = [...over, tightest].flatMap((quantity) => quantity.readings);
    return breachOf("a value is over its limit", readings, [...figures, quantityFigure("limit", tightest)]);
  };
}

function balance(sides: CheckKinds["balance"], questionnaire: Questionnaire): Judge {
  const inQuestions = questionnaire.askValues(sides.in);
  const outQuestions = questionnaire.askValues(sides.out);
  return (evidence) => {
    const ins = readingsOf(evidence, inQuestions);
    const outs = readingsOf(evidence, outQuestions);
    const readings = ins.concat(outs);
    const fault = unusable(evidence, readings, decimalText);
    if (fault || ins.length === 0 || outs.length === 0) return fault;

    const [totalIn, totalOut] = [summed(ins), summed(outs)];
    if (compareDecimals(totalIn.amount, totalOut.amount) === 0) return undefined;
    const figures = [quantityFigure("in", totalIn), quantityFigure("out", totalOut)];
    return breachOf("what went in is not what came out", readings, figures);
  };
}

function covered(sides: CheckKinds["covered"], questionnaire: Questionnaire): Judge {
  const inQuestions = questionnaire.askValues(sides.in);
  const outQuestions = questionnaire.askValues(sides.out);
  const links = sides.per.map((field) => questionnaire.ask([...sides.in, ...sides.out], { field }));
  return (evidence) => {
    const ins = readingsOf(evidence, inQuestions);
    const outs = readingsOf(evidence, outQuestions);
    const fault = unusable(evidence, ins.concat(outs), decimalText);
    if (fault || ins.length === 0 || outs.length === 0) return fault;

    const groupsOf = grouping(evidence, links);
    const insByGroup = groupsOf(ins);
    const over = [...groupsOf(outs)]
      .map(([group, readings]) => [summed(insByGroup.get(group) ?? []), summed(readings)] as const)
      .filter(([totalIn, totalOut]) => compareDecimals(totalOut.amount, totalIn.amount) > 0);
    if (over.length === 0) return undefined;
    const figures = over
      .slice(0, MOST_FIGURES / 2)
      .flatMap(([totalIn, totalOut]) => [quantityFigure("in", totalIn), quantityFigure("out", totalOut)]);
    const readings = over.flat().flatMap((quantity) => quantity.readings);
    return breachOf("more came out than went in", readings, figures);
  };
}

function consecutive(value: CheckKinds["consecutive"], questionnaire: Questionnaire): Judge {
  const questions = questionnaire.askValues([value]);
  const wholeNumber = (given: unknown): bigint | undefined => {
    const digits = decimalText(given) === undefined ? "" : String(comparisonKey(given));
    return /^-?\d+$/.test(digits) ? BigInt(digits) : undefined;
  };
  return (evidence) => {
    const readings = readingsOf(evidence, questions);
    const fault = unusable(evidence, readings, wholeNumber);
    if (fault || readings.length === 0) return fault;

    const numbers = readings.map((reading) => wholeNumber(reading.value) as bigint);
    const ascending = numbers.toSorted((left, right) => Number(left - right));
    let absent = value.from === undefined ? (ascending[0] as bigint) : BigInt(value.from);
    for (const number of ascending) if (number === absent) absent++;
    const beyond = readings.filter((_, at) => (numbers[at] as bigint) > absent);
    if (beyond.length === 0) return undefined;
    return breachOf("a number is skipped", beyond, [{ label: `first ${value.field} not seen`, value: String(absent) }]);
  };
}

function before({ first, then, within_seconds }: CheckKinds["before"], questionnaire: Questionnaire): Judge {
  const firstQuestion = questionnaire.ask([first], { envelope: "occurred_at" });
  const thenQuestion = questionnaire.ask([then], { envelope: "occurred_at" });
  const why = `${then.event} did not follow ${first.event}${within_seconds === undefined ? "" : " in time"}`;

  return (evidence) => {
    const firsts = evidence.of(firstQuestion);
    const thens = evidence.of(thenQuestion);
    const positions: number[] = [];
    const figures: Figure[] = [];
    let latest = -1;
    for (const [index, position] of thens.positions.entries()) {
      while ((firsts.positions[latest + 1] ?? Infinity) < position) latest++;
      if (latest < 0) {
        positions.push(position);
        figures.push({ label: `${then.event} with no ${first.event} before it`, value: String(thens.values[index]) });
        continue;
      }
      const seconds = (Date.parse(String(thens.values[index])) - Date.parse(String(firsts.values[latest]))) / 1000;
      if (within_seconds === undefined || seconds <= within_seconds) continue;
      positions.push(firsts.positions[latest] as number, position);
      figures.push({ label: "seconds between", value: String(seconds) });
      figures.push({ label: "seconds allowed", value: String(within_seconds) });
    }
    return positions.length > 0 ? { why, positions, figures: figures.slice(0, MOST_FIGURES) } : undefined;
  };
}
