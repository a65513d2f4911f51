import type { Grouping } from "@haia-trace/book";
import { counted } from "@haia-trace/core/text";
import { type Address, type Changes, queryWith } from "../model/address.js";
import type { Flow, PaymentLink, Sum } from "../model/contract.js";
import { spanOf } from "../model/days.js";
import type { DownloadName } from "../model/downloads.js";
import { TIME_KEY_LENGTH } from "../model/match.js";
import type { Part } from "../model/overview.js";
import { type Content, html, type Markup, whole } from "./markup.js";

export const CLOSED: Changes = { operation: undefined, payment: undefined };
const REPEATABLE = ["tag", "without"];

export function hrefOf({ params }: Address, changes: Changes): Markup {
  return whole(`#${queryWith(params, { ...CLOSED, ...changes })}`);
}

/** The address of the payments that also meet these conditions. */
export function narrowedHref(address: Address, ...conditions: Changes[]): Markup {
  const changes: Changes = Object.assign({ page: undefined }, ...conditions);
  for (const name of REPEATABLE) {
    const added = conditions.flatMap((condition) => condition[name] ?? []);
    changes[name] = [...new Set([...address.params.getAll(name), ...added])];
  }
  return hrefOf(address, changes);
}

/** A link that changes how its own section is shown. The keyboard's focus comes back to the link with the same `name`. */
export function stayingLink(
  address: Address,
  changes: Changes,
  name: string,
  label: Content,
  isCurrent = false,
): Markup {
  return html`<a href="${hrefOf(address, changes)}" data-stay="${name}" aria-current="${String(isCurrent)}">${label}</a>`;
}

export function moreLink(address: Address, part: Part, more: number, noun: string): Content {
  const all = address.params.getAll("all");
  if (more === 0) return false;
  const text = counted(more, `more ${noun}`);
  return all.includes(part) ? text : stayingLink(address, { all: [...all, part] }, `all ${part}`, text);
}

export function paymentHref(
  address: Address,
  { operation, id }: Pick<PaymentLink, "operation"> & { id?: string },
): Markup {
  return hrefOf(address, { operation, payment: id });
}

export function downloadButton(name: DownloadName): Markup {
  return html`<button type="button" class="needs-script" data-download="${name}">Download CSV</button>`;
}

export function flowConditions({ direction, unit: { asset, network, template } }: Flow): Changes {
  return {
    direction: direction ?? "none",
    asset: asset ?? undefined,
    network: network ?? undefined,
    ...(template !== undefined && { template }),
    without: [asset === null && "asset", network === null && "network"].filter((fact) => fact !== false),
  };
}

export function sumConditions(sum: Sum): Changes {
  return { ...flowConditions(sum), money: sum.state };
}

export function groupConditions({ filter }: Address, by: Grouping, key: string | null): Changes {
  if (key === null) return { without: by };
  if (by.startsWith("tag:")) return { tag: `${by.slice("tag:".length)}=${key}` };
  if (!(by in TIME_KEY_LENGTH)) return { [by === "host" ? "resource-host" : by]: key };
  const [since, until] = spanOf(key);
  const text = (time: number): string => new Date(time).toISOString().slice(0, by === "hour" ? undefined : 10);
  // A period that starts or ends inside this one has to stay, or the list would hold more than the figure.
  return {
    ...(since > (filter.since ?? -Infinity) && { since: text(since) }),
    ...(until < (filter.until ?? Infinity) && { until: text(until) }),
  };
}
