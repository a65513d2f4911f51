import { noHistory, RpcFault } from "@haia-trace/kit/rpc";
import { chunksOf } from "../chain/group.js";
import type { Listed, SolanaNode } from "./node.js";
import type { Landed } from "./transaction.js";

const TRANSACTIONS_AT_ONCE = 20;

/** One account's transactions, paged once however many payments ask about them. */
export class AccountHistory {
  readonly #node: SolanaNode;
  readonly #account: string;
  readonly #minContextSlot: number;
  #listed: Listed[] = [];
  #isWhole = false;

  constructor(node: SolanaNode, account: string, minContextSlot: number) {
    this.#node = node;
    this.#account = account;
    this.#minContextSlot = minContextSlot;
  }

  /** Newest first, back to where they become too old. */
  async backTo(isTooOld: (listed: Listed) => boolean): Promise<Listed[]> {
    for (let last = this.#listed.at(-1); !this.#isWhole && !(last && isTooOld(last)); last = this.#listed.at(-1)) {
      const page = await this.#node.history(this.#account, this.#minContextSlot, last?.signature);
      this.#listed = this.#listed.concat(page);
      this.#isWhole = page.length === 0;
    }
    return this.#listed.filter((listed) => !isTooOld(listed));
  }
}

/** Transactions that an account's history lists, and that the node therefore must have. */
export async function* fetchListed(
  node: SolanaNode,
  signatures: string[],
): AsyncGenerator<(Landed | RpcFault)[], void> {
  for (const chunk of chunksOf(signatures, TRANSACTIONS_AT_ONCE)) {
    yield (await node.transactions(chunk)).map((landed) => landed ?? noHistory());
  }
}

export function unlessFault<Value>(value: Value | RpcFault): Value {
  if (value instanceof RpcFault) throw value;
  return value;
}
