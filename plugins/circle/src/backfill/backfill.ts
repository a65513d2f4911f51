import type { AssembledReceipt, Book } from "@haia-trace/book";
import type { Completeness, MoneyState } from "@haia-trace/core";
import { type ReportProgress, withCommas } from "@haia-trace/kit";
import { type Endpoint, RpcFault } from "@haia-trace/kit/rpc";
import type { NormalizedEvent } from "../normalize/notification.js";
import { type ChainReader, chainFinder } from "./chains.js";
import { isFromChain, readEscrowLogs } from "./escrow-logs.js";
import { NotChecked } from "./not-checked.js";
import { openTargets, receiptsOf, record, type Target, transferTarget } from "./operations.js";
import type { TransactionsApi } from "./transactions-api.js";

export interface BackfillOptions {
  /** With none, every open operation. */
  named: readonly Target[];
  all: boolean;
  /** Also list the transfers created since this ISO-8601 time. */
  since: string | undefined;
  api: TransactionsApi | undefined;
  endpoints: readonly Endpoint[];
  confirmations: number | undefined;
}

export interface Standing {
  completeness: Completeness;
  state: MoneyState | null;
}

export interface OperationResult {
  operation: string;
  kind: Target["kind"];
  checked: boolean;
  /** Why it was not checked. */
  reason?: string;
  events_added: number;
  /** For an escrow, the finalized block up to which its logs were read. */
  through_block?: number;
  /** For an escrow, how many logs are in later blocks. */
  logs_not_final?: number;
  /** Null while the operation has no receipt. */
  before: Standing | null;
  after: Standing | null;
}

export interface BackfillResult {
  operations: OperationResult[];
  listing?: { since: string; checked: boolean; reason?: string; transfers: number };
}

type Learned = Pick<OperationResult, "events_added" | "through_block" | "logs_not_final">;

/** How far an escrow's logs were read, and how many the book then held: `book forget` can take them away. */
interface Bookmark {
  block: number;
  logs: number;
}

interface Context extends BackfillOptions {
  book: Book;
  findChain(blockchain: string): Promise<ChainReader>;
  progress: ReportProgress;
}

const NO_KEY = "set CIRCLE_API_KEY to ask Circle's API";

/** Each operation is asked about and saved on its own, so one's trouble blocks no other and an interruption loses none. */
export async function backfill(
  book: Book,
  options: BackfillOptions,
  progress: ReportProgress,
): Promise<BackfillResult> {
  const context: Context = { ...options, book, progress, findChain: chainFinder(options.endpoints, progress) };
  const results = new Map<string, OperationResult>();
  const listing = options.since === undefined ? undefined : await listTransfers(context, options.since, results);
  const targets = options.named.length > 0 ? options.named : await book.read((view) => openTargets(view, options.all));
  for (const [index, target] of targets.entries()) {
    if (results.has(target.operation)) continue;
    const status = `Asking about operation ${withCommas(index + 1)} of ${withCommas(targets.length)}`;
    progress(status);
    const learn = (receipts: AssembledReceipt[]): Promise<Learned> =>
      target.kind === "escrow" ? readEscrow(context, target, receipts, status) : askApi(context, target, receipts);
    results.set(target.operation, await resultOf(book, target, learn));
  }
  return { operations: [...results.values()], listing };
}

async function resultOf(
  book: Book,
  { operation, kind }: Target,
  learn: (receipts: AssembledReceipt[]) => Promise<Learned>,
): Promise<OperationResult> {
  const receipts = await receiptsOf(book, operation);
  const before = standingOf(receipts);
  try {
    const learned = await learn(receipts);
    const after = learned.events_added > 0 ? standingOf(await receiptsOf(book, operation)) : before;
    return { operation, kind, checked: true, ...learned, before, after };
  } catch (error) {
    return { operation, kind, checked: false, reason: reasonOf(error), events_added: 0, before, after: before };
  }
}

function standingOf([first]: AssembledReceipt[]): Standing | null {
  return first ? { completeness: first.summary.completeness, state: first.summary.money?.state ?? null } : null;
}

function reasonOf(error: unknown): string {
  if (error instanceof NotChecked || error instanceof RpcFault) return error.message;
  throw error;
}

/** Finds the transfers of which no webhook came at all. Those that the book already knows are only counted. */
async function listTransfers(
  { api, book, progress }: Context,
  since: string,
  results: Map<string, OperationResult>,
): Promise<BackfillResult["listing"]> {
  let transfers = 0;
  if (!api) return { since, checked: false, reason: NO_KEY, transfers };
  try {
    for await (const page of api.pagesSince(since)) {
      for (const event of page.filter(({ payload }) => payload.kind === "transfer")) {
        const target = transferTarget(event.context_id as string);
        const result = await resultOf(book, target, (receipts) => keepIfNew(book, event, receipts));
        if (result.events_added > 0 || !result.checked) results.set(target.operation, result);
        progress(`Listed ${withCommas(++transfers)} of Circle's transfers`);
      }
    }
    return { since, checked: true, transfers };
  } catch (error) {
    return { since, checked: false, reason: reasonOf(error), transfers };
  }
}

async function askApi({ api, book }: Context, { operation }: Target, receipts: AssembledReceipt[]): Promise<Learned> {
  if (!api) throw new NotChecked(NO_KEY);
  const event = await api.transaction(operation);
  if (event.payload.kind !== "transfer") throw new NotChecked("Circle's API says that it is a contract call");
  return keepIfNew(book, event, receipts);
}

async function keepIfNew(book: Book, event: NormalizedEvent, [known]: AssembledReceipt[]): Promise<Learned> {
  const isKnown = known?.receipt.events.some(
    ({ payload }) => payload.test === false && payload.state === event.payload.state,
  );
  return { events_added: isKnown ? 0 : await book.write((writer) => record(writer, known?.summary, [event])) };
}

async function readEscrow(
  { book, findChain, confirmations, named, progress }: Context,
  target: Target & { kind: "escrow" },
  receipts: AssembledReceipt[],
  status: string,
): Promise<Learned> {
  const outdated = receipts.find(({ template }) => template.money && !template.copies);
  if (outdated) {
    const advice = "add the `copies` rule of the shipped escrow-arc";
    throw new NotChecked(`template ${outdated.templateName} would count a log twice: ${advice}`);
  }
  const [known] = receipts;
  const recorded = known?.receipt.events ?? [];
  const logsHeld = recorded.filter(isFromChain).length;
  const name = `circle.backfill:${target.operation}`;
  // Naming an escrow reads it from the start, in case an earlier endpoint left something out.
  const bookmark = named.length > 0 ? undefined : await book.read((view) => view.recall<Bookmark>(name));
  const { events, finalBlock, notFinal } = await readEscrowLogs(await findChain(target.blockchain), {
    ...target,
    recorded,
    readThrough: bookmark?.logs === logsHeld ? bookmark.block : undefined,
    confirmations,
    onBlock: (block) => progress(`${status}, at block ${withCommas(block)}`),
  });
  return book.write(async (writer) => {
    const added = await record(writer, known?.summary, events);
    await writer.remember(name, { block: finalBlock, logs: logsHeld + added } satisfies Bookmark);
    return { events_added: added, through_block: finalBlock, logs_not_final: notFinal };
  });
}
