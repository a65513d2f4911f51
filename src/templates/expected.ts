// The file of verdicts that a run is expected to give, and how they differ from those that it gave.
import { writeFileSync } from "node:fs";
import { MONEY_STATES, type Movement } from "@haia-trace/core";
import {
  comparisonKey,
  describeProblem,
  listOf,
  MONEY_FACTS,
  matching,
  objectOf,
  oneOf,
  type Shape,
  satisfying,
} from "@haia-trace/core/internal";
import { formatProblem, readYamlFile } from "@haia-trace/kit/yaml";
import { Document, isScalar, visit } from "yaml";

export const EXPECTED_FACTS = [...MONEY_FACTS, "direction"] as const;

/** What a test can say of one receipt. `null` is a fact that the receipt lacks. */
export interface Outcome extends Partial<Record<(typeof EXPECTED_FACTS)[number], string | null>> {
  operation: string;
  template?: string;
  completeness?: string;
  state?: string | null;
  verified?: boolean | null;
  missing?: string[];
  faults?: string[];
  violations?: string[];
  findings?: string[];
  movements?: Partial<Omit<Movement, "at">>[];
}

export interface Expected {
  /** As `build --template`. */
  template?: string;
  receipts: Outcome[];
}

/** One way in which a run's verdicts are not those expected. Without `key`, a whole receipt is absent or extra. */
export interface Difference {
  operation: string;
  template?: string;
  key?: string;
  expected: unknown;
  actual: unknown;
}

const text = matching(/\S/, "text");
const value = satisfying((given) => typeof given === "string" || Number.isSafeInteger(given), "text or a whole number");
const flag = satisfying((given) => typeof given === "boolean", "true or false");
const state = oneOf(MONEY_STATES);
const names = listOf(text, 0);
const orNull =
  (shape: Shape): Shape =>
  (given, path) =>
    given === null ? [] : shape(given, path);
const movement = objectOf({ state }, { amount: value, verified: flag, payer: value, payee: value, reference: value });
const outcome = objectOf(
  { operation: value, completeness: oneOf(["full", "partial"]) },
  {
    template: text,
    state: orNull(state),
    verified: orNull(flag),
    ...Object.fromEntries(EXPECTED_FACTS.map((fact) => [fact, orNull(value)])),
    missing: names,
    faults: names,
    violations: names,
    findings: names,
    movements: listOf(movement, 0),
  },
);
const expectedFile = objectOf({ receipts: listOf(outcome, 0) }, { template: text });

/** The file's verdicts, or else all that is wrong with it. */
export function readExpected(path: string): { expected?: Expected; problems: string[] } {
  const { value: given, problems, locate } = readYamlFile(path);
  const located =
    problems.length > 0 ? problems : expectedFile(given, []).map((found) => locate(found, describeProblem(found)));
  return { expected: located.length === 0 ? (given as Expected) : undefined, problems: located.map(formatProblem) };
}

export function writeExpected(path: string, { template, receipts }: Expected): void {
  const stated = receipts.map(({ movements = [], ...receipt }) => ({
    ...Object.fromEntries(Object.entries(receipt).filter(([, fact]) => fact !== null)),
    ...(repeatsTheMoney(movements, receipt) ? undefined : { movements }),
  }));
  const document = new Document({ template, receipts: stated }, { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar);
    },
  });
  writeFileSync(path, document.toString({ lineWidth: 0, flowCollectionPadding: false }));
}

function repeatsTheMoney(movements: NonNullable<Outcome["movements"]>, { state, amount }: Outcome): boolean {
  return movements.length <= 1 && movements.every((one) => one.state === state && (one.amount ?? null) === amount);
}

/** Every receipt must be listed, but only the keys that are given are compared. */
export function differencesBetween(expected: readonly Outcome[], actual: readonly Outcome[]): Difference[] {
  const unclaimed = new Set(actual);
  const differences = expected.flatMap(({ operation: id, template, ...wanted }): Difference[] => {
    const operation = String(id);
    const found = [...unclaimed].find(
      (one) => one.operation === operation && (template ?? one.template) === one.template,
    );
    if (!found) return [{ operation, template, expected: "a receipt", actual: null }];
    unclaimed.delete(found);
    return Object.entries(wanted)
      .map(([key, one]) => ({ key, expected: one, actual: found[key as keyof Outcome] }))
      .filter((pair) => !agrees(pair.expected, pair.actual))
      .map((pair) => ({ operation, template: found.template, ...pair }));
  });
  const extra = [...unclaimed].map(({ operation, template }) => ({
    operation,
    template,
    expected: null,
    actual: "a receipt",
  }));
  return [...differences, ...extra];
}

/** Values compare as in a template. Lists of names are in any order, and movements in theirs. */
function agrees(expected: unknown, actual: unknown): boolean {
  if (Array.isArray(expected) && Array.isArray(actual)) {
    const [wanted, given] =
      typeof expected[0] === "string" ? [expected.toSorted(), actual.toSorted()] : [expected, actual];
    return wanted.length === given.length && wanted.every((item, at) => agrees(item, given[at]));
  }
  if (typeof expected !== "object" || expected === null) return comparisonKey(expected) === comparisonKey(actual);
  return Object.entries(expected).every(([key, item]) => agrees(item, (actual as Record<string, unknown>)[key]));
}
