import type { Direction, Unit } from "@haia-trace/book";
import { amountText, findingWording } from "@haia-trace/book/wording";
import type { MoneyState } from "@haia-trace/core";
import { counted, withCommas } from "@haia-trace/core/text";
import type { Address, Changes } from "../model/address.js";
import type { Flow, Sum } from "../model/contract.js";
import { narrowedHref, sumConditions } from "./links.js";
import { type Content, html, type Markup, whole } from "./markup.js";

export const DIRECTION_TITLES: Record<Direction | "none", string> = {
  out: "Money out",
  in: "Money in",
  relayed: "Relayed",
  internal: "Internal",
  none: "No direction",
};

/** An amount as accounts show it, such as `104,998.50 USDC`. Nothing is rounded. */
export function accountingText(amount: string | undefined, unit: Unit): string {
  const leastPlaces = Math.min(2, unit.decimals ?? 0);
  return amountText(amount, unit).replace(/^(-?\d+)(?:\.(\d+))?/, (_, digits: string, places = "") => {
    const fraction = places.padEnd(leastPlaces, "0");
    return digits.replace(/\B(?=(?:\d{3})+$)/g, ",") + (fraction && `.${fraction}`);
  });
}

/** A sum in which no amount is known is not zero. */
export function sumText({ amount, unit, count, without_amount }: Sum): string {
  return accountingText(without_amount < count ? amount : undefined, unit);
}

/** `12 payments, 3 verified`. */
export function countText({ count, verified, without_amount }: Sum): string {
  const notes = [
    counted(count, "payment"),
    verified > 0 && `${withCommas(verified)} verified`,
    without_amount > 0 && without_amount < count && `${withCommas(without_amount)} of unknown amount`,
  ];
  return notes.filter(Boolean).join(", ");
}

export function stateText(state: string): string {
  return state.replaceAll("_", " ");
}

export function stateLabel(state: MoneyState): Markup {
  return html`<span class="state ${state}">${stateText(state)}</span>`;
}

export function flowText({ direction, unit }: Flow): string {
  return `${DIRECTION_TITLES[direction ?? "none"]} · ${unit.name}`;
}

export function testTag(isTest: boolean): Content {
  return isTest && html` <span class="tag test">test money</span>`;
}

export function findingTag(kind: string): Markup {
  const { tone, title } = findingWording(kind);
  return html`<span class="tag ${tone}">${title}</span>`;
}

/** A sum on one line, as a link to the payments behind it. */
export function sumLink(address: Address, sum: Sum, ...conditions: Changes[]): Markup {
  const href = narrowedHref(address, sumConditions(sum), ...conditions);
  return html`<a class="sum" href="${href}">${sumLine(sum)}</a>`;
}

export function sumLine(sum: Sum): Markup {
  return html`<b class="amount">${sumText(sum)}</b> <span class="note">${stateLabel(sum.state)} · ${countText(sum)}</span>`;
}

export function timeText(time: string): Markup {
  return html`<time>${time.slice(0, 19).replace("T", " ")}</time>`;
}

/** Backticks mark code. */
export function nextStep(text: string): Content {
  const parts = text.split(/`([^`]+)`/).map((part, place) => (place % 2 === 0 ? whole(part) : code(part)));
  return text !== "" && html`<p class="next"><b>Next:</b> ${parts}</p>`;
}

/** Our own commands get a button that copies them. */
export function code(text: string): Markup {
  const button = html` <button type="button" class="small needs-script" data-copy="${whole(text)}">Copy</button>`;
  return html`<code>${whole(text)}</code>${text.startsWith("haia-trace ") && button}`;
}

/** A step quotes other parties' values. If one has a backtick, it could pass its own text off as our command. */
export function guardedStep(step: string, quotable: unknown): string {
  return step.includes("`") && JSON.stringify(quotable).includes("`") ? step.replaceAll("`", "‘") : step;
}
