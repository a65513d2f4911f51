import type { BookView, Glossary } from "@haia-trace/book";
import { BookSource } from "./book-source.js";
import { pageDocument } from "./document.js";
import { type Address, parseAddress } from "./model/address.js";
import type { Source } from "./model/contract.js";
import { DOWNLOADS, type DownloadName } from "./model/downloads.js";
import { overviewOf } from "./model/overview.js";
import { html } from "./view/markup.js";

export interface PageRequest {
  /** What follows `/page/` in the path. */
  name: string;
  query: string;
  glossary: Glossary;
}

const QUESTIONS = new Map<string, (source: Source, address: Address) => Promise<unknown>>([
  ["overview", overviewOf],
  ["list", (source, address) => source.list(address)],
  ["detail", (source, address) => source.detail(address)],
]);

/** The page with no data in it, so it opens as quickly on any book. Its script then asks for `page/NAME`. */
export function livePage({ canAcknowledge }: { canAcknowledge: boolean }): {
  html: string;
  contentSecurityPolicy: string;
} {
  const { opening, closing, policy } = pageDocument({ source: "server", canAcknowledge });
  const waiting = html`<p class="note needs-script">Reading the book…</p>`;
  const withoutScripts = html`<noscript><p>The live page needs a browser that runs scripts. The same figures are at
<a href="v1/report">v1/report</a>, and <code>haia-trace report --out report.html</code> makes a page that needs none.</p></noscript>`;
  return {
    html: opening({ scope: [waiting, withoutScripts] }) + closing(false),
    contentSecurityPolicy: `${policy}; frame-ancestors 'none'`,
  };
}

/** Undefined for a name that the page does not ask for. */
export function pageDataHeaders(name: string): Record<string, string> | undefined {
  if (QUESTIONS.has(name)) return { "content-type": "application/json" };
  if (!Object.hasOwn(DOWNLOADS, name)) return undefined;
  return {
    "content-type": `text/${name.endsWith(".csv") ? "csv" : "plain"}; charset=utf-8`,
    "content-disposition": `attachment; filename="${name}"`,
  };
}

/** Answers a name that `pageDataHeaders` knows. A bad query throws a `CommandError` before the first piece. */
export async function* pageData(view: BookView, { name, query, glossary }: PageRequest): AsyncGenerator<string, void> {
  const [source, address] = [new BookSource(view, glossary), parseAddress(query)];
  const question = QUESTIONS.get(name);
  if (question) yield JSON.stringify(await question(source, address));
  else yield* DOWNLOADS[name as DownloadName](source, address);
}
