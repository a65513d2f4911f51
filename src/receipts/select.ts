import type { AssembledReceipt, BookView, Caveats, ReceiptFilter, ReceiptSummary } from "@haia-trace/book";
import { safeText } from "@haia-trace/core/text";
import { CommandError } from "@haia-trace/kit/errors";

/** What `[OPERATION] [--run ID]` chose. It holds at least one receipt. */
export interface Selection {
  filter: ReceiptFilter;
  /** The run that was chosen, or the latest that holds the operation. */
  run: string;
  /** Why these receipts may not be the whole story. */
  caveats: Caveats;
}

/** An operation by its id or a prefix of it, or else the whole latest run. */
export async function selectReceipts(
  view: BookView,
  prefix: string | undefined,
  run: string | undefined,
): Promise<Selection> {
  if (prefix !== undefined) return selectOperation(view, prefix, run);
  const chosen = run ?? (await view.latestRun());
  if (chosen === undefined) throw nothingToShow(await view.caveats(), "the book holds no receipts");
  const caveats = await view.caveats(chosen);
  for await (const _ of view.summaries({ run: chosen }, { limit: 1 }))
    return { filter: { run: chosen }, run: chosen, caveats };
  throw nothingToShow(caveats, `the run ${safeText(chosen)} has no receipts`);
}

async function selectOperation(view: BookView, prefix: string, run: string | undefined): Promise<Selection> {
  if (prefix === "")
    throw new CommandError("the operation id is empty", { suggestion: "Give an id, or leave it out." });
  const matches = new Map<string, ReceiptSummary[]>();
  for (const operation of await view.operationIds(prefix, run === undefined ? 6 : 200)) {
    const own: ReceiptSummary[] = [];
    for await (const summary of view.summaries({ operation, run, ownOnly: true })) own.push(summary);
    if (own.length > 0) matches.set(operation, own);
  }
  if (matches.size > 1) throw ambiguous(prefix, [...matches.keys()]);
  const [operation, summaries] = [...matches][0] ?? [];
  const latest = summaries?.at(-1);
  if (!summaries || !latest)
    throw nothingToShow(await view.caveats(run), `no stored operation starts with "${safeText(prefix)}"`);

  // One template gives one receipt to an operation, so two of them mean that several runs each have their own.
  const isInSeveral = new Set(summaries.map(({ template }) => template)).size < summaries.length;
  const alsoIn = new Set(
    summaries.filter(({ runs }) => isInSeveral && !runs.includes(latest.run)).map((summary) => summary.run),
  );
  const { warnings, unreadable, lines_left_out } = await view.caveats(run ?? latest.run);
  const caveats = { warnings, unreadable, lines_left_out };
  for (const other of new Set(isInSeveral || run ? [] : summaries.flatMap(({ runs }) => runs))) {
    if (other === latest.run) continue;
    const more = await view.caveats(other);
    warnings.push(...more.warnings.filter((warning) => !warnings.includes(warning)));
    unreadable.push(...more.unreadable.filter(({ run }) => run === other));
    caveats.lines_left_out += more.lines_left_out;
  }
  if (alsoIn.size > 0)
    warnings.push(`this operation is also in ${safeText([...alsoIn].join(", "))}. Choose a run with --run.`);
  return { filter: { operation, ownOnly: true, run: alsoIn.size > 0 ? latest.run : run }, run: latest.run, caveats };
}

/** The chosen receipts. An operation's are followed by those of any part of its payment, or of the whole that it is part of. */
export async function* receiptsToShow(view: BookView, { filter }: Selection): AsyncGenerator<AssembledReceipt, void> {
  let isPart = false;
  for await (const own of view.receipts(filter)) {
    isPart ||= own.summary.money?.part_of !== undefined;
    yield own;
  }
  if (filter.operation === undefined || filter.run !== undefined) return;
  for await (const other of view.receipts({ operation: filter.operation })) {
    const { operation, money } = other.summary;
    if (operation !== filter.operation && isPart !== (money?.part_of !== undefined)) yield other;
  }
}

function ambiguous(prefix: string, operations: readonly string[]): CommandError {
  const examples = operations.slice(0, 6).map((operation) => `\n  ${safeText(operation)}`);
  return new CommandError(
    `"${safeText(prefix)}" is ambiguous; it starts these operations, and perhaps more:${examples.join("")}`,
    {
      suggestion: "Type more of the id.",
    },
  );
}

export function nothingToShow({ unreadable }: Caveats, message: string): CommandError {
  const troubles = unreadable.map(({ reason }) => `\n  ${reason}`).join("");
  return new CommandError(troubles ? `${message}, and not everything could be read:${troubles}` : message, {
    suggestion: "`haia-trace receipt list` shows what the book holds.",
  });
}
