import { loose } from "./values.js";

const LONGEST_TEXT = 240;
const LONGEST_URL = 500;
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
  return typeof text === "string" && TOKEN.test(text) ? text : CUT;
}

/** A URL or path without its credentials, parameters, query or fragment. */
export function safeUrl(value: unknown): string | undefined {
  if (typeof value !== "string") return undefined;
  const bare = value.replace(/[?#].*/s, "").replace(/^([^/]*\/\/)[^/]*@/, "$1");
  return bare.replace(/;.*/s, "").slice(0, LONGEST_URL);
}

/** The seller's own public words for what it sells. */
export function safeLabel(value: unknown): string | undefined {
  return typeof value === "string" ? value.slice(0, LONGEST_TEXT) : undefined;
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
  if (end >= 0) return [...words.slice(0, end), CUT].join(" ");
  // A cut can turn the start of a secret into a plain word.
  return (line.length < LONGEST_TEXT ? words : [...words.slice(0, -1), CUT]).join(" ");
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
