import { type Block, keepFault, type LogFilter, RpcFault } from "@haia-trace/kit/rpc";
import { type Answer, WIDEST_SLACK_SECONDS } from "../chain/reader.js";
import type { EvmNode } from "./node.js";
import { type Authorized, blockThatSpent } from "./nonces.js";
import { TOKEN_TOPICS, type TokenLog, tokenLogsIn, topicOf } from "./token-logs.js";

/** Gives an answer if these logs, all of whole blocks, decide the payment. */
export type LogJudge = (logs: TokenLog[], blockThatSpent?: number) => Promise<Answer | undefined>;

interface Look {
  slackSeconds: number;
  mostPages: number;
  /** The blocks from `from` to before `next` have been read. */
  from: number;
  next: number;
  logs: TokenLog[];
}

const CLOSE_ENOUGH_SECONDS = 60;
const MOST_LOGS_KEPT = 50_000;

export function filterFor(asset: string, claims: Authorized[]): LogFilter {
  const payers = new Set(claims.map(({ payer }) => topicOf(payer)));
  return { address: asset, topics: [Object.values(TOKEN_TOPICS), [...payers]] };
}

/** Finds where nonces of one token were spent. Asked in order of time, it reads each block once. */
export class SpendingSearch {
  readonly #node: EvmNode;
  readonly #head: Block;
  readonly #filter: LogFilter;
  readonly #near: Look = { slackSeconds: 30, mostPages: 100, from: 0, next: 0, logs: [] };
  readonly #far: Look = { slackSeconds: WIDEST_SLACK_SECONDS, mostPages: 500, from: 0, next: 0, logs: [] };

  constructor(node: EvmNode, head: Block, filter: LogFilter) {
    this.#node = node;
    this.#head = head;
    this.#filter = filter;
  }

  async find(claim: Authorized, judge: LogJudge): Promise<Answer | undefined> {
    const near = await this.#look(this.#near, claim, judge);
    if (near) return near;
    // What is left is a wrong clock, or a cancellation long after the expiry.
    const block = await blockThatSpent(this.#node, claim, this.#head.number).catch(keepFault);
    if (block instanceof RpcFault) return this.#look(this.#far, claim, judge);
    const { logs } = await this.#node.logs.page(this.#filter, block, block);
    return judge(tokenLogsIn(logs, claim.asset), block);
  }

  async #look(look: Look, claim: Authorized, judge: LogJudge): Promise<Answer | undefined> {
    let answer = await judge(look.logs);
    if (answer) return answer;
    const first = await this.#blockBefore(claim.signedAt - look.slackSeconds);
    const last = await this.#blockBefore(
      Number(claim.authorization.validBefore) + look.slackSeconds + CLOSE_ENOUGH_SECONDS,
    );
    if (first < look.from || first > look.next || look.logs.length > MOST_LOGS_KEPT) {
      Object.assign(look, { from: first, next: first, logs: [] });
    }
    for (let pages = 0; !answer && look.next <= last && pages < look.mostPages; pages++) {
      const page = await this.#node.logs.page(this.#filter, look.next, this.#head.number);
      const logs = tokenLogsIn(page.logs, claim.asset);
      look.logs = look.logs.concat(logs);
      look.next = page.to + 1;
      answer = await judge(logs);
    }
    return answer;
  }

  async #blockBefore(time: number): Promise<number> {
    return (await this.#node.blocks.before(time, this.#head, CLOSE_ENOUGH_SECONDS)).number;
  }
}
