import type { Address } from "../model/address.js";
import type { Chart, Group, Overview } from "../model/contract.js";
import { drawn, flowKey, STATE_ORDER, sizeOf } from "../model/sums.js";
import { flowConditions, groupConditions, narrowedHref, stayingLink } from "./links.js";
import { type Content, html, type Markup } from "./markup.js";
import { flowText, stateLabel, stateText, sumText } from "./words.js";

const MOST_LABELS = 6;
/** In percent of the plot. A doubtful cent beside a paid thousand must still show. */
const LEAST_HEIGHT = 1;
const WIDEST_BAR = 6;

/** Plain SVG in which each bar is a link: it prints, takes the keyboard, and shows without scripts. */
export function chartSection({ chart, flows }: Overview, address: Address): Content {
  if (!chart) return false;
  const tabs = flows.items.map((flow) => {
    const key = flowKey(flow);
    return stayingLink(address, { chart: key }, `chart ${key}`, flowText(flow), key === flowKey(chart));
  });
  const states = STATE_ORDER.filter((state) =>
    chart.bars.some(({ sums }) => drawn(sums).some((sum) => sum.state === state)),
  );
  return html`<section id="chart" class="card"><header><h2>By ${chart.step}</h2><p class="legend note">${states.map(stateLabel)}</p></header>
<p class="note">${flowText(chart)}. <span class="needs-script">Choose a bar to list its payments.</span></p>
${tabs.length > 1 && html`<nav class="tabs needs-script" aria-label="What to chart">${tabs}</nav>`}${plot(chart, address)}</section>`;
}

function plot(chart: Chart, address: Address): Markup {
  const { bars, unit } = chart;
  const tallest = bars.reduce((most, { sums }) => Math.max(most, sizeOf(drawn(sums), unit.decimals)), 0);
  const ticks = ticksUpTo(tallest);
  const top = ticks.at(-1) as number;
  const grid = ticks.map((tick) => {
    const y = percent(100 - (100 * tick) / top);
    return html`<line x1="0" x2="100%" y1="${y}" y2="${y}"/><text x="-8" y="${y}" dy="4" text-anchor="end">${tickText(tick)}</text>`;
  });
  const every = Math.ceil(bars.length / MOST_LABELS);
  const labels = bars.map(({ key }, place) => {
    const x = percent(((place + 0.5) * 100) / bars.length);
    const crowds = (place / every) % 2 === 1;
    return (
      place % every === 0 &&
      html`<text class="${crowds && "spare"}" x="${x}" y="100%" dy="18" text-anchor="middle">${labelOf(key ?? "", chart)}</text>`
    );
  });
  const columns = bars.map((bar, place) => bar.sums.length > 0 && column(bar, place, top, chart, address));
  return html`<div class="plot"><svg role="group" aria-label="${flowText(chart)}, by ${chart.step}"><g aria-hidden="true">${grid}${labels}</g>${columns}</svg></div>`;
}

function column({ key, sums }: Group, place: number, top: number, chart: Chart, address: Address): Markup {
  const slot = 100 / chart.bars.length;
  const width = Math.min(slot * 0.76, WIDEST_BAR);
  let y = 100;
  const segments = drawn(sums).map((sum) => {
    const height = Math.max(LEAST_HEIGHT, (100 * sizeOf([sum], chart.unit.decimals)) / top);
    y -= height;
    return html`<rect class="${sum.state}" x="${percent(slot * (place + 0.5) - width / 2)}" y="${percent(y)}" width="${percent(width)}" height="${percent(height)}"/>`;
  });
  const title = `${periodName(key ?? "")}: ${sums.map((sum) => `${sumText(sum)} ${stateText(sum.state)}`).join(", ")}`;
  const href = narrowedHref(address, flowConditions(chart), groupConditions(address, chart.step, key));
  return html`<a href="${href}" aria-label="${title}"><title>${title}</title><rect class="slot" x="${percent(slot * place)}" width="${percent(slot)}" height="100%"/>${segments}</a>`;
}

function periodName(key: string): string {
  return key.replace(/T(\d\d)$/, " $1:00");
}

function labelOf(key: string, { step, bars }: Chart): string {
  return step === "hour" ? periodName(key).slice(bars.length > 24 ? 5 : 11) : key;
}

/** Round numbers from zero to just past the tallest bar. */
function ticksUpTo(tallest: number): number[] {
  if (!(tallest > 0 && tallest < Infinity)) return [0, 1];
  const power = 10 ** Math.floor(Math.log10(tallest / 4));
  const step = ([1, 2, 5].find((factor) => factor * power * 4 >= tallest) ?? 10) * power;
  return Array.from({ length: Math.ceil(tallest / step) + 1 }, (_, place) => Number((place * step).toPrecision(3)));
}

function tickText(tick: number): string {
  if (tick >= 1e12 || (tick > 0 && tick < 1e-4)) return tick.toExponential();
  if (tick >= 1e9) return `${tick / 1e9}B`;
  if (tick >= 1e6) return `${tick / 1e6}M`;
  return tick >= 1e3 ? `${tick / 1e3}k` : String(tick);
}

export function percent(share: number): string {
  return `${share.toFixed(3)}%`;
}
