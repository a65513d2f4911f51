import type { Grouping } from "@haia-trace/book";
import { GROUPINGS } from "../../filters/parse.js";
import type { Address } from "../model/address.js";
import type { Breakdown, Group, Overview, Sum } from "../model/contract.js";
import { drawn, sizeOf } from "../model/sums.js";
import { percent } from "./chart.js";
import {
  downloadButton,
  flowConditions,
  groupConditions,
  hrefOf,
  moreLink,
  narrowedHref,
  stayingLink,
} from "./links.js";
import { type Content, html, type Markup } from "./markup.js";
import { flowText, sumLine, sumLink } from "./words.js";

const MOST_HOSTS = 3;
const MOST_TAG_TABS = 12;

export function groupSection({ about, by, breakdowns }: Overview, address: Address): Content {
  if (breakdowns.length === 0) return false;
  const tags = about.tagNames.slice(0, MOST_TAG_TABS).map((name): Grouping => `tag:${name}`);
  const tabs = Array.from(new Set<Grouping>([...GROUPINGS, ...tags, by]), (choice) =>
    stayingLink(address, { by: choice }, `by ${choice}`, nounOf(choice), choice === by),
  );
  return html`<section id="groups" class="card"><header><h2>By ${nounOf(by)}</h2>${downloadButton("groups.csv")}</header>
<nav class="tabs needs-script" aria-label="Group by">${tabs}</nav>${breakdowns.map((breakdown) => table(breakdown, by, address))}</section>`;
}

function nounOf(by: Grouping): string {
  return by.replace(/^tag:/, "tag ");
}

function table(breakdown: Breakdown, by: Grouping, address: Address): Markup {
  const { groups, rest } = breakdown;
  const largest = groups.items.reduce((most, { sums }) => Math.max(most, sizeOf(drawn(sums))), 0);
  const row = (group: Group): Markup => {
    const { key, hosts, sums } = group;
    const conditions = groupConditions(address, by, key);
    const paidAt = hosts.slice(0, MOST_HOSTS).join(", ") + (hosts.length > MOST_HOSTS ? ", …" : "");
    return html`<tr><th scope="row"><a class="clip" title="${key}" href="${narrowedHref(address, flowConditions(breakdown), conditions)}">${key ?? `(no ${nounOf(by)})`}</a>
${paidAt && html`<span class="note clip">${paidAt}</span>`}${shareBar(group, largest)}</th><td>${sums.map((sum) => sumLink(address, sum, conditions))}</td></tr>`;
  };
  const allRows = hrefOf(address, { all: [...new Set([...address.params.getAll("all"), "groups"])] });
  const restSum = (sum: Sum): Markup => html`<a class="sum" href="${allRows}" data-stay="rest">${sumLine(sum)}</a>`;
  const others = html`<tr class="rest"><th scope="row">${moreLink(address, "groups", groups.more, "row")}</th><td>${rest.map(restSum)}</td></tr>`;
  return html`<table><caption>${flowText(breakdown)}</caption>${groups.items.map(row)}${groups.more > 0 && others}</table>`;
}

function shareBar({ sums }: Group, largest: number): Markup {
  let x = 0;
  const segments = drawn(sums).map((sum) => {
    const width = (100 * sizeOf([sum])) / largest || 0;
    x += width;
    return html`<rect class="${sum.state}" x="${percent(x - width)}" width="${percent(width)}" height="100%"/>`;
  });
  return html`<svg class="share" aria-hidden="true">${segments}</svg>`;
}
