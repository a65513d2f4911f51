import { noHistory } from "@haia-trace/kit/rpc";
import type { Statement, StatementQuery, WalletTransfer } from "../chain/reader.js";
import { AccountHistory, fetchListed, unlessFault } from "./history.js";
import { associatedAccounts, type Listed, type SolanaNode } from "./node.js";
import { type Landed, transfersOf } from "./transaction.js";

export async function readStatement(
  node: SolanaNode,
  query: StatementQuery,
  take: (transfers: WalletTransfer[]) => Promise<void>,
): Promise<Statement> {
  const { wallet, asset, start } = query;
  const { slot, balances } = await node.holdings(wallet, asset);
  if (start.block !== undefined && start.block >= slot) {
    return { opening: start, closing: { ...start, block: start.block }, accounts: query.accounts };
  }
  const closing = { block: slot, time: await node.timeOf(slot), balance: sumOf(balances) };
  // Whoever empties an account may also close it, and then it is no longer among the holdings.
  const accounts = [...new Set([...balances.keys(), ...query.accounts, ...(await associatedAccounts(wallet, asset))])];
  const signatures = await signaturesOf(node, accounts, query, slot);

  // No node gives an old balance, but an account's first transaction says what it held before.
  const openings = new Map<string, bigint>();
  for await (const replies of fetchListed(node, signatures)) {
    const transactions = replies.map(unlessFault);
    for (const { before, after } of transactions) {
      const isOurs = ({ owner, mint }: Landed["before"][number]): boolean => owner === wallet && mint === asset;
      for (const { account, amount } of before.filter(isOurs)) openings.set(account, openings.get(account) ?? amount);
      for (const { account } of after.filter(isOurs)) openings.set(account, openings.get(account) ?? 0n);
    }
    await take(transactions.flatMap((landed) => walletTransfersOf(node, query, landed)));
  }
  const balance = start.balance ?? sumOf(new Map([...balances, ...openings]));
  const time = start.block === undefined ? Math.min(start.time - 1, closing.time) : start.time;
  return { opening: { ...start, time, balance }, closing, accounts: [...balances.keys()] };
}

/** Those that ran between the start and the closing slot, oldest first. */
async function signaturesOf(
  node: SolanaNode,
  accounts: string[],
  { start }: StatementQuery,
  closingSlot: number,
): Promise<string[]> {
  const isTooOld = ({ slot, time = Infinity }: Pick<Listed, "slot" | "time">): boolean =>
    start.block === undefined ? time < start.time : slot <= start.block;
  const lists: Listed[][] = [];
  for (const account of accounts) {
    lists.push((await new AccountHistory(node, account, closingSlot).backTo(isTooOld)).reverse());
  }
  if (!isTooOld(await node.oldestKept())) throw noHistory();
  const ran = lists.flat().filter(({ slot, hasFailed }) => slot <= closingSlot && !hasFailed);
  return [...new Set(ran.sort((left, right) => left.slot - right.slot).map(({ signature }) => signature))];
}

function walletTransfersOf(node: SolanaNode, { wallet, asset }: StatementQuery, landed: Landed): WalletTransfer[] {
  const transfers = transfersOf(wallet, asset, landed);
  const paymentId = transfers.length === 1 ? landed.paymentId : undefined;
  const describe: WalletTransfer["describe"] = async () => ({
    time: landed.time ?? (await node.timeOf(landed.slot)),
    paymentId,
  });
  return transfers.map((transfer) => ({ ...transfer, describe }));
}

function sumOf(balances: Map<string, bigint>): bigint {
  return [...balances.values()].reduce((sum, amount) => sum + amount, 0n);
}
