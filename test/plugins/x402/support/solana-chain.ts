import { createHash } from "node:crypto";
import { json } from "node:stream/consumers";
import {
  AccountRole,
  type Address,
  appendTransactionMessageInstruction,
  createTransactionMessage,
  generateKeyPairSigner,
  getAddressDecoder,
  getAddressEncoder,
  getBase64EncodedWireTransaction,
  getCompiledTransactionMessageDecoder,
  getProgramDerivedAddress,
  getSignatureFromTransaction,
  getTransactionDecoder,
  type KeyPairSigner,
  setTransactionMessageFeePayerSigner,
  setTransactionMessageLifetimeUsingBlockhash,
  signTransactionMessageWithSigners,
} from "@solana/kit";
import { FailedTransactionMetadata, LiteSVM } from "litesvm";
import { listen } from "../../../../examples/x402-agent/parties.js";

export const SOLANA = "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1";
export const SOLANA_USDC = "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU" as Address;
const GENESIS = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG";
const TOKEN = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA" as Address;
const MEMO = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr";
const BLOCKS_TO_FINALITY = 32;
const BLOCKHASH_LIFETIME = 150;

const bytesOf = (address: string) => Buffer.from(getAddressEncoder().encode(address as Address));
/** Every second slot is skipped, so that a slot is never mistaken for a height. */
const slotOf = (height: number) => height * 2;

/**
 * Solana devnet on this machine. litesvm runs the real Token and Memo programs and checks signatures. This class stands
 * in for the rest of a validator: blocks, finality, blockhashes, the index of addresses, pruning and JSON-RPC.
 */
export class LocalSolana {
  url = "";
  stop = () => {};
  /** How many signatures a page of history holds. */
  pageSize = 1000;
  /** The height of the oldest block that is kept. */
  oldestKept = 0;
  readonly #svm = new LiteSVM().withBlockhashCheck(false);
  readonly #times = Array.from({ length: 400 }, (_, height) => Math.floor(Date.now() / 1000) - 4000 + height * 10);
  readonly #blockhashes = new Map<string, number>();
  readonly #landed = new Map();
  /** Each token account's owner, and its balance from each height on. */
  readonly #accounts = new Map<string, { owner: string; history: [number, bigint | undefined][] }>();
  #secondsAhead = 0;

  static async start() {
    const chain = new LocalSolana();
    const mint = Buffer.alloc(82);
    mint.writeBigUInt64LE(10n ** 15n, 36);
    mint.set([6, 1], 44);
    chain.#setTokenData(SOLANA_USDC, mint);
    const host = await listen(async (request, response) => {
      const body = await json(request);
      const replies = [body].flat().map((call) => chain.#reply(call));
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify(Array.isArray(body) ? replies : replies[0]));
    });
    return Object.assign(chain, host);
  }

  get height() {
    return this.#times.length - 1;
  }

  /** Moves the clock on, and makes the blocks of that time, at least enough for what went before to be final. */
  async pass(seconds: number) {
    this.#secondsAhead += seconds;
    this.mine(Math.max(BLOCKS_TO_FINALITY, Math.ceil(seconds / 0.4)));
  }

  mine(blocks: number) {
    for (let count = 0; count < blocks; count++) this.#times.push(this.#now());
  }

  /** A new wallet with SOL for fees, which has always had this many units of the token. */
  async newAccount(units = 0n) {
    const signer = await generateKeyPairSigner();
    this.#svm.airdrop(signer.address, 10_000_000_000n);
    const data = Buffer.concat([bytesOf(SOLANA_USDC), bytesOf(signer.address)], 165);
    data.writeBigUInt64LE(units, 64);
    data[108] = 1;
    const account = await tokenAccountOf(signer.address);
    this.#setTokenData(account, data);
    this.#accounts.set(account, { owner: signer.address, history: [[0, units]] });
    return signer;
  }

  async balanceOf(owner: string) {
    return this.#amountIn(await tokenAccountOf(owner)) ?? 0n;
  }

