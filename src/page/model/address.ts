import type { Grouping } from "@haia-trace/book";
import { spellingHint } from "@haia-trace/core/adapter";
import { safeText } from "@haia-trace/core/text";
import { CommandError } from "@haia-trace/kit/errors";
import { FILTER_NAMES, type ParsedFilter, parseFilter, parseGrouping } from "../../filters/parse.js";

/** Conditions that the book has no query for, so they are tested on each payment. */
export interface Narrowing {
  resource?: string;
  /** All the templates that saw the payment, as `--by template` names them. */
  template?: string;
  reason?: string;
  search?: string;
  /** Facts that a payment must lack, such as `payee` or `tag:team`. */
  without?: string[];
}

export const SORT_COLUMNS = ["time", "for", "amount", "money", "findings", "reference"] as const;
export type SortColumn = (typeof SORT_COLUMNS)[number];

/** One view of the page. Everything in it is read from `params`. */
export interface Address {
  params: URLSearchParams;
  filter: ParsedFilter;
  narrowing: Narrowing;
  by?: Grouping;
  sort: { column: SortColumn; isDescending: boolean };
  page: number;
}

/** An undefined value takes the name out. */
export type Changes = Record<string, string | readonly string[] | undefined>;

const NARROWING_NAMES = ["resource", "template", "reason", "search"] as const;
export const CONDITION_NAMES: readonly string[] = [...FILTER_NAMES, "asset", "network", ...NARROWING_NAMES, "without"];
export const ADDRESS_NAMES = [...CONDITION_NAMES, "by", "chart", "all", "sort", "page", "operation", "payment"];

export function parseAddress(query: string): Address {
  const params = new URLSearchParams(query);
  for (const name of params.keys()) assertAmong(ADDRESS_NAMES, name, "an address");
  const given = (names: readonly string[]): Record<string, string> =>
    Object.fromEntries([...params].filter(([name]) => names.includes(name)));
  const sort = params.get("sort") ?? "-time";
  const by = params.get("by");
  return {
    params,
    filter: { ...parseFilter(params), ...given(["asset", "network"]) },
    narrowing: { ...given(NARROWING_NAMES), ...(params.has("without") && { without: params.getAll("without") }) },
    by: by === null ? undefined : parseGrouping(by),
    sort: { column: assertAmong(SORT_COLUMNS, sort.replace(/^-/, ""), "sort"), isDescending: sort.startsWith("-") },
    page: Number(/^[1-9]\d{0,8}$/.exec(params.get("page") ?? "")?.[0] ?? 1),
  };
}

function assertAmong<Choice extends string>(choices: readonly Choice[], text: string, owner: string): Choice {
  const choice = choices.find((candidate) => candidate === text);
  if (choice !== undefined) return choice;
  throw new CommandError(`${owner} cannot name "${safeText(text, 40)}"${spellingHint(text, choices)}`);
}

export function queryWith(params: URLSearchParams, changes: Changes): string {
  const changed = new URLSearchParams(params);
  for (const [name, values = []] of Object.entries(changes)) {
    changed.delete(name);
    for (const value of [values].flat()) changed.append(name, value);
  }
  // These need no escape, and people read addresses.
  return changed.toString().replace(/%(?:3A|2F|3D)/g, decodeURIComponent);
}

export function conditionsIn({ params }: Address): [name: string, value: string][] {
  return [...params].filter(([name]) => CONDITION_NAMES.includes(name));
}

export function isNarrowed({ narrowing }: Address): boolean {
  return Object.keys(narrowing).length > 0;
}
