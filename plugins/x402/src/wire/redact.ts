import { digest } from "./digest.js";
import { loose } from "./values.js";

const LONGEST_TEXT = 240;
const LONGEST_URL = 500;
const LONGEST_SEARCHED = 2000;
const CUT = "[redacted]";

// A Solana transaction id has 88 characters, and an ECDSA signature 130 or more.
const TOKEN = /^[\w.:+/-]{1,100}$/;

/**
 * An address, amount, hash or name. Anything else leaves a mark rather than a gap, because a check holds when its
 * value is absent.
 */
export function safeToken(value: unknown): string | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const text = typeof value === "bigint" || Number.isSafeInteger(value) ? String(value) : value;
  return typeof text === "string" && TOKEN.test(text) && !text.includes("://") ? text : CUT;
}

/** A number in decimal. Some send it in hex, which a template cannot compare. */
export function safeAmount(value: unknown): string | undefined {
  const text = safeToken(value);
  return text && /^0x[\da-f]+$/i.test(text) ? String(BigInt(text)) : text;
}

/** A URL or path without its credentials, parameters, query or fragment, or any part of its path that may be a key. */
export function safeUrl(value: unknown): string | undefined {
  if (typeof value !== "string") return undefined;
  const bare = value.replace(/[?#].*/s, "").replace(/^([^/]*\/\/)[^/]*@/, "$1");
  const [, origin = "", path = ""] = /^([^/]*\/\/[^/;]*)?([^;]*)/.exec(bare.slice(0, LONGEST_SEARCHED)) ?? [];
  return (origin + path.replace(LONG_SEGMENT, maskedIfOpaque)).slice(0, LONGEST_URL);
}

const LONG_SEGMENT = /[^/]{16,}/g;
// A word, in lower, upper or camel case, with a short number at most; a number such as a date; or a tag such as "4o".
const PLAIN_PIECE =
  /^(?:(?:[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,15}|By|Id|Of|To)*|[A-Z]{1,12})\d{0,4}|\d{0,8}|\d{1,3}[a-z]{1,2})$/;

/** The hash keeps two resources apart, and is too short to help in guessing a key. */
function maskedIfOpaque(segment: string): string {
  const isPlain = segment.split(/%[\dA-F]{2}|[^A-Za-z\d]/).every((piece) => PLAIN_PIECE.test(piece));
  return isPlain ? segment : `[redacted-${digest(segment).slice(0, 8)}]`;
}

/** The seller's own public words for what it sells, which may quote the URL that was asked for. */
export function safeLabel(value: unknown): string | undefined {
  return typeof value === "string"
    ? value
        .slice(0, LONGEST_SEARCHED)
        .replace(/\bhttps?:\/\/\S+/gi, (url) => safeUrl(url) ?? "")
        .slice(0, LONGEST_TEXT)
    : undefined;
}

const PART = "(?:[a-z]{1,20}|x402|(?:eip|erc)\\d{2,4}|permit2|v\\d)";
const PLAIN_WORD = [
  `${PART}(?:_${PART})*`,
  "[A-Za-z][a-z]{0,19}(?:[-/][a-z]{1,20})?",
  "(?:spendControls\\.)?[A-Za-z][a-z]{1,19}(?:[A-Z][a-z]{1,19}){1,5}",
  "[A-Z]{2,12}(?:_[A-Z]{2,12}){0,4}",
  "\\$?\\d{1,7}(?:\\.\\d{1,6})?(?:ms|s)?",
  "eip155:\\d{1,10}",
].join("|");
const ALLOWED_WORD = new RegExp(`^[("']?(?:${PLAIN_WORD})(?:'[st])?[)"'.,:;!]{0,3}$`);
const ANNOUNCES_SECRET = /(?:key|token|secret|password|bearer|basic|credentials?|cookie|mnemonic|phrase)\W*$/i;

/**
 * Error text can hold an RPC key and a whole signed authorization. This keeps its first line up to the first word that
 * is not plain prose, a code or a short number.
 */
export function safeMessage(value: unknown): string | undefined {
  if (typeof value !== "string" || value === "") return undefined;
  const [line = ""] = value.slice(0, LONGEST_TEXT).split("\n", 1);
  const words = line.trim().split(/\s+/);
  const end = words.findIndex((word, at) => !ALLOWED_WORD.test(word) || ANNOUNCES_SECRET.test(words[at - 1] ?? ""));
  if (end >= 0) return [...words.slice(0, end), quotedCodeIn(value) ?? CUT].join(" ");
  // A cut can turn the start of a secret into a plain word.
  return (line.length < LONGEST_TEXT ? words : [...words.slice(0, -1), CUT]).join(" ");
}

const QUOTED_CODE = new RegExp(
  `"(?:invalid_?[rR]eason|error_?(?:[rR]eason|[tT]ype)|error|code|reason)"\\s*:\\s*"(${PART}(?:_${PART}){1,12})"`,
);

/** The SDK quotes a facilitator's whole answer, of which only the code is worth keeping. */
function quotedCodeIn(text: string): string | undefined {
  return QUOTED_CODE.exec(text.slice(0, LONGEST_SEARCHED))?.[1];
}

export interface SafeError {
  name?: string;
  message?: string;
  code?: string;
}

export function safeError(error: unknown): SafeError | undefined {
  if (error === undefined || error === null) return undefined;
  if (typeof error === "string") return { message: safeMessage(error) };
  const { name, message, code, cause } = loose(error);
  return { name: safeMessage(name), message: safeMessage(message), code: safeMessage(code ?? loose(cause).code) };
}