  async transfer(from: KeyPairSigner, to: string, units: bigint) {
    const data = Buffer.alloc(9, 3);
    data.writeBigUInt64LE(units, 1);
    return this.#callToken(from, await tokenAccountOf(to), data);
  }

  closeAccount(owner: KeyPairSigner) {
    return this.#callToken(owner, owner.address, Buffer.from([9]));
  }

  /** Runs a fully signed transaction in a new block, where it may succeed or fail. */
  land(base64: string) {
    const { transaction, message } = decode(base64);
    const signature = getSignatureFromTransaction(transaction);
    if (this.#landed.has(signature)) return signature;
    if (!this.#isValid(message.lifetimeToken, this.height)) throw new Error("Blockhash not found");
    const preTokenBalances = this.#tokenBalances(message.staticAccounts);
    const result = this.#svm.sendTransaction(transaction);
    this.mine(1);
    for (const address of message.staticAccounts)
      this.#accounts.get(address)?.history.push([this.height, this.#amountIn(address)]);
    const memo = message.instructions.find(
      ({ programAddressIndex }) => message.staticAccounts[programAddressIndex] === MEMO,
    );
    this.#landed.set(signature, {
      ...{ signature, base64, height: this.height, accounts: message.staticAccounts },
      memo: memo ? `[${memo.data.length}] ${Buffer.from(memo.data)}` : null,
      meta: { err: errorOf(result), preTokenBalances, postTokenBalances: this.#tokenBalances(message.staticAccounts) },
    });
    return signature;
  }

  async #callToken(owner: KeyPairSigner, target: Address, data: Uint8Array) {
    const accounts = [
      { address: await tokenAccountOf(owner.address), role: AccountRole.WRITABLE },
      { address: target, role: AccountRole.WRITABLE },
      { address: owner.address, role: AccountRole.WRITABLE_SIGNER },
    ];
    const empty = setTransactionMessageFeePayerSigner(owner, createTransactionMessage({ version: "legacy" }));
    const message = appendTransactionMessageInstruction(
      { programAddress: TOKEN, accounts, data },
      setTransactionMessageLifetimeUsingBlockhash(this.#latestBlockhash(), empty),
    );
    return this.land(getBase64EncodedWireTransaction(await signTransactionMessageWithSigners(message)));
  }

  #now() {
    return Math.floor(Date.now() / 1000) + this.#secondsAhead;
  }

