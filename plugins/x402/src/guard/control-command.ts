import { existsSync } from "node:fs";
import type { BookWriter } from "@haia-trace/book";
import { type BookFlags, CommandError, openProjectBook, safeText } from "@haia-trace/kit";
import type { Interfaces } from "@oclif/core";

/** One transaction on a command's book. It takes in no runs first, since a stop must not wait for them. */
export async function changeControls<Result>(
  config: Interfaces.Config,
  flags: BookFlags,
  change: (writer: BookWriter) => Promise<Result>,
): Promise<{ result: Result; label: string }> {
  // In the wrong folder, a new book would be stopped while the agents went on paying.
  if (!flags.database && !existsSync(flags.dir)) {
    throw new CommandError(`there is no trace folder at ${safeText(flags.dir)}, so nothing was changed`, {
      suggestion: "Name the agents' book with --dir or --database.",
    });
  }
  const book = await openProjectBook(config, flags);
  try {
    return { result: await book.write(change), label: book.database.label };
  } finally {
    await book.close();
  }
}
