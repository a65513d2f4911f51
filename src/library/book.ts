import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import type { Book } from "@haia-trace/book";
import { openBookWith } from "@haia-trace/kit/book";
import { type PackLocation, packAt } from "@haia-trace/kit/packs";

export type {
  Appended,
  AssembledReceipt,
  Book,
  BookView,
  BookWriter,
  Caveats,
  ChallengeCount,
  Direction,
  Filter,
  Finding,
  FindingCount,
  FindingFilter,
  Glossary,
  Grouping,
  Page,
  Payment,
  PaymentReceipt,
  ReceiptFilter,
  ReceiptSummary,
  Total,
  Unit,
} from "@haia-trace/book";
export { BookError } from "@haia-trace/book";
export { amountText, findingWording, unitText } from "@haia-trace/book/wording";

export interface OpenBookOptions {
  /** With a PostgreSQL URL, the trace folder whose runs and templates to take in. By default, `.trace`. */
  dir?: string;
  /** The project's templates, if they are not in the trace folder. */
  templatesDir?: string;
  /** With `manual`, the book takes in new runs only when `refresh` is called. */
  refresh?: "always" | "manual";
}

/** Opens the book of a trace folder, or one in PostgreSQL, with the shipped templates and the project's. */
export async function openBook(folderOrUrl = ".trace", options: OpenBookOptions = {}): Promise<Book> {
  const isUrl = /^[a-z][\w+.-]+:\/\//i.test(folderOrUrl);
  // Resolved now, since an app may change its working directory later.
  const folder = resolve(isUrl ? (options.dir ?? ".trace") : folderOrUrl);
  const templatesDir = resolve(options.templatesDir ?? join(folder, "templates"));
  const database = isUrl ? folderOrUrl : undefined;
  const book = await openBookWith({ folder, database, templatesDir, packs: shippedPacks(), refresh: options.refresh });
  await book.refresh().catch(async (error) => {
    await book.close();
    throw error;
  });
  return book;
}

function shippedPacks(): PackLocation[] {
  const require = createRequire(import.meta.url);
  const plugins: string[] = require("../../package.json").oclif.plugins;
  const ours = plugins.filter((name) => name.startsWith("@haia-trace/")).sort();
  return ours.map((name) => packAt(dirname(require.resolve(`${name}/package.json`))));
}
