import { type DataPath, describeProblem, isRecord, type Problem, spellingHint } from "@haia-trace/core/adapter";
import { Ajv, type ErrorObject } from "ajv";
import { LedgerError } from "../errors.js";
import { withoutTokens } from "../redact.js";
import { fitsBits, type Intent } from "./contract.js";
import { INTENT_SCHEMA, type Schema, TEXT_RULES } from "./schema.js";

const MOST_PROBLEMS = 10;
/** Well above what the schemas allow. Listing every fault in a few megabytes of `{}` takes seconds and a gigabyte. */
const MOST_VALUES = 10_000;
const LONGEST_KEY_SHOWN = 60;
const TYPE_WORDS: Record<string, string> = {
  object: "a mapping",
  array: "a list",
  string: "text",
  boolean: "true or false",
};

let ajv: Ajv | undefined;

/** Carries each problem with its path, for a caller that can place it in a file. */
export class InvalidArgumentsError extends LedgerError {
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    super("invalid_arguments", withoutTokens(problems.map(describeProblem).join("\n")));
    this.problems = problems;
  }
}

export function assertArguments(schema: Schema, value: unknown): void {
  if (hasTooManyValues(value)) {
    throw new InvalidArgumentsError([{ path: [], message: `there are over ${MOST_VALUES} values, which is too many` }]);
  }
  // The schemas are ours, and checking them against the meta-schema is most of ajv's start-up.
  ajv ??= new Ajv({ allErrors: true, verbose: true, meta: false, validateSchema: false, code: { optimize: false } });
  const validate = ajv.compile(schema);
  const problems = validate(value)
    ? overflows(schema, value, [])
    : (validate.errors ?? []).slice(0, MOST_PROBLEMS).map(problemOf);
  if (problems.length > 0) throw new InvalidArgumentsError(problems.slice(0, MOST_PROBLEMS));
}

function hasTooManyValues(root: unknown): boolean {
  const seen = [root];
  for (const value of seen) {
    const members = typeof value === "object" && value !== null ? Object.values(value) : [];
    if (seen.length + members.length > MOST_VALUES) return true;
    seen.push(...members);
  }
  return false;
}

/** A checked copy, which the caller can no longer change between attempts. */
export function checkIntent(value: unknown): Intent {
  const intent = isRecord(value) && isRecord(value.bindings) ? { ...value, bindings: asText(value.bindings) } : value;
  assertArguments(INTENT_SCHEMA, intent);
  return JSON.parse(JSON.stringify(intent));
}

/** `{"Int": 3}` is the ledger's own spelling, and a count that small is exact. */
function asText(bindings: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(bindings).map(([name, binding]) => {
      if (!isRecord(binding)) return [name, binding];
      const kind = ["Int", "Tick"].find((key) => Number.isSafeInteger(binding[key]));
      return [name, kind ? { ...binding, [kind]: String(binding[kind]) } : binding];
    }),
  );
}

/** A pattern can count digits, but cannot tell where 128 bits end. */
function overflows(schema: Schema, value: unknown, path: DataPath): Problem[] {
  if (typeof value === "object" && value !== null) {
    const properties = schema.properties as Record<string, Schema> | undefined;
    return Object.entries(value).flatMap(([key, member]) => {
      const part = (properties?.[key] ?? schema.items ?? schema.additionalProperties) as Schema;
      return overflows(part, member, [...path, Array.isArray(value) ? Number(key) : key]);
    });
  }
  const rule = typeof value === "string" ? TEXT_RULES.get(schema.pattern as string) : undefined;
  if (!rule?.bits || fitsBits(rule.bits, BigInt(value as string))) return [];
  return [{ path, message: `must be ${rule.expected}` }];
}

function problemOf({ keyword, instancePath, params, parentSchema, message }: ErrorObject): Problem {
  const path = instancePath.split("/").slice(1).map(stepOf);
  const keys = Object.keys(parentSchema?.properties ?? {});
  const rule = TEXT_RULES.get(parentSchema?.pattern);
  if (keyword === "additionalProperties") {
    const key = String(params.additionalProperty).slice(0, LONGEST_KEY_SHOWN);
    return { path: [...path, key], message: `unknown key "${key}"${spellingHint(key, keys)}`, inKey: true };
  }
  if (keyword === "required") return { path, message: `"${params.missingProperty}" is missing` };
  if (keyword === "enum") return { path, message: `must be ${params.allowedValues.join(" or ")}` };
  if (rule && keyword !== "maxLength") return { path, message: `must be ${rule.expected}` };
  if (parentSchema?.minProperties) {
    return { path, message: `must be a mapping with exactly one of ${keys.join(", ")}` };
  }
  return { path, message: keyword === "type" ? `must be ${TYPE_WORDS[params.type]}` : String(message) };
}

function stepOf(pointer: string): string | number {
  if (/^\d{1,9}$/.test(pointer)) return Number(pointer);
  return pointer.replaceAll("~1", "/").replaceAll("~0", "~").slice(0, LONGEST_KEY_SHOWN);
}
