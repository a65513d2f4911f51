const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`;
const STRING_OR_NUMBER = new RegExp(`${STRING}|${NUMBER}`, "g");
// The closing quote is optional so that a string left open is passed over once, not from each quote inside it.
const STRING_OR_BRACKET = new RegExp(`${STRING}?|[[\\]{}]`, "g");
const TOKEN = new RegExp(String.raw`\s*(?:${STRING}|[[\]{}:,]|(?:${NUMBER}|true|false|null)(?=[\s,\]}]))`, "y");
const CUT_TOKEN = /^\s*(?:".*|[-+.\deE]*|t|tr|true?|f|fa|fal|false?|n|nu|null?)\0*$/s;
const MAY_BE_ROUNDED = /[:,[]\s*-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d\d)/;
const PLAIN_DEPTH = 16;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `JSON.parse`, except that a number which a double would round becomes a string of its exact digits. */
export function parseExactJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  return isPlainJson(value, text) ? value : exactValueOf(value, text);
}

export function exactValueOf(parsed: unknown, text: string): unknown {
  return MAY_BE_ROUNDED.test(text) ? JSON.parse(quoteRoundedNumbers(text, "")) : parsed;
}

/**
 * Whether parsed JSON is sure to be shallow and to hold no rounded number. Searching the text for either costs half as
 * much as parsing it. A rounded number that came out small and whole had six zeros or nines after its point.
 */
export function isPlainJson(parsed: unknown, text: string): boolean {
  return isPlainValue(parsed, PLAIN_DEPTH) && !/\.(?:000000|999999)/.test(text);
}

function isPlainValue(value: unknown, levelsLeft: number): boolean {
  if (typeof value === "number") return Number.isInteger(value) && Math.abs(value) < 1e9;
  if (typeof value !== "object") return true;
  if (levelsLeft === 0) return false;
  if (Array.isArray(value)) return value.every((item) => isPlainValue(item, levelsLeft - 1));
  for (const key in value) {
    const member = (value as Record<string, unknown>)[key];
    if (typeof member !== "string" && !isPlainValue(member, levelsLeft - 1)) return false;
  }
  return true;
}

/** Parsed JSON, and the way to print any part of it with every number that a double would round digit for digit. */
export interface ExactDocument {
  /** Holds such numbers as marked strings, which only `print` understands. */
  value: unknown;
  print(part: unknown, indent?: number): string;
}

export function parseDocument(text: string): ExactDocument {
  const print: ExactDocument["print"] = (part, indent) => JSON.stringify(part, null, indent);
  if (!MAY_BE_ROUNDED.test(text)) return { value: JSON.parse(text), print };
  const mark = crypto.randomUUID();
  const marked = new RegExp(`"${mark}([^"]*)"`, "g");
  return {
    value: JSON.parse(quoteRoundedNumbers(text, mark)),
    print: (part, indent) => print(part, indent).replace(marked, "$1"),
  };
}

export function rewriteJson(text: string, change: (value: unknown) => unknown, indent?: number): string {
  const { value, print } = parseDocument(text);
  return print(change(value), indent);
}

function quoteRoundedNumbers(text: string, prefix: string): string {
  return text.replace(STRING_OR_NUMBER, (token) =>
    token[0] !== '"' && isRounded(token) ? `"${prefix}${token}"` : token,
  );
}

function isRounded(token: string): boolean {
  const value = Number(token);
  return Math.abs(value) > Number.MAX_SAFE_INTEGER || (token.length > 15 && String(value) !== token);
}

/** Whether an object in `text` has a key twice. Parsers differ over which of the two counts. */
export function hasRepeatedKey(text: string, parsed: unknown): boolean {
  const membersIn = (json: string): number => countOf(":", json.replace(new RegExp(STRING, "g"), ""));
  return membersIn(text) !== membersIn(JSON.stringify(parsed));
}

export function isNestedDeeperThan(limit: number, text: string): boolean {
  // Counting with indexOf is several times quicker than tokenising, and nearly always decides.
  if (countOf("{", text) + countOf("[", text) <= limit) return false;
  let depth = 0;
  for (const [token] of text.matchAll(STRING_OR_BRACKET)) {
    depth += depthChange(token);
    if (depth > limit) return true;
  }
  return false;
}

/** Whether `text` reads as the beginning of a JSON object that never ends. A power cut can pad it with NULs. */
export function isCutShortObject(text: string): boolean {
  if (!/^(?:\{\s*"|\{?\0*$)/.test(text)) return false;
  let depth = 0;
  let end = 0;
  TOKEN.lastIndex = 0;
  for (let token = TOKEN.exec(text); token; token = TOKEN.exec(text)) {
    depth += depthChange(token[0].trimStart());
    if (depth === 0) return false;
    end = TOKEN.lastIndex;
  }
  return CUT_TOKEN.test(text.slice(end));
}

function depthChange(token: string): number {
  if (token === "{" || token === "[") return 1;
  return token === "}" || token === "]" ? -1 : 0;
}

function countOf(character: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}
