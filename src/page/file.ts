import { gzipSync } from "node:zlib";
import type { AssembledReceipt, BookView, Filter, Glossary, Grouping } from "@haia-trace/book";
import { entryOf } from "@haia-trace/book/keys";
import { withCommas } from "@haia-trace/core/text";
import { BookSource } from "./book-source.js";
import { pageDocument } from "./document.js";
import { parseAddress } from "./model/address.js";
import type { BlockKind, FileIndex, NamedUnit, Overview, PackedRow, Row, Timeline } from "./model/contract.js";
import { overviewOf } from "./model/overview.js";
import { LONGEST_PAYLOAD, MOST_EVENTS, timelineOf } from "./timeline.js";
import { listView } from "./view/list.js";
import { html, type Markup } from "./view/markup.js";
import { overviewView, scopeView } from "./view/overview.js";

export interface PageOptions {
  filter: Filter;
  by?: Grouping;
  glossary: Glossary;
}

const BLOCK_CHARACTERS = 400_000;
/** Timelines hold whole payloads, and the file has to open quickly and fit in a mail. */
const MOST_TIMELINES = 5000;
const MOST_TIMELINE_CHARACTERS = 32_000_000;
/** These fill the list's first pages, so they come before a long backlog of findings. */
const NEWEST_FIRST = 250;

/**
 * One file that needs nothing else. Its first view is plain HTML, which shows where scripts do not run. Every payment
 * follows as data, since a filter over only some of them would give wrong totals.
 */
export async function* pagePieces(view: BookView, { filter, by, glossary }: PageOptions): AsyncGenerator<string, void> {
  const source = new BookSource(view, glossary, { filter, by });
  const address = parseAddress("");
  const { opening, closing } = pageDocument({ source: "file" });
  const overview = await overviewOf(source, address);
  const list = listView(await source.list(address), address);
  yield opening({ scope: scopeView(overview), overview: overviewView(overview, address), list });

  const units = new Map<NamedUnit, number>();
  yield* blocks("rows", packed(source.rows(address), units));
  yield* blocks("findings", source.findings({ includeAcknowledged: true }));
  const index: FileIndex = {
    about: overview.about,
    units: [...units.keys()],
    challenges: await source.challenges(address),
  };
  yield block("index", JSON.stringify(index));

  const included = yield* timelineBlocks(chosenReceipts(view, filter, overview), glossary);
  yield closing(footnote(included, (await view.extent(filter)).receipts));
}

async function* packed(rows: AsyncIterable<Row>, units: Map<NamedUnit, number>): AsyncGenerator<PackedRow, void> {
  for await (const row of rows) yield { ...row, unit: entryOf(units, row.unit, () => units.size) };
}

/** The newest few, then an equal share for each kind of finding, so that none crowds out another, then the rest. */
async function* chosenReceipts(
  view: BookView,
  filter: Filter,
  { findings }: Overview,
): AsyncGenerator<AssembledReceipt, void> {
  const newest = (more: Filter, limit: number): AsyncIterable<AssembledReceipt> =>
    view.receipts({ ...filter, ...more }, { newestFirst: true, limit });
  yield* newest({ test: filter.test ?? false }, NEWEST_FIRST);
  const share = Math.ceil((MOST_TIMELINES - NEWEST_FIRST) / findings.length);
  for (const { kind, test } of findings) yield* newest({ finding: kind, test }, share);
  yield* newest({}, MOST_TIMELINES);
}

/** Returns how many timelines fitted. The last block says which of the others hold each operation. */
async function* timelineBlocks(
  receipts: AsyncIterable<AssembledReceipt>,
  glossary: Glossary,
): AsyncGenerator<string, number> {
  const seen = new Set<string>();
  const blocksByOperation = new Map<string, number[]>();
  let blockCount = 0;
  async function* timelines(): AsyncGenerator<Timeline, void> {
    for await (const receipt of receipts) {
      const { operation, template, run } = receipt.summary;
      const key = JSON.stringify([operation, template, run]);
      if (seen.has(key)) continue;
      seen.add(key);
      entryOf(blocksByOperation, operation, () => []).push(blockCount);
      yield timelineOf(receipt, glossary);
      if (seen.size === MOST_TIMELINES || blockCount * BLOCK_CHARACTERS >= MOST_TIMELINE_CHARACTERS) return;
    }
  }
  for await (const piece of blocks("timelines", timelines())) {
    blockCount++;
    yield piece;
  }
  yield block("timeline-blocks", JSON.stringify([...blocksByOperation]));
  return seen.size;
}

/** A long list, in blocks that the page can unpack one at a time. */
async function* blocks(kind: BlockKind, items: AsyncIterable<unknown>): AsyncGenerator<string, void> {
  let json = "";
  for await (const item of items) {
    json += `${json === "" ? "[" : ","}${JSON.stringify(item)}`;
    if (json.length < BLOCK_CHARACTERS) continue;
    yield block(kind, `${json}]`);
    json = "";
  }
  if (json !== "") yield block(kind, `${json}]`);
}

/** Gzipped JSON in base64 is small, and has no character that could end the element. */
function block(kind: BlockKind, json: string): string {
  return `<script type="application/gzip" data-kind="${kind}">${gzipSync(json, { level: 1 }).toString("base64")}</script>\n`;
}

function footnote(timelines: number, receipts: number): Markup {
  const share =
    timelines < receipts
      ? `Timelines are included for ${withCommas(timelines)} of ${withCommas(receipts)} receipts, chiefly the newest and those that need attention.`
      : "Every timeline is included.";
  return html`<div id="left-out"><h2>What this file holds</h2><p>Every payment of the report is in the file, and counts in its totals. ${share}
A timeline shows at most ${MOST_EVENTS} events, and ${withCommas(LONGEST_PAYLOAD)} characters of each.</p>
<noscript><p>Filters, later pages and timelines need a browser that runs scripts.</p></noscript></div>`;
}
