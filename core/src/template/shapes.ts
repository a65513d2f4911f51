import { isRecord } from "../json.js";
import { spellingHint } from "../spelling.js";

export type DataPath = (string | number)[];

export interface Problem {
  path: DataPath;
  message: string;
  /** The fault is in the last key of `path`, not in its value. */
  inKey?: boolean;
}

/** Lists everything that is wrong with a value. */
export type Shape = (value: unknown, path: DataPath) => Problem[];

export function satisfying(test: (value: unknown) => boolean, expected: string): Shape {
  return (value, path) => (test(value) ? [] : [{ path, message: `must be ${expected}` }]);
}

export function matching(pattern: RegExp, expected: string): Shape {
  return satisfying((value) => typeof value === "string" && pattern.test(value), expected);
}

export function oneOf(choices: readonly string[]): Shape {
  return (value, path) => {
    if (typeof value !== "string") return [{ path, message: `must be one of ${choices.join(", ")}` }];
    return choices.includes(value) ? [] : [{ path, message: `"${value}" is unknown${spellingHint(value, choices)}` }];
  };
}

export function listOf(item: Shape, fewest = 1): Shape {
  return (value, path) => {
    if (!Array.isArray(value)) return [{ path, message: "must be a list" }];
    if (value.length < fewest) return [{ path, message: "must not be empty" }];
    return Array.from(value).flatMap((entry, index) => item(entry, [...path, index]));
  };
}

export function mapOf(key: Shape, entry: Shape): Shape {
  return (value, path) => {
    if (!isRecord(value)) return [{ path, message: "must be a mapping" }];
    return Object.entries(value).flatMap(([name, item]) => [
      ...key(name, [...path, name]).map((problem) => ({ ...problem, inKey: true })),
      ...entry(item, [...path, name]),
    ]);
  };
}

export function objectOf(required: Record<string, Shape>, optional: Record<string, Shape> = {}): Shape {
  const shapes = new Map(Object.entries({ ...required, ...optional }));
  const keys = [...shapes.keys()];
  return (value, path) => {
    if (!isRecord(value)) return [{ path, message: `must be a mapping with ${keys.slice(0, 3).join(", ")}` }];
    const problems: Problem[] = [];
    for (const [key, entry] of Object.entries(value)) {
      const shape = shapes.get(key);
      const at = [...path, key];
      if (!shape) problems.push({ path: at, message: `unknown key "${key}"${spellingHint(key, keys)}`, inKey: true });
      else if (entry !== undefined) problems.push(...shape(entry, at));
    }
    for (const key in required) if (value[key] === undefined) problems.push({ path, message: `"${key}" is missing` });
    return problems;
  };
}

/** Picks the one shape that a value was meant to have, so that the problems are that shape's alone. */
export function chosenBy(choose: (value: unknown) => Shape): Shape {
  return (value, path) => choose(value)(value, path);
}

/** A problem as `stages[0].match: must be a list`. */
export function describeProblem({ path, message, inKey }: Problem): string {
  const steps = (inKey ? path.slice(0, -1) : path).map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  return steps.length > 0 ? `${steps.join("").replace(/^\./, "")}: ${message}` : message;
}
