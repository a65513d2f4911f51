import { extname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { BookView, Filter, Glossary, Grouping } from "@haia-trace/book";
import { CommandError } from "@haia-trace/kit";
import { isFileOutput, type TextPieces } from "../export/output.js";
import type { JournalOptions } from "../journal/journal.js";
import { makeReport } from "./report.js";

const JOURNAL_FORMATS = ["journal", "beancount", "journal-csv"] as const;
export const FORMATS = ["table", "csv", "html", ...JOURNAL_FORMATS] as const;
export type Format = (typeof FORMATS)[number] | "json";

const FORMAT_OF_ENDING: Record<string, Format> = {
  ".csv": "csv",
  ".htm": "html",
  ".html": "html",
  ".json": "json",
  ".journal": "journal",
  ".hledger": "journal",
  ".ledger": "journal",
  ".beancount": "beancount",
  ".bean": "beancount",
};

interface FormatFlags extends Pick<JournalOptions, "dir" | "accounts" | "balances"> {
  format?: Format;
  json: boolean;
  out?: string;
}

export interface ReportRequest extends FormatFlags {
  format: Format;
  filter: Filter;
  by?: Grouping;
  glossary: Glossary;
}

export function isJournal(format: Format): format is (typeof JOURNAL_FORMATS)[number] {
  return JOURNAL_FORMATS.some((name) => name === format);
}

/** The format that the flags mean. A flag that it would ignore is refused. */
export function chooseFormat({ format, json, out, accounts, balances }: FormatFlags, by?: Grouping): Format {
  const chosen = json ? "json" : (format ?? FORMAT_OF_ENDING[extname(out ?? "").toLowerCase()] ?? "table");
  if (chosen === "html" && out === undefined && process.stdout.isTTY) {
    throw new CommandError("a page cannot be read in a terminal", { suggestion: "Add --out report.html." });
  }
  if (!isJournal(chosen) && (accounts !== undefined || balances !== undefined)) {
    throw new CommandError("--accounts and --no-balances are for a journal", {
      suggestion: `Add --format ${JOURNAL_FORMATS.join(", or ")}.`,
    });
  }
  if (isJournal(chosen) && by !== undefined && by !== "day") {
    throw new CommandError("a journal can be summed only --by day", {
      suggestion: "Use --accounts to give payees, hosts and tags their own accounts.",
    });
  }
  return chosen;
}

/** Each format's code is loaded only when it is asked for. */
export async function reportPieces(view: BookView, request: ReportRequest): Promise<TextPieces> {
  const { format, filter, by, glossary, out } = request;
  if (isJournal(format)) return (await import("../journal/journal.js")).journalPieces(view, { ...request, format });
  if (format === "html") return (await import("../page/index.js")).pagePieces(view, { filter, by, glossary });

  const report = await makeReport(view, { filter, by: by ?? "payee", glossary });
  if (format === "json") return (await import("./json.js")).reportJson(report);
  if (format === "csv") return (await import("./csv.js")).reportCsv(report);
  const text = `${(await (await import("./table.js")).reportLines(report)).join("\n")}\n`;
  return [isFileOutput(out) ? stripVTControlCharacters(text) : text];
}
