import type { Book, BookView, FindingCount, Page } from "@haia-trace/book";
import { spellingHint } from "@haia-trace/core/adapter";
import { safeText } from "@haia-trace/core/text";
import { CommandError } from "@haia-trace/kit/errors";
import { assertKnown } from "../filters/known.js";
import { FILTER_NAMES, parseFilter, parseGrouping } from "../filters/parse.js";
import { pageData } from "../page/index.js";
import { selectionJson } from "../receipts/json.js";
import { selectReceipts } from "../receipts/select.js";
import { findingJson, reportJson } from "../report/json.js";
import { makeReport } from "../report/report.js";
import type { Question } from "./questions.js";
import { Refusal } from "./refusal.js";

type Pieces = AsyncGenerator<string, void>;

const DEFAULT_LIMIT = 100;
const LARGEST_LIMIT = 1000;
const LIST_NAMES = [...FILTER_NAMES, "limit", "offset"];

/** Throws before the first piece if the question is wrong. */
export async function* answerPieces({ topic, subject, query }: Question, view: BookView, book: Book): Pieces {
  const values = new URLSearchParams(query);
  if (topic === "page") yield* pageData(view, { name: subject, query, glossary: book.glossary });
  else if (topic === "report") yield* reportPieces(view, values, book);
  else if (topic === "findings") yield* findingPieces(view, values);
  else if (topic === "receipts") yield* receiptPieces(view, values, subject);
  else yield await (await import("./metrics.js")).metricsText(view, book);
}

async function* reportPieces(view: BookView, values: URLSearchParams, { glossary }: Book): Pieces {
  assertOnly([...LIST_NAMES, "by"], values);
  const [filter, by, page] = [parseFilter(values), parseGrouping(values.get("by") ?? undefined), parsePage(values)];
  await assertKnown(view, filter, by);
  const report = await makeReport(view, { filter, by, glossary });
  const paged: BookView = Object.create(view, { findings: { value: () => view.findings(filter, page) } });
  const next = nextQuery(values, page, totalOf(report.findingCounts));
  let opening = next && `{"next":${JSON.stringify(next)},`;
  for await (const piece of reportJson({ ...report, view: paged })) {
    yield opening ? opening + piece.slice(1) : piece;
    opening = undefined;
  }
}

async function* findingPieces(view: BookView, values: URLSearchParams): Pieces {
  assertOnly([...LIST_NAMES, "acknowledged"], values);
  const [conditions, page] = [parseFilter(values), parsePage(values)];
  await assertKnown(view, conditions);
  const filter = { ...conditions, includeAcknowledged: values.get("acknowledged") === "true" };
  const findings: object[] = [];
  for await (const finding of view.findings(filter, page)) findings.push(findingJson(finding));
  const total = totalOf(await view.findingCounts(filter));
  const { warnings, unreadable } = await view.caveats(filter.run);
  yield JSON.stringify({ findings, total, next: nextQuery(values, page, total), warnings, unreadable });
}

async function* receiptPieces(view: BookView, values: URLSearchParams, id: string): Pieces {
  assertOnly(["run"], values);
  const selection = await selectReceipts(view, id, parseFilter(values).run).catch((error) => {
    throw error instanceof CommandError ? new Refusal(404, error.message) : error;
  });
  yield* selectionJson(view, selection);
}

/** A misspelt filter that was ignored would give a wider answer than was asked for. */
function assertOnly(names: string[], values: URLSearchParams): void {
  const unknown = [...values.keys()].find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new Refusal(
    400,
    `there is no parameter "${safeText(unknown, 40)}"${spellingHint(unknown.slice(0, 40), names)}`,
  );
}

function parsePage(values: URLSearchParams): Required<Pick<Page, "limit" | "offset">> {
  function whole(name: string, unset: number, least: number, most: number): number {
    const text = values.get(name) ?? String(unset);
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new Refusal(400, `${name} must be a whole number from ${least} to ${most}`);
  }
  return { limit: whole("limit", DEFAULT_LIMIT, 1, LARGEST_LIMIT), offset: whole("offset", 0, 0, 1e9) };
}

/** The address of the next page, relative to this one, if there is one. */
function nextQuery(
  values: URLSearchParams,
  page: { limit: number; offset: number },
  total: number,
): string | undefined {
  if (page.offset + page.limit >= total) return undefined;
  const next = new URLSearchParams(values);
  next.set("offset", String(page.offset + page.limit));
  return `?${next}`;
}

function totalOf(counts: FindingCount[]): number {
  return counts.reduce((sum, { count }) => sum + count, 0);
}
