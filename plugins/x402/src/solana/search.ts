import { RpcFault } from "@haia-trace/kit/rpc";
import { isAddress } from "@solana/addresses";
import type { SignedPayment } from "../chain/reader.js";
import { AccountHistory, fetchListed, unlessFault } from "./history.js";
import { associatedAccounts, type Listed, type SolanaNode } from "./node.js";
import type { Landed } from "./transaction.js";

type Identity = Pick<Landed, "messageHash" | "paymentId">;

/** Whether the transaction is the very one that was signed. Runs from before the message's hash have only the id. */
export function isSameMessage({ messageHash, id }: SignedPayment, landed: Identity): boolean {
  return messageHash ? messageHash === landed.messageHash : id !== undefined && id === landed.paymentId;
}

/** Finds signed payments among the transactions of their token accounts. */
export class MessageSearch {
  readonly #node: SolanaNode;
  readonly #finalSlot: number;
  readonly #histories = new Map<string, AccountHistory>();
  readonly #identities = new Map<string, Identity>();

  constructor(node: SolanaNode, finalSlot: number) {
    this.#node = node;
    this.#finalSlot = finalSlot;
  }

  /** Undefined only if every transaction that could be the payment between those times was read. */
  async find(payment: SignedPayment, earliest: number, latest = Infinity): Promise<Landed | undefined> {
    const distance = ({ time = 0 }: Listed): number => Math.abs(time - payment.signedAt);
    const candidates = (await this.#listedSince(payment, earliest))
      .filter(({ time = 0 }) => time <= latest)
      .filter((listed) => this.#mayBe(payment, listed))
      .sort((left, right) => distance(left) - distance(right));
    let fault: RpcFault | undefined;
    const signatures = candidates.map(({ signature }) => signature);
    for await (const transactions of fetchListed(this.#node, signatures)) {
      let own: Landed | undefined;
      for (const landed of transactions) {
        if (landed instanceof RpcFault) fault = landed;
        else {
          this.#identities.set(landed.signature, { messageHash: landed.messageHash, paymentId: landed.paymentId });
          if (isSameMessage(payment, landed)) own = landed;
        }
      }
      if (own) return own;
    }
    return unlessFault(fault);
  }

  /** A memo only rules out: a seller can give every payment the same one, and some nodes list none. */
  #mayBe(payment: SignedPayment, { signature, memo }: Listed): boolean {
    const identity = this.#identities.get(signature);
    if (identity) return isSameMessage(payment, identity);
    const isVerbatim = payment.memo !== undefined && /^[\w-]+$/.test(payment.memo);
    return !isVerbatim || memo === undefined || memo.includes(payment.memo as string);
  }

  async #listedSince({ sourceAccount, payer, payee, asset }: SignedPayment, earliest: number): Promise<Listed[]> {
    const accounts =
      sourceAccount && isAddress(sourceAccount)
        ? [sourceAccount]
        : await associatedAccounts(payer && isAddress(payer) ? payer : payee, asset);
    const lists: Listed[][] = [];
    for (const account of accounts) {
      const history = this.#histories.get(account) ?? new AccountHistory(this.#node, account, this.#finalSlot);
      this.#histories.set(account, history);
      lists.push(await history.backTo(({ time = Infinity }) => time < earliest));
    }
    return lists.flat();
  }
}
