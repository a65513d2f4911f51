import type { Caveats } from "@haia-trace/book";
import { counted } from "@haia-trace/kit";

/** Where receipts came from, and what their build could not take into account. It names no local path. */
export interface Origin {
  run: string;
  lines_left_out: number;
  /** The book is never stale, so only a bundle from an older release can have this set. */
  changed_since_build: boolean;
}

/** A run that could not be read at all has at least one. */
export function linesLeftOut({ lines_left_out, unreadable }: Caveats): number {
  return Math.max(lines_left_out, unreadable.length);
}

/** What someone who is handed the receipts must be told with them. */
export function originCaveats({ lines_left_out = 0, changed_since_build }: Partial<Origin>): string[] {
  const caveats: string[] = [];
  if (changed_since_build) caveats.push("The run had changed since it was built, so later events may be missing.");
  if (lines_left_out > 0) {
    caveats.push(
      `The receipts were made without ${counted(lines_left_out, "torn or bad line")}, which may hide a fault.`,
    );
  }
  return caveats;
}
