import { noHistory, RpcFault } from "@haia-trace/kit/rpc";
import { isAddress } from "@solana/addresses";
import {
  faulted,
  fitsTerms,
  missing,
  namedTransaction,
  nodeIsBehind,
  notFinal,
  orFaulted,
  REASONS,
  transferred,
  undecided,
  unsupported,
  witnessed,
} from "../chain/answers.js";
import { chunksOf } from "../chain/group.js";
import {
  type Answer,
  CLOCK_SLACK_SECONDS,
  type SignedPayment,
  type TakenTransfers,
  WIDEST_SLACK_SECONDS,
} from "../chain/reader.js";
import { isSignature, type Level, type SolanaNode } from "./node.js";
import { isSameMessage, MessageSearch } from "./search.js";
import { type Landed, transfersOf } from "./transaction.js";

/** A transaction can land until its blockhash is this many blocks old. */
const BLOCKHASH_LIFETIME = 151;
/** Well under that lifetime, so that a node this far behind still knows the blockhash. */
const MOST_LAG_SECONDS = 20;
const PAYMENTS_AT_ONCE = 50;

/** Asks about payments as the chain stood at one moment. */
export class SolanaInquiry {
  readonly #node: SolanaNode;
  readonly #final: Level;
  readonly #head: Level;
  readonly #search: MessageSearch;
  #headTime: number | undefined;

  private constructor(node: SolanaNode, final: Level, head: Level) {
    this.#node = node;
    this.#final = final;
    this.#head = head;
    this.#search = new MessageSearch(node, final.slot);
  }

  /** The heights come first: what a history read afterwards lacks, the chain lacked at those heights. */
  static async begin(node: SolanaNode): Promise<SolanaInquiry> {
    return new SolanaInquiry(node, await node.level("finalized"), await node.level("confirmed"));
  }

