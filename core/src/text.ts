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
