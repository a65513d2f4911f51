import { stripVTControlCharacters, styleText } from "node:util";

export { counted, safeJson, safeLines, safeText, shellWord, withCommas } from "@haia-trace/core/text";

export type Style = Parameters<typeof styleText>[0];

export function paint(style: Style, text: string): string {
  return paintFor(process.stdout, style, text);
}

export function paintStderr(style: Style, text: string): string {
  return paintFor(process.stderr, style, text);
}

function paintFor(stream: NodeJS.WriteStream, style: Style, text: string): string {
  const isWanted = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return isWanted ? styleText(style, text, { validateStream: false }) : text;
}

/** Pads cells into columns. The last column is not padded, so it can hold text of any width. */
export function alignColumns(rows: readonly (readonly string[])[], indent = ""): string[] {
  const widthOf = (cell: string): number => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const padded = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  return rows.map((row) => `${indent}${row.map(padded).join("  ")}`.trimEnd());
}
