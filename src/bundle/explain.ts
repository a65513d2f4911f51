import { isDeepStrictEqual } from "node:util";
import type { Glossary } from "@haia-trace/book";
import { createGlossary } from "@haia-trace/book/packs";
import { amountText } from "@haia-trace/book/wording";
import type { OperationTemplate } from "@haia-trace/core";
import { alignColumns, counted, paint, safeText } from "@haia-trace/kit";
import { type Catalog, inspectTemplate } from "@haia-trace/kit/packs";
import { renderReceipt, separated, stateText } from "../receipts/terminal.js";
import type { Signature } from "./envelope.js";
import { originCaveats } from "./origin.js";
import { type BundleTotal, bundleTotals } from "./totals.js";
import type { VerifiedBundle } from "./verify.js";

type TemplateMatch = "same" | "different" | "not_installed";

/** The answer of `receipt verify --json` for a bundle that verifies. */
export interface Explanation {
  valid: true;
  signature: Signature;
  run: string;
  proves: string[];
  does_not_prove: string[];
  caveats: string[];
  templates: { template: string; version: number; installed: TemplateMatch }[];
  totals: BundleTotal[];
  receipts: Record<string, unknown>[];
}

const MOST_RECEIPTS_SHOWN = 5;

const CONSISTENT = "Each receipt is what its events and the template in the bundle give.";
const NOT_TRUTH = "That the events are true, or that none was left out.";
const ANYONE = "Who made it, or that it is unchanged";
const SIGNATURE_WORDING: Record<Signature["state"], { headline: string; proves: string[]; doesNot: string[] }> = {
  trusted: {
    headline: "signed with the given key",
    proves: [CONSISTENT, "The holder of that key signed it, and it has not changed since."],
    doesNot: [NOT_TRUTH, "When it was signed."],
  },
  untrusted: {
    headline: "signer not checked",
    proves: [CONSISTENT],
    doesNot: [
      `${ANYONE}: anyone can sign with a key of their own. Get the signer's key, and pass it with --key.`,
      NOT_TRUTH,
    ],
  },
  unsigned: {
    headline: "unsigned",
    proves: [CONSISTENT],
    doesNot: [`${ANYONE}: anyone can write events and make an unsigned bundle of them.`, NOT_TRUTH],
  },
};

const MATCH_WORDING: Record<TemplateMatch, string> = {
  same: "is the same as the one installed here",
  different: "DIFFERS from the one of that name installed here, so it may judge by other rules",
  not_installed: "is not installed here, so its rules are the sender's own",
};

export function explainBundle({ signature, origin, receipts }: VerifiedBundle, catalog: Catalog): Explanation {
  const { proves, doesNot } = SIGNATURE_WORDING[signature.state];
  return {
    valid: true,
    signature,
    run: origin.run,
    proves,
    does_not_prove: doesNot,
    caveats: originCaveats(origin),
    templates: [...new Set(receipts.map(({ template }) => template))].map((template) => ({
      template: template.template,
      version: template.version,
      installed: matchInstalled(template, catalog),
    })),
    totals: bundleTotals(
      receipts.map(({ receipt }) => receipt),
      createGlossary(catalog.vocabularies),
    ),
    receipts: receipts.map(({ receipt: { operation, completeness, money }, sha256 }) => ({
      operation: operation.operation_id,
      template: operation.template,
      completeness,
      money,
      sha256,
    })),
  };
}

/** The sender chose the template, and one that calls anything `paid` can carry a familiar name. */
function matchInstalled(template: OperationTemplate, catalog: Catalog): TemplateMatch {
  const installed = catalog.claimants(template.template).map(({ path }) => inspectTemplate(path, catalog.vocabularies));
  if (installed.length === 0) return "not_installed";
  return installed.some((known) => isDeepStrictEqual(known.template, template)) ? "same" : "different";
}

/** Symbols and decimals come from the packs installed here, so that a bundle cannot dress up its amounts. */
export function renderBundle(bundle: VerifiedBundle, catalog: Catalog): string[] {
  const { signature, run, proves, does_not_prove, caveats, templates, totals } = explainBundle(bundle, catalog);
  const glossary = createGlossary(catalog.vocabularies);
  const shown = bundle.receipts
    .slice(0, MOST_RECEIPTS_SHOWN)
    .map(({ receipt, template, sha256 }) => [
      ...renderReceipt(receipt, { template, glossary, run, isForeign: true }),
      paint("dim", `  sha256 ${sha256}`),
    ]);
  const hidden = bundle.receipts.length - shown.length;
  if (hidden > 0) shown.push([`and ${counted(hidden, "more receipt")}, which --json lists.`]);
  if (totals.length > 0 && bundle.receipts.length > 1) shown.push(totalLines(totals, glossary));

  const section = (label: string, lines: readonly string[]): string[][] =>
    lines.map((line, position) => [position === 0 ? paint("dim", label) : "", line]);
  const notes = [
    ...section("Key", signature.state === "trusted" ? [signature.keyid] : []),
    ...section("Proves", proves),
    ...section("Does not prove", does_not_prove),
    ...section(
      "Template",
      templates.map(
        ({ template, version, installed }) => `${safeText(template)} v${version} ${MATCH_WORDING[installed]}.`,
      ),
    ),
    ...section("Caution", caveats),
  ];
  const verdict =
    signature.state === "trusted" ? paint(["bold", "green"], "VERIFIED") : paint(["bold", "yellow"], "CONSISTENT");
  const headline = `${verdict}  ${counted(bundle.receipts.length, "receipt")}, ${SIGNATURE_WORDING[signature.state].headline}`;
  return separated([...shown, [headline, ...alignColumns(notes, "  ")]]);
}

function totalLines(totals: readonly BundleTotal[], glossary: Glossary): string[] {
  const rows = totals.map((total) => [
    stateText(total.state),
    safeText(amountText(total.without_amount === total.count ? undefined : total.amount, total)),
    safeText(glossary.networkName(total.network ?? ""), 80),
    counted(total.count, "payment"),
    safeText([total.template, total.direction].filter(Boolean).join(", "), 80),
  ]);
  const isOverlapping = new Set(totals.map(({ template }) => template)).size > 1;
  const note = isOverlapping
    ? [paint("dim", "  Two templates may be two sides of one payment, so do not add these.")]
    : [];
  return [paint("bold", "Totals"), ...alignColumns(rows, "  "), ...note];
}
