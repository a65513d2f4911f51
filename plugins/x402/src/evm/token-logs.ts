import { isWord, type Log } from "@haia-trace/kit/rpc";
import { groupsOf } from "../chain/group.js";
import type { Transfer } from "../chain/reader.js";

/** In each of these, the first indexed argument is the payer, so one query finds all three. */
export const TOKEN_TOPICS = {
  /** AuthorizationUsed(address,bytes32) */
  used: "0x98de503528ee59b575ef0c0a2576a82497bfc029a5685b209e9ec333479b10a5",
  /** AuthorizationCanceled(address,bytes32) */
  canceled: "0x1cdd46ff242716cdaa72d159d339a485b3438398348d68f09d7c8c0a59353d81",
  /** Transfer(address,address,uint256) */
  transfer: "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef",
} as const;

export interface TransferLog extends Transfer, Pick<Log, "time"> {
  kind: "transfer";
  payer: string;
  payee: string;
}

export interface NonceLog extends Pick<Log, "transaction" | "block" | "index"> {
  kind: "used" | "canceled";
  payer: string;
  nonce: string;
}

export type TokenLog = TransferLog | NonceLog;

/** One token's events among some logs. */
export function tokenLogsIn(logs: Log[], asset: string): TokenLog[] {
  return logs.flatMap(({ address, topics: [selector, from, subject], data, ...place }): TokenLog | [] => {
    if (address !== asset || !from || !subject) return [];
    const payer = addressIn(from);
    if (selector === TOKEN_TOPICS.used) return { ...place, kind: "used", payer, nonce: subject };
    if (selector === TOKEN_TOPICS.canceled) return { ...place, kind: "canceled", payer, nonce: subject };
    if (selector !== TOKEN_TOPICS.transfer || !isWord(data)) return [];
    return { ...place, kind: "transfer", payer, payee: addressIn(subject), amount: BigInt(data) };
  });
}

export function transfersIn(logs: TokenLog[]): TransferLog[] {
  return logs.filter((log) => log.kind === "transfer");
}

function addressIn(topic: string): string {
  return `0x${topic.slice(-40)}`;
}

export function topicOf(address: string): string {
  return `0x${address.slice(2).padStart(64, "0")}`;
}

/** How an authorization was spent: its own log, and for a use the transfer that belongs to it. */
export interface Spending {
  log: NonceLog;
  transfer?: TransferLog;
}

/**
 * One transaction can hold many payments. USDC logs each transfer just after its authorization and some tokens log it
 * just before, so an order is believed only if it fits every use by that payer in the transaction.
 */
export function spendingsIn(logs: TokenLog[]): Spending[] {
  return groupsOf(logs, ({ transaction, payer }) => `${transaction} ${payer}`).flatMap((group) => {
    const step = [1, -1].find((side) =>
      group.every(({ kind }, at) => kind !== "used" || group[at + side]?.kind === "transfer"),
    );
    return group.flatMap((log, at) => {
      if (log.kind === "transfer") return [];
      return { log, transfer: log.kind === "used" && step ? (group[at + step] as TransferLog) : undefined };
    });
  });
}

/**
 * A transfer that reaches the payee through contracts, as `auth-capture` does, seen from end to end. Its amount is what
 * the payer lost: a collector takes the most that was signed for, and hands back the rest.
 */
export function routedTo(payee: string, first: TransferLog, logs: TokenLog[]): TransferLog | undefined {
  if (first.payee === payee) return first;
  const reached = new Set([first.payee]);
  let { amount } = first;
  for (const next of transfersIn(logs).filter(({ index }) => index > first.index)) {
    if (next.payer === first.payer) break;
    if (!reached.has(next.payer) || next.amount === 0n) continue;
    if (next.payee === first.payer) amount -= next.amount;
    else reached.add(next.payee);
  }
  return reached.has(payee) && amount > 0n ? { ...first, payee, amount } : undefined;
}
