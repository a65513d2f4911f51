import { existsSync } from "node:fs";
import { join } from "node:path";
import type { BookView, Caveats, Glossary, OpenBook } from "@haia-trace/book";
import { Flags, type Interfaces } from "@oclif/core";
import { dirFlag } from "./command.js";
import { CommandError } from "./errors.js";
import type { BookOptions } from "./open-book.js";
import { warn } from "./output.js";
import type { PackLocation } from "./packs/packs.js";
import { counted, safeLines } from "./text.js";

const MOST_WARNINGS = 10;

export interface BookFlags {
  dir: string;
  "templates-dir"?: string;
  database?: string;
}

export const catalogFlags: { dir: typeof dirFlag; "templates-dir": Interfaces.OptionFlag<string | undefined> } = {
  dir: dirFlag,
  "templates-dir": Flags.string({ summary: "The project's templates, if not in DIR/templates.", helpValue: "DIR" }),
};

/** The flags of every command that uses the book. */
export const bookFlags: typeof catalogFlags & { database: Interfaces.OptionFlag<string | undefined> } = {
  ...catalogFlags,
  database: Flags.string({
    summary: "Keep the book in PostgreSQL, and not in DIR.",
    env: "HAIA_TRACE_DATABASE",
    helpValue: "URL",
  }),
};

/** The plugins that declare a pack, by name, since oclif's order varies from run to run. */
export function installedPacks(config: Interfaces.Config): PackLocation[] {
  return config
    .getPluginsList()
    .filter(({ pjson }) => pjson.haiaTrace !== undefined)
    .map(({ name, root, pjson }) => ({ name, root, declared: pjson.haiaTrace }))
    .sort((left, right) => (left.name < right.name ? -1 : 1));
}

export function templatesDirOf({ dir, "templates-dir": chosen }: BookFlags): string {
  if (chosen === undefined || existsSync(chosen)) return chosen ?? join(dir, "templates");
  throw new CommandError(`--templates-dir ${chosen} does not exist`, { suggestion: "Check the path." });
}

export function bookOptions(config: Interfaces.Config, flags: BookFlags): BookOptions {
  const database = flags.database || undefined;
  return {
    folder: flags.dir,
    database,
    templatesDir: templatesDirOf(flags),
    packs: installedPacks(config),
    refresh: "manual",
  };
}

/** Opens the book that a command's flags name. It takes in nothing until `refresh` is called. */
export async function openProjectBook(
  config: Interfaces.Config,
  flags: BookFlags,
  onlyReads = false,
): Promise<OpenBook> {
  const { openBookWith } = await import("./open-book.js");
  return openBookWith({ ...bookOptions(config, flags), onlyReads });
}

/** Opens the book, takes in what is new, does the work, and closes it. With `onlyReads`, no trace folder is made. */
export async function withBook<Result>(
  config: Interfaces.Config,
  flags: BookFlags,
  work: (book: OpenBook) => Promise<Result>,
  { onlyReads = false }: { onlyReads?: boolean } = {},
): Promise<Result> {
  const book = await openProjectBook(config, flags, onlyReads);
  try {
    await book.refresh();
    return await work(book);
  } finally {
    await book.close();
  }
}

/** `withBook` for a command that only asks questions. They are all answered from one moment. */
export function withView<Result>(
  config: Interfaces.Config,
  flags: BookFlags,
  work: (view: BookView, glossary: Glossary) => Promise<Result>,
): Promise<Result> {
  return withBook(config, flags, (book) => book.read((view) => work(view, book.glossary)), { onlyReads: true });
}

export function warnOfCaveats({ warnings }: Pick<Caveats, "warnings">): void {
  for (const warning of warnings.slice(0, MOST_WARNINGS)) warn(safeLines(warning));
  if (warnings.length > MOST_WARNINGS)
    warn(`and ${counted(warnings.length - MOST_WARNINGS, "more warning")} like these`);
}
