import { extname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { CommandError } from "@haia-trace/kit";
import { isFileOutput } from "../../export/output.js";
import type { Report } from "../report.js";
import { jsonPieces } from "./json.js";
import { reportLines } from "./table.js";

export const FORMATS = ["table", "csv", "html"] as const;
export type Format = (typeof FORMATS)[number] | "json";

const FORMAT_OF_ENDING: Record<string, Format> = { ".csv": "csv", ".htm": "html", ".html": "html", ".json": "json" };

export function chooseFormat({ format, json, out }: { format?: Format; json: boolean; out?: string }): Format {
  const chosen = json ? "json" : (format ?? FORMAT_OF_ENDING[extname(out ?? "").toLowerCase()] ?? "table");
  if (chosen === "html" && out === undefined && process.stdout.isTTY) {
    throw new CommandError("a page cannot be read in a terminal", { suggestion: "Add --out report.html." });
  }
  return chosen;
}

export async function formatReport(report: Report, format: Format, out?: string): Promise<Iterable<string>> {
  if (format === "json") return jsonPieces(report);
  if (format === "csv") return (await import("./csv.js")).reportCsv(report);
  if (format === "html") return (await import("../html/page.js")).pagePieces(report);
  const text = `${reportLines(report).join("\n")}\n`;
  return [isFileOutput(out) ? stripVTControlCharacters(text) : text];
}
