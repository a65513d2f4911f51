import {
  Blocks,
  isWord,
  keepFault,
  type Log,
  LogScanner,
  logsIn,
  malformed,
  quantity,
  type Rpc,
  RpcFault,
  toQuantity,
} from "@haia-trace/kit/rpc";
import type { Hex } from "viem";
import { encodeFunctionData, parseAbi } from "viem/utils";
import { loose } from "../wire/values.js";

export interface Mined {
  block: number;
  logs: Log[];
}

/** A view function that gives one word. */
export interface View {
  address: string;
  functionName: (typeof abi)[number]["name"];
  args: unknown[];
}

/** Undefined if the contract has no such function. */
export type Reading = bigint | undefined | RpcFault;

const abi = parseAbi([
  "function authorizationState(address authorizer, bytes32 nonce) view returns (uint256)",
  "function nonceBitmap(address owner, uint256 word) view returns (uint256)",
  "function balanceOf(address owner) view returns (uint256)",
]);

const FEWEST_VIEWS_IN_ONE_CALL = 4;
const MOST_BLOCKS_PROBED = 32;

/** The questions that are put to one EVM node. */
export class EvmNode {
  readonly blocks: Blocks;
  readonly logs: LogScanner;
  readonly #rpc: Rpc;

  constructor(rpc: Rpc) {
    this.#rpc = rpc;
    this.blocks = new Blocks(rpc);
    this.logs = new LogScanner(rpc);
  }

  /** By block number, since "latest" could be an older block on another node behind the same URL. */
  async read(view: View, block: number): Promise<bigint | undefined> {
    const [reading] = await this.readEach([view], block);
    if (reading instanceof RpcFault) throw reading;
    return reading;
  }

  /** Takes up to a hundred views. */
  async readEach(views: View[], block: number): Promise<Reading[]> {
    const together = views.length < FEWEST_VIEWS_IN_ONE_CALL ? [] : await this.#readInOneCall(views, block);
    // Alone, a view shows whether it was the contract or the endpoint that failed.
    const left = views.filter((_view, index) => together[index] === undefined);
    const replies = await this.#rpc.callEach(
      "eth_call",
      left.map((view) => [
        { to: view.address, data: encodeFunctionData({ abi, ...view } as never) },
        toQuantity(block),
      ]),
    );
    return views.map((view, index) => together[index] ?? readingOf(replies[left.indexOf(view)]));
  }

  async #readInOneCall(views: View[], block: number): Promise<(bigint | undefined)[]> {
    const { createPublicClient, custom } = await import("viem");
    const request = ({ method, params }: { method: string; params: unknown[] }): Promise<unknown> =>
      this.#rpc.call(method, ...params);
    const client = createPublicClient({ transport: custom({ request }, { retryCount: 0 }), ccipRead: false });
    const contracts = views.map((view) => ({ ...view, abi, address: view.address as Hex }));
    const results = await client.multicall({ contracts, deployless: true, batchSize: 0, blockNumber: BigInt(block) });
    return results.map(({ result }) => result as bigint | undefined);
  }

  /** Undefined if the node knows no such transaction. */
  async receipt(hash: string): Promise<Mined | undefined> {
    const mined = (await this.receipts([hash])).get(hash);
    if (mined instanceof RpcFault) throw mined;
    return mined;
  }

  async receipts(hashes: string[]): Promise<Map<string, Mined | undefined | RpcFault>> {
    const distinct = [...new Set(hashes)];
    const replies = await this.#rpc.callEach(
      "eth_getTransactionReceipt",
      distinct.map((hash) => [hash]),
    );
    return new Map(distinct.map((hash, index) => [hash, minedOf(hash, replies[index])]));
  }

  async inputOf(hash: string): Promise<string> {
    const reply = await this.#rpc.call("eth_getTransactionByHash", hash);
    if (reply === null) throw notIndexed();
    return String(loose(reply).input).toLowerCase();
  }

  /** Nodes index only recent transactions, and answer null for the rest. One that is known to exist shows which. */
  async indexesTransactionsOf(from: number, head: number): Promise<boolean> {
    for (let step = 0; step < MOST_BLOCKS_PROBED; step++) {
      const number = from + (step % 2 ? -(step + 1) / 2 : step / 2);
      if (number < 0 || number > head) continue;
      const { transactions } = loose(await this.#rpc.call("eth_getBlockByNumber", toQuantity(number), false));
      const hash = Array.isArray(transactions) ? transactions.find(isWord) : undefined;
      if (hash) return (await this.receipt(hash.toLowerCase())) !== undefined;
    }
    return false;
  }
}

export function notIndexed(): RpcFault {
  return new RpcFault("no_history", "does not know the transaction, and may not index one that old");
}

function readingOf(reply: unknown): Reading {
  if (reply instanceof RpcFault) return reply.code === "reverted" ? undefined : reply;
  if (isWord(reply)) return BigInt(reply);
  return typeof reply === "string" && /^0x(?:[\da-f]{2})*$/i.test(reply) ? undefined : malformed();
}

function minedOf(hash: string, reply: unknown): Mined | undefined | RpcFault {
  if (reply === null || reply instanceof RpcFault) return reply ?? undefined;
  const { transactionHash, blockNumber, logs } = loose(reply);
  if (String(transactionHash).toLowerCase() !== hash) return malformed();
  try {
    return { block: quantity(blockNumber), logs: logsIn(logs) };
  } catch (error) {
    return keepFault(error);
  }
}
