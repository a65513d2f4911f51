import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { filterForm } from "./view/conditions.js";
import { type Content, html, Markup } from "./view/markup.js";

/** What fills the page until its script has run. */
export interface FirstView {
  scope?: Content;
  overview?: Content;
  list?: Content;
}

export interface DocumentOptions {
  /** Where the script gets its data. */
  source: "file" | "server";
  canAcknowledge?: boolean;
}

/** The page, with a gap after `opening` for the file's data. */
export interface PageDocument {
  opening(view: FirstView): string;
  closing(footnote: Content): string;
  /** Allows the page's own style and script, and no other. */
  policy: string;
}

export function pageDocument({ source, canAcknowledge = false }: DocumentOptions): PageDocument {
  const [style, script] = [readBundle("page.css"), readBundle("page.js")];
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    ...(source === "server" ? ["connect-src 'self'"] : []),
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const opening = ({ scope, overview, list }: FirstView): Markup => html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>Payment report</title><link rel="icon" href="data:,"><style>${new Markup(style)}</style></head>
<body data-source="${source}" class="${canAcknowledge && "can-acknowledge"}"><main aria-busy="true">
<div id="title"><h1>Payment report</h1><div id="scope">${scope}</div></div>${filterForm()}
<p id="trouble" role="alert"></p><div id="overview" tabindex="-1">${overview}</div>
<section id="payments" class="card" tabindex="-1" aria-label="Payments">${list}</section>\n`;
  const closing = (footnote: Content): Markup => html`<footer><div><h2>How to read it</h2>
<p>A payment counts once, however many sides saw it. Different assets and directions are never added, and test money comes last.
“Verified” rests on a witness independent of the other party, such as a chain or a ledger; the rest is as reported. Made by haia-trace.</p></div>
${footnote}</footer></main>
<div id="shade" hidden></div><dialog id="payment" aria-label="Payment"><button type="button" data-close>Close</button><div id="detail"></div></dialog>
<script type="module">${new Markup(script)}</script></body></html>\n`;
  return { opening: (view) => opening(view).source, closing: (footnote) => closing(footnote).source, policy };
}

function hashOf(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

/** scripts/build.js writes the bundle from ./browser. */
function readBundle(name: string): string {
  return readFileSync(new URL(`../../dist/page/bundle/${name}`, import.meta.url), "utf8");
}
