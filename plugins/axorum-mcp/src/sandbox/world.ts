import { createHash } from "node:crypto";
import { fileURLToPath } from "node:url";
import {
  decimalText,
  describeProblem,
  isRecord,
  listOf,
  mapOf,
  matching,
  objectOf,
  type Problem,
  type Shape,
  satisfying,
  spellingHint,
} from "@haia-trace/core/adapter";
import { CommandError } from "@haia-trace/kit";
import { formatProblem, readYamlFile } from "@haia-trace/kit/yaml";
import { encodeId, type IdPrefix, isId } from "../ids.js";
import { fitsBits } from "../intent/contract.js";

export const EFFECTS = ["permit", "forbid", "record", "oblige"] as const;

export interface Rule {
  action: string;
  effect: (typeof EFFECTS)[number];
  /** The rule fits only entries that are all in this currency, and total at most `up_to`. */
  currency?: string;
  up_to?: string | number;
  /** The action that `oblige` makes due. */
  duty?: string;
}

/** An account or a usage balance. */
export interface Holding {
  id: string;
  name: string;
  currency: string;
  owner?: string;
  balance?: string | number;
}

export interface World {
  /** Each party has one agent. `actions` narrows its attestation. */
  parties: Record<string, { actions?: string[] }>;
  accounts: Holding[];
  usages: Holding[];
  rules: Rule[];
}

type Holdings = Record<string, Omit<Holding, "id" | "name"> & { id?: string }>;
type WorldFile = Pick<World, "parties" | "rules"> & { accounts: Holdings; usages?: Holdings };

const DEFAULT_WORLD = new URL("../../sandbox-world.yaml", import.meta.url);

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** The same name gives the same id in every sandbox, so intent files keep working. */
export function idFromName(prefix: IdPrefix, name: string): string {
  return encodeId(prefix, sha256(`${prefix}:${name}`).slice(0, 32));
}

export function readWorld(path: string = fileURLToPath(DEFAULT_WORLD)): World {
  const document = readYamlFile(path);
  const problems = [...document.problems];
  if (problems.length === 0) {
    problems.push(...worldProblems(document.value).map((found) => document.locate(found, describeProblem(found))));
  }
  if (problems.length > 0) throw new CommandError(problems.map(formatProblem).join("\n"));
  const { parties, accounts, usages = {}, rules } = document.value as WorldFile;
  return { parties, accounts: withIds("acc", accounts), usages: withIds("usage", usages), rules };
}

function withIds(prefix: IdPrefix, holdings: Holdings): Holding[] {
  return Object.entries(holdings).map(([name, holding]) => ({ id: idFromName(prefix, name), name, ...holding }));
}

function worldProblems(value: unknown): Problem[] {
  const partyNames = Object.keys(isRecord(value) && isRecord(value.parties) ? value.parties : {});
  const name = matching(/^[a-z][a-z0-9_-]{0,63}$/, "a name of lower-case letters, digits, - and _");
  const currency = matching(/^[A-Z][A-Z0-9]{1,15}$/, "a code in capitals, such as USD");
  const minor = satisfying(isMinorUnits, "a whole number of minor units, with no point or separator");
  const effect = satisfying((given) => EFFECTS.includes(given as Rule["effect"]), `one of ${EFFECTS.join(", ")}`);
  const owner: Shape = (given, path) =>
    partyNames.includes(given as string)
      ? []
      : [{ path, message: `must be one of the parties${spellingHint(String(given), partyNames)}` }];
  const holdings = (prefix: IdPrefix, extra = {}): Shape => {
    const id = satisfying((given) => isId(prefix, given), `an id that starts ${prefix}_`);
    return distinctIds(mapOf(name, objectOf({ currency }, { owner, id, ...extra })));
  };
  // An amount means nothing without its currency, nor an obligation without its duty.
  const rule: Shape = (given, path) => {
    const { up_to, effect: kind } = isRecord(given) ? given : ({} as Partial<Rule>);
    const needed = { ...(up_to !== undefined && { currency }), ...(kind === "oblige" && { duty: name }) };
    return objectOf({ action: name, effect, ...needed }, { currency, up_to: minor })(given, path);
  };
  const parties = mapOf(name, objectOf({}, { actions: listOf(name) }));
  const required = { parties, accounts: holdings("acc", { balance: minor }), rules: listOf(rule, 0) };
  const problems = objectOf(required, { usages: holdings("usage") })(value, []);
  return problems.length > 0 || partyNames.length > 0
    ? problems
    : [{ path: ["parties"], message: "must not be empty" }];
}

function distinctIds(shape: Shape): Shape {
  return (value, path) => {
    const problems = shape(value, path);
    if (problems.length > 0) return problems;
    const ids = Object.values(value as Holdings).flatMap(({ id }) => id ?? []);
    return new Set(ids).size === ids.length ? [] : [{ path, message: "two of these have the same id" }];
  };
}

function isMinorUnits(value: unknown): boolean {
  const text = decimalText(value) ?? "";
  return /^(?:0|-?[1-9]\d{0,38})$/.test(text) && fitsBits(128, BigInt(text));
}
