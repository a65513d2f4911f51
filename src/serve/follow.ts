import type { Book } from "@haia-trace/book";
import { counted } from "@haia-trace/core/text";
import { logFault } from "./log.js";

const MOST_NAMED = 3;

/**
 * Gives the function that takes in what is new in the trace folder. A run that cannot be read hides its findings, and
 * nobody watches a server's warnings, so it becomes a finding itself.
 */
export function createFollower(book: Book): () => Promise<void> {
  let lastDetail: string | undefined;

  return async () => {
    await book.refresh();
    const { unreadable } = await book.read((view) => view.caveats());
    const named = unreadable.slice(0, MOST_NAMED).map(({ reason }) => reason);
    const detail =
      named.length === 0 ? "" : `${counted(unreadable.length, "file")} cannot be read: ${named.join("; ")}`;
    if (detail === lastDetail) return;
    if (detail) logFault(detail);
    const next_step = "Mend or remove the file. `serve` closes this when every file can be read.";
    const trouble = detail ? { reason: "a run or template cannot be read", detail, next_step } : undefined;
    await book.write((writer) => writer.setTrouble("unreadable_run", "runs", trouble));
    lastDetail = detail;
  };
}
