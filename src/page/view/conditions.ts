import { findingWording } from "@haia-trace/book/wording";
import { MONEY_STATES } from "@haia-trace/core";
import { type Address, type Changes, CONDITION_NAMES, conditionsIn } from "../model/address.js";
import type { NamedUnit } from "../model/contract.js";
import { dayIn } from "../model/days.js";
import { hrefOf, stayingLink } from "./links.js";
import { type Content, html, type Markup } from "./markup.js";
import { DIRECTION_TITLES, stateText } from "./words.js";

/** The script fills in its values, so that typing is never interrupted. */
export function filterForm(): Markup {
  const option = (value: string, label: string): Markup => html`<option value="${value}">${label}</option>`;
  const directions = Object.entries(DIRECTION_TITLES).map(([value, title]) => option(value, title));
  return html`<form id="filters" class="needs-script" role="search" autocomplete="off">
<label class="wide">Search<input type="search" name="search" placeholder="Payee, URL, reference, id or day"></label>
<label>From<input type="date" name="since" min="1000-01-01" max="9999-12-31"></label>
<label>To<input type="date" name="until" min="1000-01-01" max="9999-12-31"></label>
<label>Direction<select name="direction">${option("", "Any")}${directions}</select></label>
<label>State<select name="money">${option("", "Any")}${MONEY_STATES.map((state) => option(state, stateText(state)))}</select></label>
<label>Finding<select name="finding">${findingOptions([])}</select></label>
</form>`;
}

export function findingOptions(kinds: readonly string[]): Markup {
  const options = kinds.map((kind) => html`<option value="${kind}">${findingWording(kind).title}</option>`);
  return html`<option value="">With or without</option>${options}`;
}

/** Each condition of the address in words, as a link that takes it away. */
export function conditionChips(address: Address, units: readonly NamedUnit[]): Content {
  const { asset, network } = address.filter;
  const unit = units.find((candidate) => candidate.asset === asset && candidate.network === network);
  const chips = conditionsIn(address).flatMap(([name, value]): [string, Changes][] => {
    if (unit && name === "network") return [];
    if (unit && name === "asset") return [[unit.name, { asset: undefined, network: undefined }]];
    return [[conditionText(name, value), { [name]: address.params.getAll(name).filter((other) => other !== value) }]];
  });
  if (chips.length === 0) return false;
  const cleared = Object.fromEntries([...CONDITION_NAMES, "page"].map((name) => [name, undefined]));
  const chip = ([text, changes]: [string, Changes]): Markup =>
    html`<a class="chip" href="${hrefOf(address, { ...changes, page: undefined })}" data-stay="chip" aria-label="Remove the filter: ${text}">${text}</a>`;
  return html`<p class="chips"><span class="note">Only</span> ${chips.map(chip)} ${stayingLink(address, cleared, "clear", "Clear all")}</p>`;
}

function conditionText(name: string, value: string): string {
  switch (name) {
    case "direction":
      return DIRECTION_TITLES[value as keyof typeof DIRECTION_TITLES];
    case "money":
      return stateText(value);
    case "finding":
      return findingWording(value).title;
    case "test":
      return value === "true" ? "test money" : "real money";
    case "without":
      return `no ${value.replace(":", " ")}`;
    case "resource-host":
      return `host ${value}`;
    case "search": {
      const day = dayIn(value);
      return day ? `on ${day.name}` : `containing “${value}”`;
    }
    default:
      return `${name} ${value}`;
  }
}
