import { CommandError } from "@haia-trace/kit/errors";
import { safeText } from "@haia-trace/kit/text";

export interface LineNote {
  path: string;
  line: number;
  reason: string;
}

/** Counts every line of one kind, and keeps the first of them. */
export class LineNotes {
  count = 0;
  readonly first: LineNote[] = [];

  add(note: LineNote): void {
    if (this.count++ < MOST_NOTES_KEPT) this.first.push(note);
  }
}

const MOST_NOTES_KEPT = 1000;
export const MOST_BAD_LINES_SHOWN = 10;

export function describeLine({ path, line, reason }: LineNote): string {
  return `${safeText(path, Infinity)}:${line}: ${safeText(reason, 400)}`;
}

export function badLinesError({ first }: LineNotes): CommandError {
  const lines = first.slice(0, MOST_BAD_LINES_SHOWN).map(describeLine);
  const heading =
    lines.length < MOST_BAD_LINES_SHOWN ? "the run has bad lines" : "the run has bad lines, starting with";
  return new CommandError(lines.length === 1 ? `${lines[0]}` : `${heading}:\n  ${lines.join("\n  ")}`, {
    suggestion: "Nothing was stored. Fix the file, or pass --skip-bad-lines to build without such lines.",
  });
}
