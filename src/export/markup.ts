import { safeText } from "@haia-trace/kit";

/** Another party's text, as a code span: the one place where a URL, an @name or a tag is not acted on. */
export function quoted(text: string): string {
  const safe = safeText(text, Infinity);
  const longestRun = (safe.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  const padding = /^[` ]|[` ]$|^$/.test(safe) ? " " : "";
  return fence + padding + safe + padding + fence;
}

/** A template's or a pack's wording, as plain prose. An underscore inside a word is not markup. */
export function escaped(text: string): string {
  return safeText(text, Infinity).replace(/[\\`*[\]<>&~|#$]|\b_|_\b/g, "\\$&");
}
