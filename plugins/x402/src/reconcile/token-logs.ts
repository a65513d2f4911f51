import { toEventSelector } from "viem/utils";
import { loose } from "../wire/values.js";
import { groupsOf } from "./group.js";
import { malformed, quantity } from "./rpc.js";

/** In each of these, the first indexed argument is the payer, so one query finds all three. */
export const TOKEN_TOPICS = {
  used: toEventSelector("AuthorizationUsed(address,bytes32)"),
  canceled: toEventSelector("AuthorizationCanceled(address,bytes32)"),
  transfer: toEventSelector("Transfer(address,address,uint256)"),
} as const;

export interface TokenLog {
  kind: keyof typeof TOKEN_TOPICS;
  asset: string;
  payer: string;
  /** The nonce of an authorization, or the payee of a transfer. */
  subject: string;
  amount?: bigint;
  transaction: string;
  block: number;
  index: number;
}

const WORD = /^0x[\da-f]{64}$/i;

export function isWord(value: unknown): value is string {
  return typeof value === "string" && WORD.test(value);
}

/** The token events among a node's logs, in the chain's order and in lower case. */
export function tokenLogsIn(logs: unknown): TokenLog[] {
  if (!Array.isArray(logs)) throw malformed();
  return logs
    .flatMap((log) => tokenLogOf(log) ?? [])
    .sort((left, right) => left.block - right.block || left.index - right.index);
}

function tokenLogOf(log: unknown): TokenLog | undefined {
  const { address, topics, data, transactionHash, blockNumber, logIndex, removed } = loose(log);
  if (!Array.isArray(topics) || !topics.every(isWord) || !isWord(transactionHash)) throw malformed();
  const [selector, payer, subject] = topics.map((topic) => topic.toLowerCase());
  const kind = (Object.keys(TOKEN_TOPICS) as TokenLog["kind"][]).find((name) => TOKEN_TOPICS[name] === selector);
  if (removed || !kind || !payer || !subject || (kind === "transfer" && !isWord(data))) return undefined;
  return {
    kind,
    asset: String(address).toLowerCase(),
    payer: addressIn(payer),
    subject: kind === "transfer" ? addressIn(subject) : subject,
    amount: kind === "transfer" ? BigInt(data as string) : undefined,
    transaction: transactionHash.toLowerCase(),
    block: quantity(blockNumber),
    index: quantity(logIndex),
  };
}

function addressIn(topic: string): string {
  return `0x${topic.slice(-40)}`;
}

/** How an authorization was spent: its own log, and for a use the transfer that belongs to it. */
export interface Spending {
  log: TokenLog;
  transfer?: TokenLog;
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
      return { log, transfer: log.kind === "used" && step ? group[at + step] : undefined };
    });
  });
}
