import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { BookView, ReceiptSummary } from "@haia-trace/book";
import { build, runsNamed } from "@haia-trace/book/upkeep";
import { movementsOf } from "@haia-trace/core";
import { openBookWith } from "@haia-trace/kit/book";
import type { LoadedTemplate, PackLocation } from "@haia-trace/kit/packs";
import { EXPECTED_FACTS, type Outcome } from "./expected.js";

export interface Judges {
  packs: PackLocation[];
  templatesDir?: string;
  template?: LoadedTemplate;
}

export interface RunOutcomes {
  receipts: Outcome[];
  /** What `build` would warn of, such as a bad line or a misspelt event type. */
  warnings: string[];
  isWhole: boolean;
}

/** Builds one run in a book of its own, so that a test sees what `build` and `report` would. */
export async function outcomesOf(runPath: string, { packs, templatesDir, template }: Judges): Promise<RunOutcomes> {
  const folder = mkdtempSync(join(tmpdir(), "haia-trace-"));
  try {
    const settings = { folder, packs, templatesDir: templatesDir ?? join(folder, "templates") };
    const book = await openBookWith({ ...settings, refresh: "manual" });
    const runs = runsNamed(folder, [resolve(runPath)]);
    return await build(book, { runs, areNamed: true, join: false, template, skipBadLines: false })
      .then(() => book.read(readOutcomes))
      .finally(() => book.close());
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function readOutcomes(view: BookView): Promise<RunOutcomes> {
  const keyOf = ({ operation, template }: Pick<ReceiptSummary, "operation" | "template">): string =>
    JSON.stringify([operation, template]);
  const findings = new Map<string, string[]>();
  for await (const { receipt, kind } of view.findings()) {
    if (receipt) findings.set(keyOf(receipt), [...(findings.get(keyOf(receipt)) ?? []), kind]);
  }
  const receipts: Outcome[] = [];
  for await (const { summary, receipt } of view.receipts()) {
    const { operation, template, completeness, missing = [], faults = [], violations = [] } = summary;
    const { money } = receipt;
    receipts.push({
      operation,
      template,
      completeness,
      state: money?.state ?? null,
      verified: money?.verified ?? null,
      ...Object.fromEntries(EXPECTED_FACTS.map((fact) => [fact, money?.[fact] ?? null])),
      missing,
      faults,
      violations,
      findings: findings.get(keyOf(summary)) ?? [],
      movements: movementsOf(receipt).map(({ state, amount, verified, payer, payee, reference }) => ({
        state,
        amount,
        verified,
        payer,
        payee,
        reference,
      })),
    });
  }
  const { warnings, unreadable, lines_left_out } = await view.caveats();
  return { receipts, warnings, isWhole: unreadable.length === 0 && lines_left_out === 0 };
}
