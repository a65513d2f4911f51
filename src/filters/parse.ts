import type { Direction, Filter, Grouping } from "@haia-trace/book";
import { MONEY_STATES } from "@haia-trace/core";
import { spellingHint, toUtcMilliseconds } from "@haia-trace/core/adapter";
import { safeText } from "@haia-trace/core/text";
import { CommandError } from "@haia-trace/kit/errors";

export const FILTER_NAMES = [
  "run",
  "since",
  "until",
  "direction",
  "money",
  "payee",
  "payer",
  "resource-host",
  "tag",
  "finding",
  "test",
] as const;
export type FilterName = (typeof FILTER_NAMES)[number];

/** A command's flags, or a URL's query. Other names are ignored. */
export type FilterValues = URLSearchParams | Partial<Record<FilterName, string | readonly string[] | boolean>>;

/** A filter whose period is in epoch milliseconds. */
export type ParsedFilter = Filter & { since?: number; until?: number };

/** `none` stands for payments whose templates give no direction. */
export const DIRECTION_NAMES = ["out", "in", "relayed", "internal", "none"] as const;
export const GROUPINGS = ["payee", "resource", "host", "payer", "day", "month", "template"] as const;

const DAY = /^\d{4}-\d\d-\d\d$/;

/** The result has a key only for a condition that was given. */
export function parseFilter(values: FilterValues): ParsedFilter {
  const all = (name: FilterName): string[] =>
    values instanceof URLSearchParams ? values.getAll(name) : [values[name] ?? []].flat().map(String);
  const one = (name: FilterName): string | undefined => onlyValue(name, all(name));
  const directions = all("direction").map(parseDirection);
  const states = all("money").map((text) => parseChoice("--money", text, MONEY_STATES));
  const test = one("test");
  const filter: ParsedFilter = {
    run: one("run"),
    ...parsePeriod(one("since"), one("until")),
    direction: directions.length > 1 ? directions : directions[0],
    money: states.length > 1 ? states : states[0],
    payee: one("payee"),
    payer: one("payer"),
    resourceHost: one("resource-host")?.toLowerCase(),
    tags: parseTags(all("tag")),
    finding: one("finding"),
    test: test === undefined ? undefined : parseChoice("--test", test, ["true", "false"]) === "true",
  };
  return Object.fromEntries(Object.entries(filter).filter(([, value]) => value !== undefined));
}

export function parseGrouping(text: string = "payee"): Grouping {
  if (/^tag:./s.test(text)) return text as Grouping;
  return parseChoice("--by", text, [...GROUPINGS, "tag:NAME"]);
}

/** An empty value is most often an unset shell variable, which must not widen the answer to everything. */
function onlyValue(name: FilterName, [value, second]: string[]): string | undefined {
  if (second !== undefined) throw new CommandError(`--${name} is given more than once`, { suggestion: "Give one." });
  if (value?.trim() === "") {
    throw new CommandError(`--${name} is empty`, { suggestion: "Give it a value, or leave it out." });
  }
  return value?.trim();
}

function parseChoice<Choice extends string>(flag: string, text: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => candidate === text);
  if (choice !== undefined) return choice;
  throw new CommandError(`${flag} cannot be "${safeText(text, 40)}"${spellingHint(text, choices)}`);
}

function parseDirection(text: string): Direction | null {
  const name = parseChoice("--direction", text, DIRECTION_NAMES);
  return name === "none" ? null : name;
}

function parseTags(texts: string[]): Record<string, string> | undefined {
  const tags = new Map<string, string>();
  for (const text of texts) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    if (name === undefined) {
      throw new CommandError(`--tag "${safeText(text, 40)}" is not NAME=VALUE`, {
        suggestion: "Write it as --tag team=research.",
      });
    }
    if ((tags.get(name) ?? value) !== value) {
      throw new CommandError(`--tag gives "${safeText(name, 40)}" two values, and nothing has both`, {
        suggestion: "Give one value. `report --by tag:NAME` shows them all.",
      });
    }
    tags.set(name, value);
  }
  return tags.size > 0 ? Object.fromEntries(tags) : undefined;
}

/** A day is a whole UTC day, so `--since D --until D` covers D. */
function parsePeriod(sinceText?: string, untilText?: string): { since?: number; until?: number } {
  const since = parseMoment("--since", sinceText);
  const until = parseMoment("--until", untilText, "23:59:59.999");
  if ((since ?? -Infinity) > (until ?? Infinity)) {
    throw new CommandError("--since is later than --until", { suggestion: "Swap them." });
  }
  return { since, until };
}

/** A day stands for the time on its `clock`. */
export function parseMoment(flag: string, text: string | undefined, clock = "00:00:00.000"): number | undefined {
  if (text === undefined) return undefined;
  try {
    return Date.parse(toUtcMilliseconds(DAY.test(text) ? `${text}T${clock}Z` : text));
  } catch (cause) {
    throw new CommandError(`${flag} "${safeText(text, 40)}" is neither a day nor a time with a zone`, {
      suggestion: "Write a UTC day as 2027-01-31, or a time as 2027-01-31T09:00Z or 2027-01-31T09:00+02:00.",
      cause,
    });
  }
}