  async *inquire(payments: SignedPayment[], taken: TakenTransfers): AsyncGenerator<Answer[], void> {
    for (const chunk of chunksOf(payments, PAYMENTS_AT_ONCE)) {
      const signatures = [...new Set(chunk.map(namedTransaction).filter(isSignature))];
      const transactions = await this.#node.transactions(signatures);
      const answers: Answer[] = [];
      const unfound: SignedPayment[] = [];
      for (const payment of chunk) {
        const named = transactions[signatures.indexOf(namedTransaction(payment) ?? "")];
        const obstacle = obstacleTo(payment);
        if (obstacle) answers.push(unsupported(payment, obstacle));
        else if (named instanceof RpcFault) answers.push(faulted(payment, named));
        else if (named && isIdentifiable(payment) && isSameMessage(payment, named))
          answers.push(this.#judgeLanded(payment, named));
        else if (isIdentifiable(payment)) unfound.push(payment);
        else answers.push(await orFaulted(payment, this.#judgeByNameAlone(payment, named, taken)));
      }
      yield answers;
      for (const payment of unfound) yield [await orFaulted(payment, this.#searchFor(payment))];
    }
  }

  #judgeLanded(payment: SignedPayment, landed: Landed): Answer {
    if (landed.hasFailed) {
      if (landed.slot > this.#final.slot) return notFinal(payment);
      return witnessed(payment, "chain.transaction.failed", landed.slot, { transaction: landed.signature });
    }
    // The signer may be a delegate of the account that paid.
    const terms = { ...payment, payer: undefined };
    const owners = new Set(landed.before.map(({ owner }) => owner));
    const transfers = [...owners].flatMap((owner) =>
      transfersOf(owner, payment.asset, landed).filter(({ payer }) => payer === owner),
    );
    const transfer = transfers.find((transfer) => fitsTerms(terms, transfer)) ?? transfers[0];
    if (!transfer) return undecided(payment, "the transaction ran, but changed no balance of the asset");
    return transferred(terms, transfer, this.#final.slot);
  }

  async #searchFor(payment: SignedPayment): Promise<Answer> {
    const { signedAt, blockhash, hasDurableNonce, heightAfterSigning = Infinity } = payment;
    const canExpire = blockhash !== undefined && isAddress(blockhash) && !hasDurableNonce;
    const hasExpired =
      canExpire &&
      this.#final.height > heightAfterSigning + BLOCKHASH_LIFETIME &&
      !(await this.#node.isBlockhashValid(blockhash));

    const latest = canExpire ? signedAt + CLOCK_SLACK_SECONDS : Infinity;
    let landed = await this.#search.find(payment, signedAt - CLOCK_SLACK_SECONDS, latest);
    // "Not paid" must not rest on the recording machine's clock being right.
    if (hasExpired) landed ??= await this.#search.find(payment, signedAt - WIDEST_SLACK_SECONDS);
    if (landed) return this.#judgeLanded(payment, landed);

    await this.#assertHistoryCovers(payment);
    if (hasExpired) {
      return witnessed(payment, "chain.authorization.expired", this.#final.slot, { block_height: this.#final.height });
    }
    if ((await this.#timeOfHead()) < signedAt - MOST_LAG_SECONDS) return nodeIsBehind(payment);
    if (canExpire && heightAfterSigning === Infinity) {
      return witnessed(payment, "chain.height.read", this.#head.slot, { block_height: this.#head.height });
    }
    const reason = canExpire ? REASONS["chain.height.read"] : "it is not on the chain, and is not known ever to expire";
    return (await this.#denialOf(payment)) ?? undecided(payment, reason);
  }

  /** With no record of the signed message, the named transaction is all there is, and it can never show "not paid". */
  async #judgeByNameAlone(payment: SignedPayment, named: Landed | undefined, taken: TakenTransfers): Promise<Answer> {
    const isRecent = named && (named.time ?? 0) >= payment.signedAt - CLOCK_SLACK_SECONDS;
    for (const transfer of isRecent ? transfersOf(payment.payee, payment.asset, named) : []) {
      if (!fitsTerms(payment, transfer) || (await taken.has(payment, transfer))) continue;
      taken.add(payment, transfer);
      return transferred(payment, transfer, this.#final.slot);
    }
    if (!named) await this.#assertHistoryCovers(payment);
    const denial = payment.scheme === "exact" ? await this.#denialOf(payment) : undefined;
    return denial ?? undecided(payment, "the transaction that was named does not hold the transfer");
  }

  /** For a payment that was said or seen to be settled, and is not. */
  async #denialOf(payment: SignedPayment): Promise<Answer | undefined> {
    const { seen, reported } = payment;
    if (seen)
      return this.#final.slot < seen.block ? nodeIsBehind(payment) : missing(payment, this.#head.slot, "dropped");
    if (!reported?.isSuccess) return undefined;
    const isBehind = (await this.#timeOfHead()) <= reported.at;
    return isBehind ? nodeIsBehind(payment) : missing(payment, this.#head.slot, "no_such_transfer");
  }

  /** Asked after the search, since a node drops old blocks all the time. */
  async #assertHistoryCovers({ signedAt }: SignedPayment): Promise<void> {
    if ((await this.#node.oldestKept()).time >= signedAt - CLOCK_SLACK_SECONDS) throw noHistory();
  }

  async #timeOfHead(): Promise<number> {
    this.#headTime ??= await this.#node.timeOf(this.#head.slot);
    return this.#headTime;
  }
}

/** Another scheme's transaction may open a channel, and so say nothing of what was charged. */
function isIdentifiable({ scheme, kind, messageHash, id }: SignedPayment): boolean {
  return scheme === "exact" && kind === "transaction" && (messageHash ?? id) !== undefined;
}

function obstacleTo(payment: SignedPayment): string | undefined {
  if (!isAddress(payment.asset) || !isAddress(payment.payee)) return "its asset or payee is not an address";
  if (payment.flow === "escrow") return "it goes through an escrow program";
  if (isIdentifiable(payment) || isSignature(namedTransaction(payment))) return undefined;
  return "neither its message's hash nor a transaction's signature was recorded";
}
