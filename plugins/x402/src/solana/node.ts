import { keepFault, malformed, noHistory, type Rpc, RpcFault } from "@haia-trace/kit/rpc";
import { type Address, getAddressEncoder, getProgramDerivedAddress } from "@solana/addresses";
import { loose } from "../wire/values.js";
import { amountIn, type Landed, landedOf, wholeNumberIn } from "./transaction.js";

export interface Level {
  slot: number;
  /** Slots can be skipped, so it is blocks and not slots that age a blockhash. */
  height: number;
}

/** One transaction in an account's history. */
export interface Listed {
  signature: string;
  slot: number;
  time?: number;
  memo?: string;
  hasFailed: boolean;
}

const ASSOCIATED_TOKEN_PROGRAM = "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL" as Address;
const TOKEN_PROGRAMS = ["TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA", "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb"];

export function isSignature(text: unknown): text is string {
  return typeof text === "string" && /^[1-9A-HJ-NP-Za-km-z]{64,88}$/.test(text);
}

/** Where an owner keeps a token by convention, under either token program. */
export function associatedAccounts(owner: string, mint: string): Promise<string[]> {
  return Promise.all(
    TOKEN_PROGRAMS.map(async (program) => {
      const seeds = [owner, program, mint].map((key) => getAddressEncoder().encode(key as Address));
      return (await getProgramDerivedAddress({ programAddress: ASSOCIATED_TOKEN_PROGRAM, seeds }))[0];
    }),
  );
}

/** The questions that are put to one Solana node. */
export class SolanaNode {
  readonly #rpc: Rpc;

  constructor(rpc: Rpc) {
    this.#rpc = rpc;
  }

  /** In one call, since two could reach different nodes behind one URL. */
  async level(commitment: "confirmed" | "finalized"): Promise<Level> {
    const { absoluteSlot, blockHeight } = loose(await this.#rpc.call("getEpochInfo", { commitment }));
    return { slot: wholeNumberIn(absoluteSlot), height: wholeNumberIn(blockHeight) };
  }

  async timeOf(slot: number): Promise<number> {
    const time = await this.#rpc.call("getBlockTime", slot);
    if (time === null) throw noHistory();
    return wholeNumberIn(time);
  }

  /** The node has every transaction after this one's block. */
  async oldestKept(): Promise<{ slot: number; time: number }> {
    const slot = wholeNumberIn(await this.#rpc.call("getFirstAvailableBlock"));
    return slot === 0 ? { slot: -1, time: 0 } : { slot, time: await this.timeOf(slot) };
  }

  /** False says little: it is also the answer for a blockhash that is newer than the node. */
  async isBlockhashValid(blockhash: string): Promise<boolean> {
    const { value } = loose(await this.#rpc.call("isBlockhashValid", blockhash, { commitment: "finalized" }));
    if (typeof value !== "boolean") throw malformed();
    return value;
  }

  /** A page of an account's history, newest first, from a node that has reached `minContextSlot`. Empty at the end. */
  async history(account: string, minContextSlot: number, before?: string): Promise<Listed[]> {
    const options = { commitment: "confirmed", minContextSlot, before };
    const page = await this.#rpc.call("getSignaturesForAddress", account, options);
    if (!Array.isArray(page)) throw malformed();
    return page.map(loose).map(({ signature, slot, blockTime, memo, err }) => {
      // A node that ignores `before` would be paged for ever.
      if (!isSignature(signature) || signature === before) throw malformed();
      return {
        signature,
        slot: wholeNumberIn(slot),
        time: blockTime == null ? undefined : wholeNumberIn(blockTime),
        memo: typeof memo === "string" ? memo : undefined,
        hasFailed: err != null,
      };
    });
  }

  /** Each transaction, undefined if the node does not know it, or an `RpcFault`. */
  async transactions(signatures: string[]): Promise<(Landed | undefined | RpcFault)[]> {
    const options = { commitment: "confirmed", encoding: "base64", maxSupportedTransactionVersion: 0 };
    const replies = await this.#rpc.callEach(
      "getTransaction",
      signatures.map((signature) => [signature, options]),
    );
    return replies.map((reply, index) => {
      if (reply === null || reply instanceof RpcFault) return reply ?? undefined;
      try {
        return landedOf(signatures[index] as string, reply);
      } catch (error) {
        return keepFault(error);
      }
    });
  }

  /** The owner's accounts for a token, as they stand at one finalized slot. */
  async holdings(owner: string, mint: string): Promise<{ slot: number; balances: Map<string, bigint> }> {
    const options = { commitment: "finalized", encoding: "jsonParsed" };
    const { context, value } = loose(await this.#rpc.call("getTokenAccountsByOwner", owner, { mint }, options));
    if (!Array.isArray(value)) throw malformed();
    const balances = value.map(loose).map(({ pubkey, account }): [string, bigint] => {
      const { tokenAmount } = loose(loose(loose(loose(account).data).parsed).info);
      return [String(pubkey), amountIn(loose(tokenAmount).amount)];
    });
    return { slot: wholeNumberIn(loose(context).slot), balances: new Map(balances) };
  }
}
