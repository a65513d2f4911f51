import { extname } from "node:path";
import { CommandError } from "@haia-trace/kit";
import { assertNoInputIsReplaced } from "./inputs.js";
import { exportJsonFiles } from "./json-files.js";
import { isFileOutput, type TextPieces, writeOutput } from "./output.js";
import type { ExportSource } from "./source.js";

export const FORMATS = ["json", "csv", "markdown", "bundle", "otlp"] as const;
export type Format = (typeof FORMATS)[number];

const FORMAT_OF_EXTENSION: Record<string, Format> = { ".csv": "csv", ".md": "markdown" };

export interface ExportFlags {
  format?: Format;
  out?: string;
  sign?: string;
  endpoint?: string;
  json: boolean;
  dir: string;
}

/** Where the receipts went. Undefined for stdout, which then has no room for anything else. */
export type Destination = { out: string } | { endpoint: string; spans: number } | undefined;

/** The format that the flags mean. A flag that it would ignore is refused. */
export function chooseFormat({ format: named, out, sign, endpoint, json }: ExportFlags): Format {
  const format = named ?? FORMAT_OF_EXTENSION[extname(out ?? "").toLowerCase()] ?? "json";
  const refuse = (message: string): never => {
    throw new CommandError(message, {
      suggestion: "`haia-trace receipt export --help` has an example of each format.",
    });
  };
  if (sign !== undefined && format !== "bundle") refuse("--sign goes with --format bundle");
  if (endpoint !== undefined && format !== "otlp") refuse("--endpoint goes with --format otlp");
  if (out !== undefined && format === "otlp") refuse("--format otlp sends to --endpoint, and writes no --out");
  if (format === "json" && !(out && isFileOutput(out)))
    refuse("--format json writes a folder of files, so it needs --out DIR");
  if (json && !isFileOutput(out) && (format === "csv" || format === "markdown")) {
    refuse(`--json and the ${format} cannot share stdout, so it needs --out FILE`);
  }
  return format;
}

/** Each format's code is loaded only when it is asked for. */
export async function exportReceipts(
  source: ExportSource,
  format: Format,
  { out, sign, endpoint, dir }: ExportFlags,
  version: string,
): Promise<Destination> {
  if (format === "otlp") return (await import("./otlp.js")).sendReceipts(source, endpoint, version);
  assertNoInputIsReplaced(out, dir, sign);
  if (format === "json") await exportJsonFiles(source, out as string);
  else await writeOutput(await piecesOf(source, format, sign), out);
  return isFileOutput(out) ? { out } : undefined;
}

async function piecesOf(source: ExportSource, format: Format, sign: string | undefined): Promise<TextPieces> {
  if (source.filter.finding !== undefined) {
    const { claimCsv, claimMarkdown, checkClaim } = await import("./claim.js");
    await checkClaim(source, format);
    if (format === "csv") return claimCsv(source);
    if (format === "markdown") return claimMarkdown(source);
  }
  if (format === "csv") return (await import("./receipt-rows.js")).receiptsCsv(source);
  if (format === "markdown") return (await import("./markdown.js")).receiptsMarkdown(source);
  const [{ createBundle }, { readSigningKey }] = await Promise.all([
    import("../bundle/create.js"),
    import("../bundle/keys.js"),
  ]);
  return [await createBundle(source, sign === undefined ? undefined : await readSigningKey(sign))];
}
