import { stripVTControlCharacters, styleText } from "node:util";

export type Style = Parameters<typeof styleText>[0];

// Controls, line separators, and the invisible characters that can reorder or hide text.
const UNSAFE = /[\p{Cc}\p{Cs}\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/gu;

/** Another party's text as one harmless line of at most `longest` characters. */
export function safeText(text: string, longest = 200): string {
  const shown = text.length > longest ? `${text.slice(0, longest - 1)}…` : text;
  return shown.replace(UNSAFE, escapeCharacter);
}

/** `safeText` for a message whose line breaks are our own. */
export function safeLines(text: string): string {
  return text.replace(UNSAFE, (character) => (character === "\n" ? character : escapeCharacter(character)));
}

/** JSON text that is safe to print. JSON escapes the C0 controls itself, but not the rest. */
export function safeJson(json: string): string {
  return json.replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escapeCharacter);
}

function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** One word of a POSIX shell command. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  const quoted = `'${word.replaceAll("'", "'\\''")}'`;
  // Inside $'…' the shell turns the escapes back into the characters.
  return safeText(word, Infinity) === word ? quoted : `$'${safeText(word.replace(/['\\]/g, "\\$&"), Infinity)}'`;
}

/** `1 receipt`, `1,200 receipts`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${withCommas(count)} ${count === 1 ? noun : plural}`;
}

// Not toLocaleString, whose first call loads locale data for about 15 ms.
export function withCommas(count: number): string {
  return String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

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
