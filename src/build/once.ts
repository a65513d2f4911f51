import type { OpenBook } from "@haia-trace/book";
import { type BuildRequest, build, readBuilt, unreadFiles } from "@haia-trace/book/upkeep";
import type { Completeness } from "@haia-trace/core";
import { print, printJsonPieces, safeText, warn, withProgress } from "@haia-trace/kit";
import { buildJson } from "./json.js";
import { buildWarnings, type Outcome, outcomeOf } from "./outcome.js";
import { renderBuild } from "./render.js";

/** Builds, and prints what the runs that could be read came to. */
export async function buildOnce(
  book: OpenBook,
  request: BuildRequest,
  { status, json }: { status?: Completeness; json?: boolean },
): Promise<Outcome> {
  await withProgress("Building", (report) =>
    build(book, {
      ...request,
      onProgress: (path, share) => report(`Reading ${safeText(path, 60)}: ${Math.floor(100 * share)}%`),
    }),
  );
  return readBuilt(book, request, async (built) => {
    const outcome = outcomeOf(built, request.skipBadLines);
    if (outcome.runs.length === 0 && outcome.failures.length > 0) return outcome;
    if (json) await printJsonPieces(buildJson(built, outcome.runs, status, request.template));
    else await print(...(await renderBuild(built, outcome, book.glossary, status)));
    const elsewhere = (await built.unreadableElsewhere()).map((message) => `another run cannot be read: ${message}`);
    for (const warning of [...buildWarnings(outcome), ...elsewhere.slice(0, 3), ...unreadFiles(book.folder)])
      warn(warning);
    return outcome;
  });
}
