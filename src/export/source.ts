import type {
  AssembledReceipt,
  BookView,
  Caveats,
  Filter,
  Glossary,
  Payment,
  ReceiptFilter,
  ReceiptSummary,
} from "@haia-trace/book";
import { spellingHint } from "@haia-trace/core/adapter";
import { CommandError, safeText } from "@haia-trace/kit";
import { Flags, type Interfaces } from "@oclif/core";
import { assertKnown } from "../filters/known.js";
import { nothingToShow, selectReceipts } from "../receipts/select.js";

export const templateFlag: Interfaces.OptionFlag<string | undefined> = Flags.string({
  summary: "Take only the receipts that this template gave.",
  helpValue: "NAME",
});

export interface Choice {
  /** An operation's id, or enough of its start. */
  operation?: string;
  filter: Filter;
  template?: string;
}

/** The receipts to export. There is at least one. */
export interface ExportSource {
  readonly view: BookView;
  readonly glossary: Glossary;
  readonly filter: ReceiptFilter;
  /** Undefined for a filter over the whole book. */
  readonly run: string | undefined;
  readonly caveats: Caveats;
  /** How many receipts, or payments of a claim, the latest walk has given. */
  count: number;
  receipts(): AsyncIterable<AssembledReceipt>;
  summaries(): AsyncIterable<ReceiptSummary>;
  payments(): AsyncIterable<Payment>;
}

/** An operation's receipts, or those that pass the filter, or with neither those of the latest run. */
export async function openSource(view: BookView, glossary: Glossary, choice: Choice): Promise<ExportSource> {
  const { run, ...conditions } = choice.filter;
  await assertKnown(view, choice.filter);
  const selection =
    choice.operation === undefined && Object.keys(conditions).length > 0
      ? { filter: { run }, run, caveats: await view.caveats(run) }
      : await selectReceipts(view, choice.operation, run);
  const filter = { ...selection.filter, ...conditions, template: choice.template };
  await assertAnyPasses(view, filter, selection.caveats);

  async function* counted<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item, void> {
    source.count = 0;
    for await (const item of items) {
      source.count++;
      yield item;
    }
  }
  const source: ExportSource = {
    ...selection,
    view,
    glossary,
    filter,
    count: 0,
    receipts: () => counted(view.receipts(filter)),
    summaries: () => counted(view.summaries(filter)),
    payments: () => counted(view.payments(filter)),
  };
  return source;
}

async function assertAnyPasses(view: BookView, filter: ReceiptFilter, caveats: Caveats): Promise<void> {
  for await (const _ of view.summaries(filter, { limit: 1 })) return;
  const { template, ...rest } = filter;
  const others = new Set<string>();
  for await (const summary of view.summaries(rest, { limit: 1000 })) others.add(summary.template);
  if (others.size === 0) throw nothingToShow(caveats, "no receipt passes these filters, so there is nothing to export");
  const hint = spellingHint(String(template), [...others]);
  throw new CommandError(`none of these receipts is from the template "${safeText(String(template))}"${hint}`, {
    suggestion: `They are from ${safeText([...others].join(", "))}.`,
  });
}
