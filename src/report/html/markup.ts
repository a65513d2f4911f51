import { gzipSync } from "node:zlib";
import { safeText } from "@haia-trace/kit";
import { type Sum, sumText } from "../totals.js";

const LONGEST_TEXT = 600;
const BLOCK_CHARACTERS = 120_000;

/** HTML that is already safe. Anything else put into `html` is text. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Part = Markup | string | number | false | undefined | readonly Part[];

export function html(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(literals.reduce((source, literal, place) => source + sourceOf(parts[place - 1]) + literal));
}

function sourceOf(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (typeof part === "object") return part.map(sourceOf).join("");
  if (part === false || part === undefined) return "";
  return shown(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Another party's text, without the characters that reorder or hide what is around them. */
export function shown(text = ""): string {
  return safeText(text, LONGEST_TEXT);
}

/** An amount as accounts show it, such as `104,998.50 USDC`. Nothing is rounded. */
export function accountingText(sum: Sum): string {
  const leastPlaces = Math.min(2, sum.unit.known?.decimals ?? 0);
  return shown(sumText(sum)).replace(/^(-?\d+)(?:\.(\d+))?/, (_, whole: string, places = "") => {
    const fraction = places.padEnd(leastPlaces, "0");
    return whole.replace(/\B(?=(?:\d{3})+$)/g, ",") + (fraction && `.${fraction}`);
  });
}

/** Data for the page's script, as gzipped JSON in base64: small, and with no character that could end the element. */
export function dataBlock(kind: string, json: string, firstKey = 0): string {
  const packed = gzipSync(json, { level: 1 }).toString("base64");
  return `<script type="application/gzip" data-kind="${kind}" data-first-key="${firstKey}">${packed}</script>\n`;
}

/** A list that starts with its key. */
export type Keyed = [number, ...unknown[]];

/** A long list, in blocks that the page can unpack one at a time. Returns how many items there were. */
export function* dataBlocks(kind: string, items: Iterable<Keyed>): Generator<string, number> {
  // Items become text at once, as a block's worth of objects would outlive a collection and pile up as old garbage.
  let [json, firstKey, count] = ["", 0, 0];
  for (const item of items) {
    if (json === "") firstKey = item[0];
    json += `${json === "" ? "[" : ","}${JSON.stringify(item)}`;
    count++;
    if (json.length < BLOCK_CHARACTERS) continue;
    yield dataBlock(kind, `${json}]`, firstKey);
    json = "";
  }
  if (json !== "") yield dataBlock(kind, `${json}]`, firstKey);
  return count;
}
