import { decimalText } from "../decimal.js";
import { TraceError } from "../errors.js";
import { isRecord } from "../json.js";
import { spellingHint } from "../spelling.js";
import { MONEY_FACTS, MONEY_STATES, MOVEMENTS_CHECK, type OperationTemplate, SIDE_DIRECTIONS } from "./contract.js";
import {
  chosenBy,
  type DataPath,
  describeProblem,
  listOf,
  mapOf,
  matching,
  objectOf,
  oneOf,
  type Problem,
  type Shape,
  satisfying,
} from "./shapes.js";

const text = matching(/\S/, "text");
const flag = satisfying((value) => typeof value === "boolean", "true or false");
const eventPattern = matching(/^[^\s*]+(?:\.\*)?$/, 'an event type with no spaces, which may end in ".*"');
const fieldPath = matching(/^[^\s.*]+(?:\.[^\s.*]+)*$/, "a dotted payload path such as order.amount");
const literal = satisfying(
  (value) => typeof value === "string" || typeof value === "boolean" || Number.isSafeInteger(value),
  "text, true, false or a whole number (quote decimals and long numbers)",
);
const constantAmount = satisfying(
  (value) => Number.isSafeInteger(value) || (typeof value === "string" && decimalText(value) !== undefined),
  'a value, a sum, or a decimal in quotes such as "10.50"',
);

const literals = listOr(literal, literal);
const witnessFilters = {
  role: matching(/^\S(?:.*\S)?$/, "a role with no space around it"),
  where: mapOf(
    fieldPath,
    chosenBy((allowed) => (has("not", allowed) ? objectOf({ not: literals }) : literals)),
  ),
};
const witness = objectOf({ event: eventPattern }, witnessFilters);
const witnesses = listOf(witness);
const fieldValue = objectOf({ event: eventPattern, field: fieldPath }, witnessFilters);
const fieldValues = listOf(fieldValue);
const sum = objectOf({ sum: fieldValues });
const greatest = objectOf({ max: fieldValues });
const quantity = chosenBy((value) => (has("sum", value) ? sum : fieldValue));

const stage = objectOf(
  { id: text, required: flag, match: witnesses },
  { description: text, missing_explanation: text, required_if: objectOf({ when: witnesses }, { unless: witnesses }) },
);
const state = oneOf(MONEY_STATES);
const seconds = satisfying((value) => Number.isFinite(value) && (value as number) >= 0, "a number, 0 or more");
const nextStep = listOr(objectOf({ text }, { when: witnesses }), text);
const raises = { finding: matching(/^[a-z][a-z0-9_]*$/, "a name such as paid_not_delivered"), next_step: nextStep };
const exceptionWitness = objectOf(
  { event: eventPattern },
  { ...witnessFilters, resolved_by: witnesses, same: fieldPath, ...raises, while: listOf(state) },
);
const exception = chosenBy((value) => (isRecord(value) ? exceptionWitness : eventPattern));

const checkKinds = {
  same: fieldValues,
  at_most: objectOf({
    value: quantity,
    limit: chosenBy((limit) => (has("max", limit) ? greatest : isRecord(limit) ? quantity : constantAmount)),
  }),
  balance: objectOf({ in: fieldValues, out: fieldValues }),
  covered: objectOf({ in: fieldValues, out: fieldValues, per: listOf(fieldPath) }),
  consecutive: objectOf(
    { event: eventPattern, field: fieldPath },
    { ...witnessFilters, from: satisfying(Number.isSafeInteger, "a whole number") },
  ),
  once: objectOf({ event: eventPattern }, { ...witnessFilters, field: fieldPath }),
  before: objectOf(
    // biome-ignore lint/suspicious/noThenProperty: the template language names this key
    { first: witness, then: witness },
    { within_seconds: seconds },
  ),
};
const checkKeys = objectOf({ id: text }, { explanation: text, ...checkKinds, ...raises });
const check: Shape = (value, path) => {
  const kinds = Object.keys(checkKinds);
  const problems = checkKeys(value, path);
  if (!isRecord(value) || kinds.filter((kind) => has(kind, value)).length === 1) return problems;
  return [...problems, { path, message: `must have exactly one of ${kinds.join(", ")}` }];
};

