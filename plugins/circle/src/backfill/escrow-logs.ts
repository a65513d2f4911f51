import type { TraceEvent } from "@haia-trace/core";
import { isWord, keepFault, type Log, RpcFault, toQuantity } from "@haia-trace/kit/rpc";
import { toEventSelector } from "viem/utils";
import { logEvent, meaningOf } from "../normalize/contract-log.js";
import type { NormalizedEvent } from "../normalize/notification.js";
import { ESCROW_LOGS } from "../normalize/refund-protocol.js";
import type { ChainReader } from "./chains.js";
import { NotChecked } from "./not-checked.js";

export interface EscrowQuestion {
  blockchain: string;
  contract: string;
  /** The escrow's events in the book. */
  recorded: readonly TraceEvent[];
  /** The book holds the chain's logs up to this block. */
  readThrough: number | undefined;
  confirmations: number | undefined;
  onBlock(block: number): void;
}

export interface EscrowLogs {
  events: NormalizedEvent[];
  finalBlock: number;
  /** How many logs are in later blocks, and were left out. */
  notFinal: number;
}

const SIGNATURES = new Map(
  [...ESCROW_LOGS.keys()].map((signature) => [toEventSelector(signature) as string, signature]),
);
const DEPOSIT_TOPIC = toEventSelector("PaymentCreated(uint256,address,uint256,uint256,address)");
/** The selector of `nonce()`, which is how many deposits the contract has taken. */
const NONCE_CALL = "0xaffed0e0";

/**
 * An escrow's finalized logs: all of them or none, since a part of the story can add up when the whole does not.
 * Throws a `NotChecked` or an `RpcFault`.
 */
export async function readEscrowLogs(chain: ChainReader, question: EscrowQuestion): Promise<EscrowLogs> {
  const { head, final } = await chain.blocks.tip(question.confirmations);
  // Logs are read up to the head, where any node can say how many deposits there should be.
  const deposits = await depositCount(chain, question.contract, head.number);
  const logs = await scanBack(chain, question, head.number, deposits);
  assertShowsWhatCircleReported(logs, question, head.time);

  const times = new Map<number, number>();
  const events: NormalizedEvent[] = [];
  for (const log of logs.filter(({ block }) => block <= final.number)) {
    const seconds = log.time ?? times.get(log.block) ?? (await chain.blocks.at(log.block)).time;
    times.set(log.block, seconds);
    events.push(eventOf(log, seconds, question));
  }
  return { events, finalBlock: final.number, notFinal: logs.length - events.length };
}

async function depositCount({ rpc }: ChainReader, contract: string, block: number): Promise<number> {
  const reply = await rpc.call("eth_call", { to: contract, data: NONCE_CALL }, toQuantity(block)).catch(keepFault);
  if (isWord(reply)) return Number(reply);
  if (reply instanceof RpcFault && reply.code !== "reverted") throw reply;
  throw new NotChecked("the endpoint shows no RefundProtocol contract at this address");
}

/**
 * Reads from the head back to deposit 0, so it needs neither the contract's first block nor an archive node. A node can
 * answer for blocks that it lacks with no logs and no error, which shows here as a deposit that is skipped.
 */
async function scanBack(chain: ChainReader, question: EscrowQuestion, head: number, deposits: number): Promise<Log[]> {
  const { contract, readThrough, recorded, onBlock } = question;
  const filter = { address: contract, topics: [[...SIGNATURES.keys()]] };
  const lowest = (readThrough ?? -1) + 1;
  const newestFirst: Log[] = [];
  let unseen = deposits;
  for (let to = head; to >= lowest && unseen > 0; ) {
    onBlock(to);
    const from = Math.max(lowest, to - chain.scanner.width + 1);
    const pages: Log[][] = [];
    for await (const page of chain.scanner.scan(filter, from, to)) pages.push(page.logs);
    for (const log of pages.flat().reverse()) {
      if (log.topics[0] === DEPOSIT_TOPIC && Number(log.topics[1]) !== --unseen) throw lacks(`deposit ${unseen}`);
      newestFirst.push(log);
      if (unseen === 0) break;
    }
    to = from - 1;
  }
  const readBefore = recorded.filter((event) => isFromChain(event) && event.event_type.endsWith(".payment_created"));
  if (unseen > (readThrough === undefined ? 0 : readBefore.length)) throw lacks(`deposit ${unseen - 1}`);
  return newestFirst.reverse();
}

function assertShowsWhatCircleReported(logs: readonly Log[], { recorded }: EscrowQuestion, headTime: number): void {
  const shown = new Set<unknown>(logs.map(({ transaction }) => transaction));
  for (const { payload } of recorded.filter(isFromChain)) shown.add(payload.tx_hash);
  const absent = recorded.find(
    ({ payload, occurred_at }) =>
      payload.nonzero === true &&
      payload.test === false &&
      isWord(payload.tx_hash) &&
      !shown.has(payload.tx_hash) &&
      Date.parse(occurred_at) <= headTime * 1000,
  );
  if (!absent) return;
  const what = `the log that Circle reported in ${absent.payload.tx_hash}`;
  throw new NotChecked(`the endpoint does not show ${what}: it lacks the history, or a re-org dropped that log`);
}

export function isFromChain({ payload }: TraceEvent): boolean {
  return payload.source === "chain";
}

function lacks(what: string): NotChecked {
  return new NotChecked(`the endpoint does not show ${what}, so it lacks some of the history`);
}

function eventOf(log: Log, seconds: number, { blockchain, contract }: EscrowQuestion): NormalizedEvent {
  const meaning = meaningOf({ ...log, eventSignature: SIGNATURES.get(log.topics[0] ?? "") });
  // It may be the node's fault, and an undecoded log in the book would leave the escrow unknown for good.
  if (meaning.name === "undecoded") throw new NotChecked(`a log in ${log.transaction} is not laid out as an escrow's`);
  return logEvent({
    ...meaning,
    blockchain,
    contract,
    txHash: log.transaction,
    time: new Date(seconds * 1000).toISOString(),
    report: { source: "chain", block_number: String(log.block), index_in_block: String(log.index) },
  });
}
