import { keepFault, RpcFault, type Tip } from "@haia-trace/kit/rpc";
import type { Boundary, Statement, StatementQuery, WalletTransfer } from "../chain/reader.js";
import { paymentIdOf } from "../wire/payment.js";
import type { EvmNode } from "./node.js";
import { spendingsIn, TOKEN_TOPICS, type TransferLog, tokenLogsIn, topicOf, transfersIn } from "./token-logs.js";

export async function readStatement(
  node: EvmNode,
  { head, final }: Tip,
  query: StatementQuery,
  take: (transfers: WalletTransfer[]) => Promise<void>,
): Promise<Statement> {
  const opening = await openingOf(node, { head, final }, query);
  if (opening.block >= final.number) return { opening, closing: opening, accounts: [] };
  // Before the scan, which may take longer than a node keeps a block's state.
  const closing = { block: final.number, time: final.time, balance: await finalBalance(node, { head, final }, query) };
  for await (const transfers of scanTransfers(node, query, opening.block + 1, final.number)) {
    await take(transfers.map((transfer) => ({ ...transfer, describe: () => describe(node, query.asset, transfer) })));
  }
  return { opening, closing, accounts: [] };
}

async function openingOf(node: EvmNode, tip: Tip, query: StatementQuery): Promise<Boundary & { block: number }> {
  const { start } = query;
  if (start.block !== undefined) return { ...start, block: start.block };
  const { number, time } = await node.blocks.before(start.time, tip.head);
  // An opening that could be undone would make every later audit wrong.
  const opening = number > tip.final.number && tip.final.number >= 0 ? tip.final : { number, time };
  return { block: opening.number, time: opening.time, balance: await balanceAt(node, query, opening.number) };
}

/** Undefined if the node has dropped that block's state. */
async function balanceAt(node: EvmNode, { wallet, asset }: StatementQuery, block: number): Promise<bigint | undefined> {
  const balance = await node
    .read({ address: asset, functionName: "balanceOf", args: [wallet] }, block)
    .catch(keepFault);
  // Before a token is deployed, nobody has any.
  if (!(balance instanceof RpcFault)) return balance ?? 0n;
  if (balance.code === "no_history" || balance.code === "refused") return undefined;
  throw balance;
}

/** Most nodes keep the state of only the last 128 blocks, and finality is often further back than that. */
async function finalBalance(node: EvmNode, { head, final }: Tip, query: StatementQuery): Promise<bigint | undefined> {
  const { wallet, asset } = query;
  let balance = await node.read({ address: asset, functionName: "balanceOf", args: [wallet] }, head.number);
  if (balance === undefined) throw new RpcFault("refused", "has no token at the asset's address");
  const kept = await balanceAt(node, query, final.number);
  if (kept !== undefined) return kept;
  for await (const transfers of scanTransfers(node, query, final.number + 1, head.number)) {
    for (const { payer, amount } of transfers) balance += payer === wallet ? amount : -amount;
  }
  return balance;
}

async function* scanTransfers(
  node: EvmNode,
  { wallet, asset }: StatementQuery,
  from: number,
  to: number,
): AsyncGenerator<TransferLog[], void> {
  const sent = { address: asset, topics: [TOKEN_TOPICS.transfer, topicOf(wallet)] };
  const received = { address: asset, topics: [TOKEN_TOPICS.transfer, null, topicOf(wallet)] };
  let next = from;
  for await (const page of node.logs.scan(sent, from, to)) {
    let logs = page.logs;
    for await (const other of node.logs.scan(received, next, page.to)) logs = logs.concat(other.logs);
    yield transfersIn(tokenLogsIn(logs, asset))
      .filter(({ payer, payee }) => (payer === wallet) !== (payee === wallet))
      .sort((left, right) => left.block - right.block || left.index - right.index);
    next = page.to + 1;
  }
}

async function describe(node: EvmNode, asset: string, transfer: TransferLog): ReturnType<WalletTransfer["describe"]> {
  const time = transfer.time ?? (await node.blocks.at(transfer.block)).time;
  // The block's logs and not the transaction's, which an old node may no longer find.
  const filter = { address: asset, topics: [Object.values(TOKEN_TOPICS), topicOf(transfer.payer)] };
  const { logs } = await node.logs.page(filter, transfer.block, transfer.block);
  const use = spendingsIn(tokenLogsIn(logs, asset)).find(
    (spending) => spending.transfer?.index === transfer.index,
  )?.log;
  return { time, paymentId: use && paymentIdOf({ payload: { authorization: { from: use.payer, nonce: use.nonce } } }) };
}
