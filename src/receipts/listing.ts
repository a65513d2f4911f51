import type { BookView, Glossary, ReceiptFilter } from "@haia-trace/book";
import { alignColumns, counted, paint, safeText } from "@haia-trace/kit";
import { receiptsToShow, type Selection } from "./select.js";
import { renderReceipt, separated, summaryCells } from "./terminal.js";

const MOST_RECEIPTS_SHOWN = 50;
/** Rows are aligned a page at a time, so that a long list starts at once and takes no memory. */
const ROWS_A_PAGE = 1000;
const HEADINGS = ["RUN", "STARTED (UTC)", "STATUS", "AMOUNT", "MONEY", "TEMPLATE", "OPERATION"];

export async function* renderListing(
  view: BookView,
  filter: ReceiptFilter,
  glossary: Glossary,
): AsyncGenerator<string, void> {
  let page = [HEADINGS.map((heading) => paint("dim", heading))];
  let count = 0;
  for await (const summary of view.summaries(filter)) {
    page.push([
      safeText(summary.run, 80),
      summary.started_at.slice(0, 19).replace("T", " "),
      ...summaryCells(summary, glossary),
    ]);
    if (++count % ROWS_A_PAGE > 0) continue;
    yield `${alignColumns(page).join("\n")}\n`;
    page = [];
  }
  if (count > 0) yield `${[...alignColumns(page), paint("dim", counted(count, "receipt"))].join("\n")}\n`;
  else
    yield (await view.latestRun())
      ? "No receipts match.\n"
      : "No receipts yet. `haia-trace sample` shows an example.\n";
}

export async function renderSelection(view: BookView, selection: Selection, glossary: Glossary): Promise<string[]> {
  const shown: string[][] = [];
  for await (const { receipt, template, summary } of receiptsToShow(view, selection)) {
    if (shown.length < MOST_RECEIPTS_SHOWN) {
      shown.push(renderReceipt(receipt, { template, glossary, run: summary.run }));
      continue;
    }
    shown.push([`These are the first ${MOST_RECEIPTS_SHOWN}. Name an operation, or use --json for all.`]);
    break;
  }
  return separated(shown);
}
