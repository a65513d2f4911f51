import type { BookView, Filter, Grouping } from "@haia-trace/book";
import { spellingHint } from "@haia-trace/core/adapter";
import { safeText } from "@haia-trace/core/text";
import { CommandError } from "@haia-trace/kit/errors";

type View = Pick<BookView, "knownValues" | "summaries">;
type Field = Parameters<View["knownValues"]>[0];

/** A value that a filter names, and the filter that asks for it alone. */
interface Mention {
  field: Field;
  value: string;
  alone: Filter;
}

const NOUNS: Record<Field, string> = {
  run: "run",
  payee: "payee",
  payer: "payer",
  host: "resource host",
  tag: "tag",
  finding: "kind of finding",
};

/** Refuses a filter or grouping that names nothing in the book: its empty answer would read as "nothing was spent". */
export async function assertKnown(view: View, filter: Filter, by?: Grouping): Promise<void> {
  for (const { field, value, alone } of mentionsIn(filter)) {
    // One match settles it, by the book's own comparison and without listing every value.
    if (await matchesAny(view, alone)) continue;
    assertAmong(await view.knownValues(field), value, NOUNS[field]);
  }
  if (by?.startsWith("tag:")) {
    const names = new Set((await view.knownValues("tag")).map((tag) => tag.slice(0, tag.indexOf("="))));
    assertAmong([...names], by.slice("tag:".length), "tag");
  }
}

function mentionsIn({ run, payee, payer, resourceHost, finding, tags = {} }: Filter): Mention[] {
  const mentions: (Omit<Mention, "value"> & { value?: string })[] = [
    { field: "run", value: run, alone: { run } },
    { field: "payee", value: payee, alone: { payee } },
    { field: "payer", value: payer, alone: { payer } },
    { field: "host", value: resourceHost, alone: { resourceHost } },
    { field: "finding", value: finding, alone: { finding } },
    ...Object.entries(tags).map(
      ([name, value]): Mention => ({ field: "tag", value: `${name}=${value}`, alone: { tags: { [name]: value } } }),
    ),
  ];
  return mentions.filter((mention): mention is Mention => mention.value !== undefined);
}

async function matchesAny(view: View, filter: Filter): Promise<boolean> {
  for await (const _ of view.summaries(filter, { limit: 1 })) return true;
  return false;
}

function assertAmong(known: readonly string[], value: string, noun: string): void {
  if (known.includes(value)) return;
  const hint = safeText(spellingHint(value, known), 1000);
  throw new CommandError(`the book has no ${noun} "${safeText(value, 100)}"${hint}`);
}
