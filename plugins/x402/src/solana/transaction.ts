import { createHash } from "node:crypto";
import { malformed } from "@haia-trace/kit/rpc";
import { getCompiledTransactionMessageDecoder } from "@solana/transaction-messages";
import type { Transfer } from "../chain/reader.js";
import { paymentIdOf } from "../wire/payment.js";
import { loose } from "../wire/values.js";

export interface TokenBalance {
  account: string;
  mint: string;
  owner: string;
  amount: bigint;
}

export interface Landed {
  signature: string;
  slot: number;
  time?: number;
  hasFailed: boolean;
  messageHash: string;
  /** The id that capture gives a payment of these bytes. Absent if nobody but the fee payer signed. */
  paymentId?: string;
  before: TokenBalance[];
  after: TokenBalance[];
}

const SIGNATURE_BYTES = 64;

export function wholeNumberIn(value: unknown): number {
  if (!Number.isSafeInteger(value) || (value as number) < 0) throw malformed();
  return value as number;
}

export function amountIn(value: unknown): bigint {
  if (typeof value !== "string" || !/^\d{1,20}$/.test(value)) throw malformed();
  return BigInt(value);
}

/** Reads the reply to `getTransaction` in base64. */
export function landedOf(signature: string, reply: unknown): Landed {
  const { slot, blockTime, meta, transaction } = loose(reply);
  const { err, preTokenBalances, postTokenBalances, loadedAddresses } = loose(meta);
  if (!Array.isArray(transaction) || transaction[1] !== "base64" || err === undefined) throw malformed();
  const bytes = Buffer.from(String(transaction[0]), "base64");
  const signatures = bytes[0] ?? 0;
  const message = bytes.subarray(1 + signatures * SIGNATURE_BYTES);
  const { writable = [], readonly = [] } = loose(loadedAddresses);
  const accounts = [staticAccountsOf(message), writable, readonly].flat();
  // The buyer signs second, so what it sent had no signature in the fee payer's place.
  const asSent = Buffer.from(bytes).fill(0, 1, 1 + SIGNATURE_BYTES);
  return {
    signature,
    slot: wholeNumberIn(slot),
    time: blockTime == null ? undefined : wholeNumberIn(blockTime),
    hasFailed: err !== null,
    messageHash: createHash("sha256").update(message).digest("hex"),
    paymentId: signatures > 1 ? paymentIdOf({ payload: { transaction: asSent.toString("base64") } }) : undefined,
    before: balancesIn(preTokenBalances, accounts),
    after: balancesIn(postTokenBalances, accounts),
  };
}

function staticAccountsOf(message: Uint8Array): string[] {
  try {
    return getCompiledTransactionMessageDecoder().decode(message).staticAccounts;
  } catch {
    throw malformed();
  }
}

function balancesIn(list: unknown, accounts: unknown[]): TokenBalance[] {
  if (!Array.isArray(list)) throw malformed();
  return list.map(loose).map(({ accountIndex, mint, owner, uiTokenAmount }) => {
    const account = accounts[wholeNumberIn(accountIndex)];
    if (typeof account !== "string" || typeof mint !== "string" || typeof owner !== "string") throw malformed();
    return { account, mint, owner, amount: amountIn(loose(uiTokenAmount).amount) };
  });
}

/**
 * What a transaction did to one owner's holding of a token. Balances also show what instructions would not: a transfer
 * by another program, a burn, or an account given away. Where they cannot tell who paid whom, no other party is named.
 */
export function transfersOf(owner: string, mint: string, { signature, slot, before, after }: Landed): Transfer[] {
  const changes = new Map<string, bigint>();
  for (const [balances, sign] of [[before, -1n] as const, [after, 1n] as const]) {
    for (const balance of balances.filter((balance) => balance.mint === mint)) {
      changes.set(balance.owner, (changes.get(balance.owner) ?? 0n) + sign * balance.amount);
    }
  }
  const own = changes.get(owner) ?? 0n;
  if (own === 0n) return [];
  const owners = [...changes.keys()];
  const others = [...changes].filter(([, change]) => change * own < 0n);
  const isExplained = others.reduce((sum, [, change]) => sum + change, own) === 0n;
  const parts: [string | undefined, bigint][] = isExplained
    ? others
    : [[others.length === 1 ? others[0]?.[0] : undefined, -own]];
  return parts.map(([other, change]) => {
    const [payer, payee] = own < 0n ? [owner, other] : [other, owner];
    // The same number whichever of the two wallets is asked about.
    const index = (owners.indexOf(payer ?? "") + 1) * (owners.length + 1) + owners.indexOf(payee ?? "") + 1;
    return { transaction: signature, block: slot, index, payer, payee, amount: change < 0n ? -change : change };
  });
}
