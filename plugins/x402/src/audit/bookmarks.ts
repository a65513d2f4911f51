import type { Book, BookWriter } from "@haia-trace/book";
import { groupsOf } from "../chain/group.js";
import type { Statement } from "../chain/reader.js";

/** One wallet's holding of one asset. Hex is in lower case. */
export interface Holding {
  wallet: string;
  network: string;
  asset: string;
}

/** Where the audits of a holding have got to. */
export interface Bookmark extends Holding {
  block: number;
  time: number;
  balance?: string;
  accounts: string[];
}

/** Journals assert these, so the name and the shape say nothing of x402. */
interface AuditedBalance extends Holding {
  opening: { amount: string; at: string };
  closing: { amount: string; at: string };
}

const BOOKMARKS = "x402-audit-bookmarks";
const BALANCES = "audited-balances";

export function holdingKey({ wallet, network, asset }: Holding): string {
  return `${network} ${wallet} ${asset}`;
}

export function isoTime(seconds: number): string {
  return new Date(seconds * 1000).toISOString();
}

export async function bookmarksIn(book: Pick<Book, "recall">): Promise<Bookmark[]> {
  return (await book.recall<Bookmark[]>(BOOKMARKS)) ?? [];
}

/** Moves the bookmark on, unless that would jump over a stretch that no audit has read. */
export async function moveBookmark(writer: BookWriter, holding: Holding, statement: Statement): Promise<void> {
  const { opening, closing, accounts } = statement;
  const bookmarks = await bookmarksIn(writer);
  const old = bookmarks.find((bookmark) => holdingKey(bookmark) === holdingKey(holding));
  if (old && (closing.block <= old.block || opening.time > old.time)) return;
  const moved = {
    ...holding,
    block: closing.block,
    time: closing.time,
    balance: closing.balance?.toString(),
    accounts,
  };
  await writer.remember(BOOKMARKS, [...bookmarks.filter((bookmark) => bookmark !== old), moved]);
}

export async function rememberBalances(writer: BookWriter, holding: Holding, statement: Statement): Promise<void> {
  const [opening, closing] = [statement.opening, statement.closing].map(({ balance, time }) => ({
    amount: String(balance),
    at: isoTime(time),
  }));
  const all = [
    ...((await writer.recall<AuditedBalance[]>(BALANCES)) ?? []),
    { ...holding, opening, closing } as AuditedBalance,
  ];
  // `serve` audits all day, and a journal needs only a day's first and last.
  const days = groupsOf(all, (entry) => `${holdingKey(entry)} ${entry.closing.at.slice(0, 10)}`);
  const kept = new Set(days.flatMap((day) => [day[0], day.at(-1)]));
  await writer.remember(
    BALANCES,
    all.filter((entry) => kept.has(entry)),
  );
}