const constantFact = objectOf({ constant: text });
const speltValue = objectOf({ event: eventPattern, field: fieldPath }, { ...witnessFilters, spelt_as: fieldValues });
const onlyValue = objectOf({ only: fieldValues });
const difference = objectOf({ sum: fieldValues }, { minus: fieldValues });
const factSources = listOf(
  chosenBy((source) => {
    if (has("constant", source)) return constantFact;
    if (has("only", source)) return onlyValue;
    return has("sum", source) ? difference : speltValue;
  }),
);
const moneyRule = objectOf(
  { state },
  {
    verified: flag,
    when: witnesses,
    when_all: witnesses,
    unless: witnesses,
    holds: listOf(text),
    broken: listOf(text),
    amount: factSources,
    payee: factSources,
  },
);
const movementRule = objectOf(
  { state, event: eventPattern, field: fieldPath },
  {
    ...witnessFilters,
    payer: fieldPath,
    payee: fieldPath,
    reference: fieldPath,
    verified: chosenBy((value) => (isRecord(value) ? witnessFilters.where : flag)),
    from: state,
    same: fieldPath,
    or_later: witnesses,
  },
);
const money = objectOf(
  { states: listOf(moneyRule) },
  {
    ...Object.fromEntries(MONEY_FACTS.map((fact) => [fact, factSources])),
    direction: listOr(objectOf({ is: oneOf(SIDE_DIRECTIONS), when: witnesses }), oneOf(SIDE_DIRECTIONS)),
    movements: listOr(movementRule, oneOf(["one"])),
    repeats: objectOf({ same: fieldValues }, { within_seconds: seconds, served: witnesses, unless: witnesses }),
    next_steps: mapOf(state, nextStep),
  },
);

const copyRule = objectOf(
  { event: eventPattern, same: listOf(fieldPath) },
  { ...witnessFilters, apart_by: listOf(fieldPath) },
);

const template = objectOf(
  { template: text, version: satisfying(Number.isFinite, "a number"), stages: listOf(stage) },
  {
    description: text,
    applies_to: witnesses,
    global_ids: listOf(satisfying(isPattern, "a regular expression")),
    copies: listOf(copyRule),
    exceptions: listOf(exception, 0),
    checks: listOf(check, 0),
    money,
  },
);

function listOr(item: Shape, single: Shape): Shape {
  return chosenBy((value) => (Array.isArray(value) ? listOf(item) : single));
}

function isPattern(value: unknown): boolean {
  try {
    return typeof value === "string" && /\S/.test(value) && Boolean(new RegExp(value));
  } catch {
    return false;
  }
}

/** Everything that is wrong with a template; empty if it is valid. */
export function findTemplateProblems(value: unknown): Problem[] {
  return [...template(value, []), ...referenceProblems(value)];
}

/** Returns the value as a template, or throws an error that names `source` and lists every problem. */
export function assertOperationTemplate(value: unknown, source?: string): OperationTemplate {
  const problems = findTemplateProblems(value).map(describeProblem);
  if (problems.length === 0) return value as OperationTemplate;
  const list = problems.length === 1 ? ` ${problems[0]}` : problems.map((problem) => `\n  ${problem}`).join("");
  throw new TraceError("invalid_template", `${source ? `${source}: ` : ""}invalid template:${list}`);
}

/** Rules that JSON Schema cannot state: ids are unique, and a money rule names checks that exist. */
function referenceProblems(value: unknown): Problem[] {
  const problems: Problem[] = [];
  const uniqueIds = (key: string): Set<string> => {
    const ids = new Set<string>();
    for (const [index, item] of listAt(key, value).entries()) {
      if (!isRecord(item) || typeof item.id !== "string") continue;
      if (ids.has(item.id)) problems.push({ path: [key, index, "id"], message: `"${item.id}" is used twice` });
      ids.add(item.id);
    }
    return ids;
  };
  uniqueIds("stages");
  const checkIds = uniqueIds("checks");
  if (listAt("movements", isRecord(value) && value.money).length > 0) checkIds.add(MOVEMENTS_CHECK);

  for (const [index, rule] of listAt("states", isRecord(value) && value.money).entries()) {
    for (const key of ["holds", "broken"]) {
      for (const [position, id] of listAt(key, rule).entries()) {
        if (typeof id !== "string" || checkIds.has(id)) continue;
        const path: DataPath = ["money", "states", index, key, position];
        problems.push({ path, message: `no check has the id "${id}"${spellingHint(id, [...checkIds])}` });
      }
    }
  }
  return problems;
}

function listAt(key: string, value: unknown): unknown[] {
  return isRecord(value) && Array.isArray(value[key]) ? value[key] : [];
}

function has(key: string, value: unknown): boolean {
  return isRecord(value) && value[key] !== undefined;
}
