import type { BookView, Glossary } from "@haia-trace/book";
import { CommandError } from "@haia-trace/kit/errors";
import { safeText } from "@haia-trace/kit/text";
import type { Boundary, ChainReader } from "../chain/reader.js";
import { oneSpelling } from "../chain/spelling.js";
import type { Chains } from "../reconcile/connect.js";
import { type Bookmark, bookmarksIn, type Holding, holdingKey } from "./bookmarks.js";

export interface AuditRequest {
  wallets: string[];
  /** Addresses, or symbols that a pack lists. By default, those that the book has seen the wallet use. */
  assets?: string[];
  /** Epoch seconds. */
  since?: number;
}

export interface AuditPlan extends Holding {
  start: Boundary;
  accounts: string[];
}

/** A date or time with no zone is in UTC. */
export function parseSince(text: string): number {
  const [, date, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  const instant = Date.parse(`${date}T${time}${zone}`);
  // Date.parse takes 30 February for 2 March.
  if (!Number.isNaN(instant) && new Date(`${date}`).toISOString().startsWith(`${date}`))
    return Math.floor(instant / 1000);
  throw new CommandError(`--since ${safeText(text)} is not a date`, {
    suggestion: "Write it as 2026-12-01 or 2026-12-01T09:30Z.",
  });
}

export function planFrom({ wallet, network, asset, block, time, balance, accounts }: Bookmark): AuditPlan {
  return { wallet, network, asset, accounts, start: { block, time, balance: balance ? BigInt(balance) : undefined } };
}

/** What to read, and from when. Every wallet must come to something, so that none is passed over in silence. */
export async function planAudits(
  view: BookView,
  glossary: Glossary,
  { readers, unusable }: Chains,
  request: AuditRequest,
): Promise<AuditPlan[]> {
  const isUnknown = (name: string): boolean =>
    [...readers.values()].every((reader) => !addressesOf(name, reader, glossary)[0]);
  if (unusable.length === 0 && request.assets?.some(isUnknown)) throw unknownAsset();
  const bookmarks = await bookmarksIn(view);
  const plans: AuditPlan[] = [];
  for (const wallet of new Set(request.wallets.map(oneSpelling))) {
    const own: AuditPlan[] = [];
    const fitting = [...readers.values()].filter((reader) => reader.isAddress(wallet));
    for (const reader of fitting) {
      const assets = request.assets?.flatMap((asset) => addressesOf(asset, reader, glossary));
      for (const asset of new Set(assets ?? (await assetsUsed(view, wallet, reader, bookmarks)))) {
        const plan = await planAudit(view, { wallet, network: reader.network, asset }, bookmarks, request.since);
        if (plan) own.push(plan);
      }
    }
    if (own.length === 0)
      throw unusable[0] ? new CommandError(unusable[0].reason) : nothingToAudit(wallet, fitting, request);
    plans.push(...own);
  }
  return plans;
}

function addressesOf(name: string, reader: ChainReader, glossary: Glossary): string[] {
  if (reader.isAddress(name)) return [oneSpelling(name)];
  const units = glossary.unitsNamed(name).filter(({ network }) => network === reader.network);
  return units.flatMap(({ asset }) => (asset && reader.isAddress(asset) ? oneSpelling(asset) : []));
}

async function assetsUsed(
  view: BookView,
  wallet: string,
  reader: ChainReader,
  bookmarks: Bookmark[],
): Promise<string[]> {
  const { network } = reader;
  const used = [
    ...(await view.totals({ payer: wallet, network })),
    // Anyone can offer a seller any token.
    ...(await view.totals({ payee: wallet, network, money: "paid" })),
    ...bookmarks.filter((bookmark) => bookmark.wallet === wallet && bookmark.network === network),
  ];
  return used.flatMap(({ asset }) => (asset && reader.isAddress(asset) ? oneSpelling(asset) : []));
}

async function planAudit(
  view: BookView,
  holding: Holding,
  bookmarks: Bookmark[],
  since?: number,
): Promise<AuditPlan | undefined> {
  const bookmark = bookmarks.find((bookmark) => holdingKey(bookmark) === holdingKey(holding));
  if (bookmark && since === undefined) return planFrom(bookmark);
  const time = since ?? (await firstReceiptTime(view, holding));
  return time === undefined ? undefined : { ...holding, start: { time }, accounts: bookmark?.accounts ?? [] };
}

async function firstReceiptTime(view: BookView, { wallet, network }: Holding): Promise<number | undefined> {
  const extents = [await view.extent({ payer: wallet, network }), await view.extent({ payee: wallet, network })];
  const times = extents.flatMap(({ first }) => (first ? Date.parse(first) : []));
  return times.length > 0 ? Math.floor(Math.min(...times) / 1000) : undefined;
}

function nothingToAudit(wallet: string, readers: ChainReader[], { assets, since }: AuditRequest): CommandError {
  // What is not an address is not quoted: it may be a private key, given by mistake.
  if (readers.length === 0) {
    return new CommandError("a --wallet is not an address on any chain that --rpc serves", {
      suggestion: "Check the address, and give an endpoint for its network.",
    });
  }
  if (assets && since !== undefined) return unknownAsset();
  return new CommandError(
    `the book has no payment of ${wallet} on ${readers.map(({ network }) => network).join(" or ")}`,
    {
      suggestion: assets
        ? "Give --since DATE."
        : "Say what to audit with --asset and --since, such as --asset USDC --since 2026-12-01.",
    },
  );
}

function unknownAsset(): CommandError {
  return new CommandError("an --asset is neither an address nor a symbol known on the wallet's networks", {
    suggestion: "Give the token's address, or a symbol such as USDC.",
  });
}