  #setTokenData(address: Address, data: Uint8Array) {
    this.#svm.setAccount({
      address,
      data,
      executable: false,
      lamports: 10_000_000n,
      programAddress: TOKEN,
      space: BigInt(data.length),
    });
  }

  #amountIn(address: string) {
    const account = this.#svm.getAccount(address);
    return account.exists && account.data.length === 165 ? Buffer.from(account.data).readBigUInt64LE(64) : undefined;
  }

  #tokenBalances(addresses: string[]) {
    return addresses.flatMap((address, accountIndex) => {
      const [amount, owner] = [this.#amountIn(address), this.#accounts.get(address)?.owner];
      return amount === undefined
        ? []
        : { accountIndex, mint: SOLANA_USDC, owner, uiTokenAmount: { amount: String(amount), decimals: 6 } };
    });
  }

  #latestBlockhash() {
    const blockhash = getAddressDecoder().decode(createHash("sha256").update(String(this.height)).digest());
    this.#blockhashes.set(blockhash, this.height);
    return { blockhash, lastValidBlockHeight: this.height + BLOCKHASH_LIFETIME };
  }

  #isValid(blockhash: string, height: number) {
    const age = height - (this.#blockhashes.get(blockhash) ?? Infinity);
    return age >= 0 && age <= BLOCKHASH_LIFETIME;
  }

  #reply({ id, method, params = [] }) {
    // A real chain's head is never old.
    if (this.#now() > this.#times[this.height] + 5) this.mine(1);
    const options = params.findLast((param) => typeof param === "object") ?? {};
    const height = this.height - ((options.commitment ?? "finalized") === "finalized" ? BLOCKS_TO_FINALITY : 0);
    try {
      const answer = this.#methods(height, options)[method];
      if (!answer) return { jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } };
      return { jsonrpc: "2.0", id, result: answer(...params) };
    } catch (error) {
      return { jsonrpc: "2.0", id, error: { code: -32002, message: error.message } };
    }
  }

  #methods(height: number, options) {
    const inContext = (value: unknown) => ({ context: { slot: slotOf(height) }, value });
    const isKept = (landed) => landed?.height <= height && landed.height >= this.oldestKept;
    const placeOf = (landed) => ({ slot: slotOf(landed.height), blockTime: this.#times[landed.height] });
    return {
      getGenesisHash: () => GENESIS,
      getEpochInfo: () => ({ absoluteSlot: slotOf(height), blockHeight: height }),
      getFirstAvailableBlock: () => slotOf(this.oldestKept),
      getBlockTime: (slot) => this.#times[slot / 2] ?? null,
      getLatestBlockhash: () => inContext(this.#latestBlockhash()),
      isBlockhashValid: (blockhash) => inContext(this.#isValid(blockhash, height)),
      sendTransaction: (base64) => this.land(base64),
      simulateTransaction: (base64) => {
        const result = this.#svm.withSigverify(false).simulateTransaction(decode(base64).transaction);
        this.#svm.withSigverify(true);
        return inContext({ err: errorOf(result), logs: [] });
      },
      getSignatureStatuses: (signatures) =>
        inContext(
          signatures.map((signature) => {
            const landed = this.#landed.get(signature);
            return landed ? { ...placeOf(landed), err: landed.meta.err, confirmationStatus: "confirmed" } : null;
          }),
        ),
      getAccountInfo: (address) => {
        const { exists, data, programAddress } = this.#svm.getAccount(address);
        const fields = { owner: programAddress, executable: false, lamports: 1, space: data?.length };
        return inContext(exists ? { ...fields, data: [Buffer.from(data).toString("base64"), "base64"] } : null);
      },
      getTokenAccountsByOwner: (owner, { mint }) =>
        inContext(
          [...this.#accounts].flatMap(([pubkey, account]) => {
            const amount = account.history.findLast(([from]) => from <= height)?.[1];
            if (account.owner !== owner || mint !== SOLANA_USDC || amount === undefined) return [];
            return {
              pubkey,
              account: { data: { parsed: { info: { mint, owner, tokenAmount: { amount: String(amount) } } } } },
            };
          }),
        ),
      getSignaturesForAddress: (address) => {
        if (options.minContextSlot > slotOf(height)) throw new Error("Minimum context slot has not been reached");
        const all = [...this.#landed.values()]
          .filter((landed) => isKept(landed) && landed.accounts.includes(address))
          .reverse();
        const start = all.findIndex(({ signature }) => signature === options.before) + 1;
        return all.slice(start, start + this.pageSize).map((landed) => ({
          ...placeOf(landed),
          signature: landed.signature,
          memo: landed.memo,
          err: landed.meta.err,
        }));
      },
      getTransaction: (signature) => {
        const landed = this.#landed.get(signature);
        return isKept(landed)
          ? { ...placeOf(landed), meta: landed.meta, transaction: [landed.base64, "base64"] }
          : null;
      },
    };
  }
}

async function tokenAccountOf(owner: string) {
  const programAddress = "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL" as Address;
  return (await getProgramDerivedAddress({ programAddress, seeds: [owner, TOKEN, SOLANA_USDC].map(bytesOf) }))[0];
}

function decode(base64: string) {
  const transaction = getTransactionDecoder().decode(Buffer.from(base64, "base64"));
  return { transaction, message: getCompiledTransactionMessageDecoder().decode(transaction.messageBytes) };
}

function errorOf(result: unknown) {
  return result instanceof FailedTransactionMetadata ? { InstructionError: [0, result.toString()] } : null;
}
